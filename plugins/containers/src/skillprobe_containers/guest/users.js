// Who commands run as, and who owns the folders that are mounted from the machine.
"use strict";
const fs = require("fs");

const HOME = "/skillprobe/home";
const SLASH = Buffer.from("/");
// The machine's user, as this container sees them: root under a rootless engine, and else their own number.
const owner = fs.statSync(HOME);

function entries(file) {
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").map((line) => line.split(":")) : [];
}

function entry(file, name) {
  const found = entries(file).find((fields) => fields[/^\d+$/.test(name) ? 2 : 0] === name);
  if (!found && !/^\d+$/.test(name)) throw new Error(`${file} has no \`${name}\``);
  return found;
}

// As a Dockerfile's USER names one. One that the image lacks is added, since many programs look up their user.
function findUser(typed) {
  const [name, group] = typed.split(":");
  const known = entry("/etc/passwd", name);
  const uid = +(known?.[2] ?? name);
  const gid = +(group ? (entry("/etc/group", group)?.[2] ?? group) : (known?.[3] ?? 0));
  if (!known) fs.appendFileSync("/etc/passwd", `\nskillprobe:x:${uid}:${gid}::${HOME}:/bin/bash\n`);
  return { uid, gid };
}

function give(path, user) {
  try {
    const status = fs.lstatSync(path);
    if (status.uid !== user.uid || status.gid !== user.gid) fs.lchownSync(path, user.uid, user.gid);
    for (const name of status.isDirectory() ? fs.readdirSync(path, "buffer") : []) {
      give(Buffer.concat([path, SLASH, name]), user);
    }
  } catch {} // A server has removed it, or the mount knows no owners.
}

function giveFiles(user) {
  for (const folder of [HOME, "/skillprobe/tmp"]) give(Buffer.from(folder), user);
}

module.exports = { findUser, giveFiles, owner };
