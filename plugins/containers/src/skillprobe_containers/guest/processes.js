// The container's processes, and which command each belongs to.
"use strict";
const fs = require("fs");
const { setTimeout: sleep } = require("timers/promises");

const MARKER = "SKILLPROBE_SANDBOX";
const LISTENING = "0A";

// All that live below process 1, but for the relay. Each has its `line`: itself, and then its ancestors.
function descendants() {
  const found = new Map();
  for (const name of fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      const status = fs.readFileSync(`/proc/${name}/stat`, "latin1");
      const [state, parent, , session] = status.slice(status.lastIndexOf(")") + 2).split(" ");
      if (state !== "Z") found.set(+name, { pid: +name, parent: +parent, session: +session });
    } catch {} // It has ended.
  }
  for (const item of found.values()) {
    item.line = [];
    for (let up = item; up && !item.line.includes(up); up = found.get(up.parent)) item.line.push(up);
  }
  return [...found.values()].filter(({ pid, line }) => pid !== 1 && pid !== process.pid && line.at(-1).pid === 1);
}

// Even root reads about another user's process only as that user. One that has ended gives an empty list.
function asOwnerOf(pid, read) {
  try {
    const { uid, gid } = fs.statSync(`/proc/${pid}`);
    process.setegid(gid);
    process.seteuid(uid);
    return read();
  } catch {
    return [];
  } finally {
    process.seteuid(0);
    process.setegid(0);
  }
}

const variablesOf = (pid) => asOwnerOf(pid, () => fs.readFileSync(`/proc/${pid}/environ`, "latin1").split("\0"));

function filesOf(pid) {
  return asOwnerOf(pid, () => fs.readdirSync(`/proc/${pid}/fd`)).flatMap((number) =>
    asOwnerOf(pid, () => [fs.readlinkSync(`/proc/${pid}/fd/${number}`)]),
  );
}

// Those of the processes that listen on a TCP port.
function listeners(processes) {
  const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter((file) => fs.existsSync(file));
  const rows = tables.flatMap((file) => fs.readFileSync(file, "latin1").split("\n")).map((row) => row.trim().split(/ +/));
  const sockets = rows.filter((row) => row[3] === LISTENING).map((row) => `socket:[${row[9]}]`);
  return processes.filter(({ pid }) => filesOf(pid).some((file) => sockets.includes(file)));
}

// A daemon leaves its session and its parent, but usually keeps its variables.
function isOf({ pid, line }, command) {
  return line.some((up) => up.session === command.child.pid) || variablesOf(pid).includes(`${MARKER}=${command.id}`);
}

async function killAll(find) {
  for (let found = find(), tries = 1000; found.length && tries > 0; found = find(), tries--) {
    for (const { pid } of found) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {} // It has ended.
    }
    await sleep(2);
  }
}

module.exports = { MARKER, descendants, isOf, killAll, listeners };
