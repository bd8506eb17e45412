// A scenario's trials, each built when it is opened. Others' text only ever becomes a text node.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const badge = (status, label = status) => make("span", `badge ${status}`, label);
const labelled = (label, text) => text && make("div", "labelled", make("span", "muted", label), make("pre", "", text));
const part = (title, items, className) => [
  make("h3", "", title),
  items.length ? make("ol", className, items) : make("p", "muted", "None."),
];

function folded(summary, build, open) {
  const element = make("details", "", make("summary", "", summary));
  const fill = () => element.childElementCount === 1 && element.append(make("div", "body", build()));
  element.addEventListener("toggle", fill);
  element.open = open;
  if (open) fill();
  return element;
}

function criterion(finding) {
  const votes = finding.votes > 1 ? ` (${finding.passes} of ${finding.votes} votes to pass)` : "";
  return make("div", "criterion", badge(finding.status), ` ${finding.criterion}${votes}`, labelled(finding.verified === false ? "evidence (unverified)" : "evidence", finding.evidence));
}

function check(result) {
  const measured = result.status === "pass" || result.status === "fail";
  return make("li", "", badge(result.status), result.turn ? ` turn ${result.turn}: ` : " ", make("code", "", result.type), result.label && ` ${result.label}`,
    !(measured && result.expected) && labelled(result.reason ?? "why", result.message),
    result.status === "pass" ? make("span", "muted", ` ${result.expected}`) : labelled("expected", result.expected),
    labelled("found", result.found),
    result.criteria.map(criterion),
    result.notes.map((note) => make("p", "note unsure", note)));
}

function step(item) {
  if (item.kind !== "tool") return make("li", "", make("span", "muted", item.kind), make("pre", "said", item.text));
  const build = () => [...item.input.map(([key, value]) => labelled(key, value)), labelled("result", item.result)];
  return make("li", item.failed ? "tool fail" : "tool", folded(make("code", "", item.title), build, false));
}

function service(item) {
  const title = make("code", "", `${item.run} (port ${item.port})`);
  return make("li", "tool", folded(title, () => make("pre", "", item.log || "It printed nothing."), item.exit_code !== null));
}

function change(item) {
  const kinds = { "+": "pass", "-": "fail", "@": "skip" };
  const lines = () => item.diff.replace(/\n$/, "").split("\n").map((line) => make("span", kinds[line[0]], `${line}\n`));
  const title = [badge("skip", item.kind), " ", make("code", "", item.path), item.count > 1 && ` (${item.count} files)`, item.exempt && ` (exempt: ${item.exempt})`];
  return make("li", "", item.diff ? folded(title, () => make("pre", "diff", lines()), !item.exempt) : title);
}

function trialBody(trial) {
  const exempt = trial.changes.filter((item) => item.exempt);
  const facts = Object.entries(trial.facts).map(([name, value]) => make("div", "", make("dt", "", name), make("dd", "", value)));
  return [
    make("dl", "facts", facts),
    trial.message && make("pre", "", trial.message),
    ...trial.warnings.map((warning) => make("p", "note unsure", warning)),
    ...part("Checks", trial.checks.map(check), "checks"),
    ...(trial.drift.length ? part("Differences from the recording", trial.drift.map((item) => make("li", "", labelled(item.what, item.diff)))) : []),
    ...part("Timeline", trial.timeline.map(step), "timeline"),
    ...(trial.stub_calls.length ? part("Stub calls", trial.stub_calls.map(step), "timeline") : []),
    ...(trial.services.length ? part("Services", trial.services.map(service), "timeline") : []),
    ...part("Changed files", trial.changes.filter((item) => !item.exempt).map(change), "changes"),
    exempt.length && folded(make("span", "muted", `Caches and the agent's own files: ${exempt.length}`), () => make("ol", "", exempt.map(change)), false),
  ];
}

function showScenario(scenario) {
  byId("details-name").textContent = scenario.name;
  byId("details-about").textContent = scenario.about;
  const trials = scenario.trials.map((trial) => folded(badge(trial.status, trial.title), () => trialBody(trial), trial.open));
  byId("trials").replaceChildren(make("div", "", trials));
  byId("details").showModal();
  byId("details").scrollTop = 0;
}

byId("close").addEventListener("click", () => byId("details").close());
