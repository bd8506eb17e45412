// A stand-in for Sanity's query and mutate endpoints, modelled on their documentation. groq-js evaluates the queries.
//
//   node sanity.mjs FOLDER TOKEN    prints its URL. FOLDER is where npm installed groq-js.
//
// Its datasets are private: with no token they look empty. POST /faults takes a list of what goes wrong with the next
// requests: an HTTP status, "html" for a proxy's page, or "drop" to do the work and lose the reply.
import {randomUUID} from 'node:crypto'
import {createServer} from 'node:http'
import {createRequire} from 'node:module'
import {join} from 'node:path'
import {json} from 'node:stream/consumers'

const [folder, token] = process.argv.slice(2)
const {evaluate, parse} = createRequire(join(folder, 'index.js'))('groq-js')
const datasets = new Map()
let faults = []

const refusal = (status, message) => [status, {error: 'Refused', message}]
const typedError = (status, type, description) => [status, {error: {type, description}}]

async function query(documents, {query: text, params = {}}) {
  const missing = [...text.matchAll(/\$(\w+)/g)].find(([, name]) => !(name in params))
  if (missing) return typedError(400, 'queryParseError', `param ${missing[0]} referenced, but not provided`)
  const dataset = documents.filter(({_id}) => !_id.startsWith('drafts.'))
  return [200, {query: text, ms: 0, result: await (await evaluate(parse(text, {params}), {dataset, params})).get()}]
}

function mutate(dataset, {mutations}) {
  const results = []
  for (const [kind, document] of mutations.flatMap(Object.entries)) {
    const id = document._id ?? randomUUID()
    if (!['create', 'createIfNotExists'].includes(kind) || !document._type || !/^\w[\w.-]{0,127}$/.test(id)) {
      return typedError(400, 'mutationError', 'unsupported mutation, no _type, or a bad _id')
    }
    if (dataset.has(id) && kind === 'create') return typedError(409, 'mutationError', `${id} exists`)
    results.push({id, operation: dataset.has(id) ? 'none' : 'create'})
    if (!dataset.has(id)) dataset.set(id, {...document, _id: id})
  }
  return [200, {transactionId: randomUUID(), results}]
}

async function answer({url, headers: {authorization}}, body) {
  const [, endpoint, name] = /^\/v\d{4}-\d\d-\d\d\/data\/(query|mutate)\/([\w-]+)$/.exec(url) ?? []
  if (!endpoint) return refusal(404, 'no such route')
  if (!authorization && endpoint === 'query') return query([], body)
  if (authorization !== `Bearer ${token}`) return refusal(401, `no session for ${authorization}`)
  if (!datasets.has(name)) datasets.set(name, new Map())
  return endpoint === 'query' ? query([...datasets.get(name).values()], body) : mutate(datasets.get(name), body)
}

const server = createServer(async (request, response) => {
  const body = await json(request)
  if (request.url === '/faults') {
    faults = body
    return response.end('{}')
  }
  const fault = faults.shift()
  if (fault === 'html') return response.end('<html>Sign in</html>')
  if (typeof fault === 'number') return response.writeHead(fault).end('<html>Trouble</html>')
  const [status, reply] = await answer(request, body).catch((error) => typedError(400, 'queryParseError', error.message))
  if (fault === 'drop') return response.destroy()
  response.writeHead(status, {'content-type': 'application/json'}).end(JSON.stringify(reply))
})
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`))
