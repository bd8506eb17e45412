// One trial: its cause first, then what it made, then all that was said and called.
const SPEAKERS = { assistant: "Agent", response: "Agent's final reply", "second run": "Agent, on its second run" };
const CHECK_WORDS = { pass: "passed", fail: "failed", error: "not measured", skip: "skipped" };
let pictures;

const part = (id, title, ...items) =>
  items.flat(Infinity).some(Boolean) && withProperties(make("section", "card", make("h2", "", title), items), { id });
const checkName = (check) => [check.turn && `Turn ${check.turn}: `, check.label && `${check.label} `, make("code", "", check.type)];

function criterion(finding) {
  const votes = finding.votes > 1 && ` (${finding.passes} of ${finding.votes} votes to pass)`;
  const source = finding.verified === false ? "Evidence (not found in what it was shown)" : "Evidence";
  return [note(finding.status, make("span", "unseen", `${CHECK_WORDS[finding.status]}: `), finding.criterion, votes), labelled(source, finding.evidence)];
}

function explained(check) {
  const compares = check.status === "fail" && check.expected;
  const body = check.criteria.length ? check.criteria.map(criterion)
    : compares ? [labelled("Expected", check.expected), labelled("Found", check.found || "nothing")]
    : labelled("Why", check.message);
  return make("div", "finding", make("h3", "", mark(check.status), make("span", "", checkName(check), ` ${CHECK_WORDS[check.status]}`)), body, check.notes.map((words) => note("error", worded(words))));
}

function listed(check) {
  const said = check.status === "pass" || check.status === "fail" ? check.expected : check.message;
  const more = check.status === "pass" && [check.criteria.map(criterion), check.notes.map((words) => make("small", "", words))];
  return make("li", "note", withProperties(mark(check.status), { ariaHidden: null, role: "img", ariaLabel: CHECK_WORDS[check.status] }),
    make("div", "", checkName(check), make("small", "said-of", worded(said)), !check.compared && make("small", "", "Not counted in the comparison."), more));
}

const subjectOf = (call) => call.input.find(([name]) => name === call.main)?.[1] ?? call.input.map((pair) => pair.join(": ")).join(", ");

function callBody(call) {
  const inputs = call.input.toSorted(([a], [b]) => (b === call.main) - (a === call.main));
  return [inputs.map(([name, value]) => labelled(capital(name.replaceAll("_", " ")), value)), labelled(call.failed ? "Error" : "Result", call.result, call.failed ? "wrong" : "")];
}

function failedCall(call) {
  const heading = make("h3", "", mark("fail"), make("span", "", "A call of ", make("code", "", call.tool), call.outcome === "refused" ? " was refused" : " failed"));
  return make("div", "finding", heading, callBody({ ...call, input: call.input.filter(([name]) => !call.main || name === call.main) }));
}

function causeOf(cell, trial, whole) {
  const titles = { fail: "Why it failed", error: "Why it could not be measured", skip: "Why it was skipped", pass: "It passed, though not every check held" };
  const isQuery = cell.row.kind.startsWith("should");
  const isExplained = isQuery && trial.status === "fail" && !whole.message;
  const failed = trial.status === "pass" || isQuery ? [] : whole.steps.filter((step) => step.failed);
  const [first, ...others] = whole.checks.filter((check) => check.status === "fail" || check.status === "error").map(explained);
  // A call that failed may be why the checks did, so a long list of those must not hide it.
  return part("cause", isExplained ? trial.word : titles[trial.status],
    whole.message && make("div", "finding", whole.reason && make("h3", "", mark(trial.status), whole.reason),
      trial.status === "skip" ? make("p", "", worded(whole.message)) : block(whole.message)),
    isExplained ? make("div", "finding", make("p", "", trial.cause), labelled("Query", cell.row.name)) : first,
    [...new Set([failed[0], failed.at(-1)])].filter(Boolean).map(failedCall),
    others);
}

function said(kind, text, nodes) {
  const plain = () => make("div", "text", text);
  return make("li", kind.startsWith("user") ? "said user" : "said",
    switcher(make("b", "", SPEAKERS[kind] ?? capital(kind)), { Rendered: nodes && (() => prose(nodes)), Text: plain }));
}

function step(item) {
  if (item.kind !== "tool") return said(item.kind, item.text, item.prose);
  if (item.asked.length) {
    const options = (question) => (question.options.length ? `\nOptions: ${question.options.join(" · ")}` : "");
    return item.asked.map((question) => [said("Agent asks", question.text + options(question)), said(question.kind, question.answer)]);
  }
  const summary = [make("b", "", item.tool), make("code", "", subjectOf(item).slice(0, 300)), item.failed && badge("fail", item.outcome)];
  return make("li", "", folded("call", summary, callBody(item), item.failed || textsIn(item).some(isSought)));
}

function file(change) {
  pictures ??= JSON.parse(byId("pictures").textContent);
  const picture = (key) => withProperties(make("img"), { src: pictures[key], alt: `What ${change.path} shows` });
  const name = make("span", "", make("code", "", change.path), " ", make("small", "", change.kind, change.count > 1 && `, ${change.count} files`));
  const ways = {
    Picture: change.pictures && (() => make("div", "pictures", change.pictures.map(picture))),
    Changes: change.diff && (() => diff(change.diff)),
    Rendered: change.prose && (() => prose(change.prose)),
    Text: change.text && (() => make("pre", "", change.text)),
  };
  return make("div", "file", switcher(name, ways), change.note && make("small", "", change.note));
}

function madeBy(whole) {
  const own = whole.changes.filter((change) => !change.exempt).toSorted((a, b) => a.path.startsWith("~") - b.path.startsWith("~"));
  const exempt = whole.changes.filter((change) => change.exempt).map((change) => `${change.kind} ${change.path}`);
  return part("made", "What it made", own.map(file),
    whole.commits.map((commit) => labelled(`Commit ${commit.hash.slice(0, 8)}`, `${commit.message.trim()}\n\n${commit.files.join("\n")}`)),
    !own.length && whole.steps.length > 0 && make("p", "muted", "It changed no file."),
    exempt.length > 0 && folded("small", `Caches and the agent's own files (${exempt.length})`, block(exempt.join("\n")), false));
}

function service(item) {
  const summary = [make("b", "", `Port ${item.port}`), make("code", "", item.run), item.exit_code !== null && badge("error", `exited with ${item.exit_code}`)];
  return folded("call", summary, labelled("Log", item.log || "It printed nothing."), item.exit_code !== null);
}

function picker(cell, shown) {
  const choice = (trial) => withProperties(link(addressOf(cell, trial.key), "", mark(trial.status), String(trial.repeat)),
    { ariaCurrent: String(trial === shown), ariaLabel: `Trial ${trial.repeat}: ${trial.word}` });
  const arms = armsOf(cell).map(([arm, trials]) => make("div", "", make("small", "", arm), make("div", "choices", trials.map(choice))));
  const other = (sibling) => withProperties(link(addressOf(sibling, sibling.first), "", mark(sibling.status), sibling.column),
    { ariaCurrent: String(sibling === cell), ariaLabel: `${sibling.column}: ${sibling.word}` });
  const siblings = cell.row.cells.toSorted((a, b) => columns.indexOf(a.column) - columns.indexOf(b.column));
  return withProperties(make("nav", "", siblings.length > 1 && make("div", "", make("small", "", "Model"), make("div", "choices", siblings.map(other))), cell.trials.length > 1 && arms), { id: "picker", ariaLabel: "Trials" });
}

function pager(cell) {
  const found = matches();
  const list = [...found.keys()];
  const at = list.indexOf(cell);
  const turn = (id, label, to) => Object.assign(make("a", "button", label), { id }, to && { href: addressOf(to, found.get(to).trial?.key) });
  return make("nav", "pager", withProperties(link(addressOfList(), "button", "← Overview"), { id: "back" }),
    make("small", "", at >= 0 && `${at + 1} of ${list.length}`), turn("previous", "Previous", list[at - 1]), turn("next", "Next", list[at + 1]));
}

function showTrial(cell, trial) {
  const { row } = cell;
  const whole = trialsOf(cell)[cell.trials.indexOf(trial)];
  const [rate, chances] = cell.repeats ?? [];
  const facts = [...whole.facts, ["Trials passed", rate], ["Chance of passing", chances]].filter(([, value]) => value);
  const permission = (item) => labelled(capital(item.outcome), item.text);
  const which = cell.trials.length > 1 && `${trial.own ? "" : `${trial.arm}, `}${trial.own ? "T" : "t"}rial ${trial.repeat}`;
  byId("trial").replaceChildren(
    pager(cell),
    make("header", "", withProperties(make("h1", "", row.name), { tabIndex: -1 }),
      make("ul", "inline", [badge(trial.status, trial.word), which, row.skill, cell.column, make("code", "", row.source)].map((item) => item && make("li", "", item)))),
    picker(cell, trial),
    make("div", "columns",
      make("div", "",
        causeOf(cell, trial, whole),
        part("cautions", "Warnings", whole.warnings.map((words) => note("error", worded(capital(words))))),
        part("differences", "Differences from the recording", whole.drift.map((item) => [make("p", "what", worded(item.what)), item.diff && diff(item.diff)])),
        madeBy(whole),
        part("conversation", "Conversation", whole.steps.length > 0 && make("ol", "steps", whole.steps.map(step))),
        part("permissions", "Requests for permission", whole.asked.map(permission)),
        part("stubs", "Calls of stubs", whole.stub_calls.length > 0 && make("ol", "steps", whole.stub_calls.map(step))),
        part("services", "Services", whole.services.map(service))),
      make("aside", "",
        part("checks", "Checks", whole.checks.length > 0 && make("ol", "", whole.checks.map(listed))),
        part("facts", "Details", make("dl", "", facts.map(([name, value]) => [make("dt", "", name), make("dd", "", value)]))))));
}
