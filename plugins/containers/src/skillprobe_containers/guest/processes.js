// The container's processes, and which command each belongs to.
"use strict";
const fs = require("fs");
const { setTimeout: sleep } = require("timers/promises");

const MARKER = "SKILLPROBE_SANDBOX";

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

// Even root reads another user's variables only as that user.
function variablesOf(pid) {
  try {
    const { uid, gid } = fs.statSync(`/proc/${pid}`);
    process.setegid(gid);
    process.seteuid(uid);
    return fs.readFileSync(`/proc/${pid}/environ`, "latin1").split("\0");
  } catch {
    return [];
  } finally {
    process.seteuid(0);
    process.setegid(0);
  }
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

module.exports = { MARKER, descendants, isOf, killAll };
