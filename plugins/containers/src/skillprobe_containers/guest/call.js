// A run of a host program, such as a stub. It reads and prints what connections.py tells it to.
"use strict";
const net = require("net");
const readline = require("readline");

const [program, ...args] = process.argv.slice(2);
const socket = net.connect("/skillprobe/socket");
const send = (message) => socket.write(JSON.stringify(message) + "\n");
const print = (stream, data) => new Promise((resolve) => stream.write(Buffer.from(data, "base64"), resolve));

async function main() {
  let input;
  send({ program: +program, args, variables: Object.keys(process.env) });
  for await (const line of readline.createInterface({ input: socket })) {
    const message = JSON.parse(line);
    if ("exit" in message) return message.exit;
    if (message.read) {
      input ??= process.stdin[Symbol.asyncIterator]();
      send((await input.next()).value?.toString("base64") ?? "");
    }
    if (message.stdout) await print(process.stdout, message.stdout);
    if (message.stderr) await print(process.stderr, message.stderr);
  }
  return 1;
}

process.title = "skillprobe-stub";
// As a program that SIGPIPE ends.
process.stdout.on("error", () => process.exit(141));
main().then(process.exit);
