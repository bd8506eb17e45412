// Runs as root in a trial's container, and does what channel.py asks for on stdin. The container ends when stdin does.
"use strict";
const { execFileSync, spawn } = require("child_process");
const fs = require("fs");
const net = require("net");
const { signals } = require("os").constants;
const readline = require("readline");
const { setTimeout: sleep } = require("timers/promises");
const { MARKER, descendants, isOf, killAll, listeners } = require("./processes.js");
const { findUser, giveFiles, owner } = require("./users.js");

const SOCKET = "/skillprobe/socket";
const CERTIFICATES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"];

const commands = new Map();
const connections = new Map();
let connectionCount = 0;
let usualUser = owner;
// The ids of the servers that commands have left running, or null where nothing may outlive its command.
let lasting = null;

function send(id, kind, details) {
  process.stdout.write(JSON.stringify({ id, kind, ...details }) + "\n");
}

function pass(id, kind, source) {
  source.on("error", () => {});
  source.on("data", (data) => {
    send(id, kind, { data: data.toString("base64") });
    if (process.stdout.writableNeedDrain) {
      source.pause();
      process.stdout.once("drain", () => source.resume());
    }
  });
  return new Promise((resolve) => source.on("close", resolve));
}

// Gives whether the address was free.
function listen(address, number) {
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    const id = -++connectionCount;
    connections.set(id, socket);
    send(id, "open", { number });
    socket.on("end", () => send(id, "eof"));
    pass(id, "data", socket).then(() => {
      connections.delete(id);
      send(id, "done");
    });
  });
  return new Promise((resolve, reject) => {
    server.on("error", (error) => (error.code === "EADDRINUSE" ? resolve(false) : reject(error)));
    server.listen(address, () => resolve(true));
  });
}

// Node.js's own "pipes" are sockets, on which `> /dev/stderr` fails.
function realPipe(id) {
  const path = `/skillprobe/pipe-${id}`;
  execFileSync("mkfifo", ["-m", "666", path]);
  const ours = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  const theirs = fs.openSync(path, "w");
  fs.unlinkSync(path);
  return { theirs, output: new net.Socket({ fd: ours, writable: false }) };
}

const foreground = () => [...commands.values()].filter((command) => !command.isServer);

// What a command has started. When it is the only one, that is whatever belongs to no server.
function processesOf(command) {
  const others = [...commands.values()].filter((other) => other !== command);
  const isAlone = !command.isServer && others.every((other) => other.isServer);
  return descendants()
    .filter((item) => (isAlone ? !others.some((other) => isOf(item, other)) : isOf(item, command)))
    .filter(({ line }) => !line.some(({ pid }) => lasting?.has(pid)));
}

// An agent's own helpers may listen too, but they stay in its session, and its tools' commands do not.
function spareServers(command, isAgent) {
  const left = processesOf(command).filter(({ session }) => !isAgent || session !== command.child.pid);
  for (const { pid } of listeners(left)) lasting.add(pid);
}

async function leavesProcesses(command) {
  for (let tries = command.wasKilled ? 0 : 10; tries > 0; tries--) {
    if (!processesOf(command).length) return false;
    await sleep(10);
  }
  return !command.wasKilled;
}

// A server may hold the output open for ever. Turns are counted, since time also passes while a slow reader blocks us.
async function drained(outputs) {
  let isOpen = true;
  const closing = Promise.all(outputs).then(() => (isOpen = false));
  for (let turns = 200; isOpen && turns > 0; turns -= !process.stdout.writableNeedDrain) {
    await Promise.race([closing, sleep(10)]);
  }
}

async function run({ id, argv, env, cwd, user, hasPipes, isServer }) {
  const { uid, gid } = user ? findUser(user) : usualUser;
  if (usualUser.uid !== owner.uid && !foreground().length) giveFiles(usualUser);
  const pipe = hasPipes ? null : realPipe(id);
  const stdio = pipe ? ["ignore", pipe.theirs, pipe.theirs] : "pipe";
  const child = spawn(argv[0], argv.slice(1), { cwd, env: { ...env, [MARKER]: id }, uid, gid, stdio, detached: true });
  if (pipe) fs.closeSync(pipe.theirs);
  child.stdin?.on("error", () => {});
  const read = pipe ? [pass(id, "data", pipe.output)] : [pass(id, "data", child.stdout), pass(id, "stderr", child.stderr)];
  const command = { id, child, isServer, wasKilled: false };
  commands.set(id, command);
  command.ending = new Promise((resolve) => {
    child.on("exit", (code, signal) => resolve(code ?? 128 + signals[signal]));
    child.on("error", (error) => {
      const data = Buffer.from(`${argv[0]}: ${error.code === "ENOENT" ? "No such file or directory" : error.code}\n`);
      send(id, pipe ? "data" : "stderr", { data: data.toString("base64") });
      resolve(127);
    });
  }).then(async (number) => {
    if (lasting) spareServers(command, hasPipes);
    const flag = await leavesProcesses(command);
    await killAll(() => processesOf(command));
    commands.delete(id);
    if (!foreground().length) giveFiles(owner);
    await drained(read);
    return { number, flag };
  });
  return command.ending;
}

function stop(command, signal = "SIGKILL") {
  command.wasKilled = true;
  command.child.kill(signal);
  return command.ending;
}

function isListening(port, host) {
  return new Promise((resolve) => {
    const socket = net.connect(port, host, () => {
      // With no listener, a socket that happens to be given that very port connects to itself.
      resolve(socket.localPort !== port);
      socket.destroy();
    });
    socket.on("error", () => resolve(false));
  });
}

// A slim image has none, and without them Copilot CLI does not even call loopback.
function supplyCertificates() {
  if (CERTIFICATES.some((file) => fs.existsSync(file))) return;
  try {
    fs.mkdirSync("/etc/ssl/certs", { recursive: true });
    fs.writeFileSync(CERTIFICATES[0], require("tls").rootCertificates.join("\n") + "\n");
  } catch {} // Most agents bring their own.
}

// Each of these is answered with `done`.
const requests = {
  start: run,
  async begin({ user, ports, keepsServers }) {
    lasting = keepsServers ? new Set() : null;
    usualUser = findUser(user ?? `${owner.uid}:${owner.gid}`);
    supplyCertificates();
    await listen({ path: SOCKET, readableAll: true, writableAll: true }, 0);
    // A port is taken only where the engine is set to share the machine's network, and then it needs no relay.
    const free = await Promise.all(ports.map((port) => listen({ port, host: "127.0.0.1" }, port)));
    return { number: usualUser.uid, flag: free.includes(false) };
  },
  async knock({ port }) {
    return { flag: (await isListening(port, "127.0.0.1")) || (await isListening(port, "::1")) };
  },
  async sweep() {
    await Promise.all(foreground().map((command) => stop(command)));
  },
};

function receive(line) {
  const message = JSON.parse(line);
  const { id, kind } = message;
  const input = connections.get(id) ?? commands.get(id)?.child.stdin;
  if (kind === "data") input?.write(Buffer.from(message.data, "base64"));
  else if (kind === "eof") input?.end();
  else if (kind === "kill") commands.has(id) && stop(commands.get(id), message.signal);
  else {
    requests[kind](message).then(
      (details) => send(id, "done", details),
      (error) => send(id, "done", { error: error.message }),
    );
  }
}

async function end() {
  await killAll(descendants);
  giveFiles(owner);
  process.exit(0);
}

if (process.ppid !== 1) {
  console.error("the container must have processes of its own, but the engine is set to share the machine's");
  process.exit(1);
}
// So that a trial's `pkill node` spares it.
process.title = "skillprobe-relay";
process.stdout.setMaxListeners(0).on("error", end);
readline.createInterface({ input: process.stdin }).on("line", receive).on("close", end);
