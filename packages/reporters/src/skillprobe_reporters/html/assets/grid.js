// The grid: its filters, its search, and its arrow keys. It is one tab stop, so that Tab can get past 2,000 cells.
const { columns, rows } = JSON.parse(byId("index").textContent);
const cells = rows.flatMap((row) => row.cells.map((cell) => Object.assign(cell, { row })));
const STATES = {
  fail: "Failed",
  error: "Not measured",
  new: "Newly failing",
  "fail-trial": "With a failed trial",
  "error-trial": "With an unmeasured trial",
  flaky: "Flaky",
  missed: "Missed",
  "false-alarm": "False alarm",
  drift: "Unlike its recording",
  pass: "Passed",
  skip: "Skipped",
};
const RARE_STATES = { fired: "Fired", quiet: "Stayed quiet", "pass-trial": "With a passed trial", "skip-trial": "With a skipped trial" };
const PLACES = { checks: "a check", steps: "the conversation", changes: "a file", drift: "the drift", stub_calls: "a stub call" };
const NOT_SEARCHED = new Set(["kind", "status", "prose", "pictures", "main", "note"]);
const MAX_COLUMNS = 4;
const NARROW = matchMedia("(max-width: 720px)");
const MAX_MARKS = 30;
let maxRows = 100; // Laying out thousands of rows is what would make the page slow.

const trialsOf = (cell) => (cell.whole ??= JSON.parse(byId(`details-${cell.details}`).textContent).trials);

function textsIn(value) {
  if (typeof value === "string") return [value];
  if (!value || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([name, item]) => (NOT_SEARCHED.has(name) ? [] : textsIn(item)));
}

// The trial that the filters point at, with a `quote` if the search found its words inside. Null if there is none.
function matchOf(cell, { show, skill, tag, model }, words) {
  const { row } = cell;
  if ((show && !cell.states.includes(show)) || (skill && row.skill !== skill)) return null;
  if ((tag && !row.tags.includes(tag)) || (model && cell.column !== model)) return null;
  const wanted = cell.trials.filter((trial) => !show?.endsWith("-trial") || (trial.own && show === `${trial.status}-trial`));
  wanted.sort((a, b) => (b.key === cell.first) - (a.key === cell.first));
  cell.text ??= searchable([row.name, row.id, row.skill, row.source, ...row.tags, cell.column, cell.word, ...cell.labels].join("\n"));
  const inside = words.filter((word) => !cell.text.includes(word));
  if (!inside.length) return { trial: wanted[0] };
  for (const trial of wanted) {
    const whole = trialsOf(cell)[cell.trials.indexOf(trial)];
    trial.text ??= searchable([trial.cause, ...textsIn(whole)].join("\n"));
    if (inside.every((word) => trial.text.includes(word))) return { trial, quote: () => quoteOf(whole, inside[0]) };
  }
  return null;
}

function quoteOf(whole, word) {
  for (const [name, part] of Object.entries(whole)) {
    const text = textsIn(part).find((item) => searchable(item).includes(word))?.normalize("NFC");
    if (!text) continue;
    const at = text.toLowerCase().indexOf(word);
    const around = `${at > 40 ? "…" : ""}${text.slice(Math.max(at - 40, 0), at + word.length + 60)}`;
    return make("span", "quote", `In ${PLACES[name] ?? "its details"}: `, make("code", "", around));
  }
}

// The cells that the filters let through, in the grid's order.
function matches() {
  const [filters, words] = [here(), searchWords()];
  return new Map(cells.map((cell) => [cell, matchOf(cell, filters, words)]).filter(([, match]) => match));
}

function armsOf(cell) {
  return [...new Set(cell.trials.map((trial) => trial.arm))].map((arm) => [arm, cell.trials.filter((trial) => trial.arm === arm)]);
}

function marksOf(cell) {
  const arms = armsOf(cell);
  const marks = (trials) => make("span", "marks", trials.slice(0, MAX_MARKS).map((trial) => mark(trial.status)), trials.length > MAX_MARKS && "…");
  if (arms.length < 2) return cell.trials.length > 1 && marks(cell.trials);
  const passes = (trials) => `${trials.filter((trial) => trial.status === "pass").length} of ${trials.length}`;
  return make("span", "sides", arms.map(([arm, trials]) => make("span", "", make("small", "", `${arm}: ${passes(trials)}`), marks(trials))));
}

function gridCell(cell, match) {
  if (!cell) return make("td", "aside");
  const trial = match?.trial ?? cell.trials.find((item) => item.key === cell.first);
  const which = trial?.status === cell.status && trial.own ? "" : `Trial ${trial?.repeat}${trial?.own ? "" : `, ${trial?.arm.toLowerCase()}`}: `;
  const opener = link(addressOf(cell, trial?.key), "cell",
    make("small", "column", cell.column),
    make("span", "line", badge(cell.status, cell.word), marksOf(cell), make("small", "", cell.labels.join(" · "))),
    cell.undecided && make("span", "cause", cell.undecided),
    trial?.cause && make("span", "cause", which, worded(trial.cause)),
    trial?.found && make("small", "found", `Found: ${trial.found}`),
    trial?.error && make("code", "cause", trial.error),
    match?.quote?.());
  opener.tabIndex = -1;
  opener.dataset.details = cell.details;
  return make("td", `is-${cell.status}${match ? "" : " aside"}`, opener);
}

function gridRow(row, shownColumns, found) {
  const about = make("small", "", [row.skill, row.kind].filter(Boolean).join(" · "), row.tags.map((tag) => make("span", "tag", tag)));
  const own = shownColumns.map((column) => row.cells.find((cell) => cell.column === column));
  return make("tr", "", withProperties(make("th", "", make("span", "name", row.name), about), { scope: "row" }), own.map((cell) => gridCell(cell, found.get(cell))));
}

function showStates() {
  const { show = "" } = here();
  const number = (state) => cells.filter((cell) => cell.states.includes(state)).length;
  const addsNothing = (state) => state.endsWith("-trial") && number(state) === number(state.replace("-trial", ""));
  const offered = Object.entries({ ...STATES, ...RARE_STATES }).filter(([state]) => state === show || (state in STATES && number(state) && !addsNothing(state)));
  const hadFocus = byId("states").contains(document.activeElement);
  byId("states").replaceChildren(...[["", "All"], ...offered].map(([state, label]) =>
    withProperties(link(addressWith({ show: state }), "", `${label} `, make("small", "", String(state ? number(state) : cells.length))), { ariaCurrent: String(state === show) })));
  if (hadFocus) byId("states").querySelector("[aria-current=true]")?.focus();
}

function showGrid() {
  const filters = here();
  const found = matches();
  const foundRows = [...new Set([...found.keys()].map((cell) => cell.row))];
  const shownColumns = columns.filter((column) => !filters.model || column === filters.model);
  const grid = byId("grid");
  if (byId("search").value !== (filters.q ?? "")) byId("search").value = filters.q ?? "";
  for (const id of ["skill", "tag", "model"]) byId(id).value = filters[id] ?? "";
  showStates();
  grid.classList.toggle("stacked", shownColumns.length > MAX_COLUMNS || NARROW.matches);
  grid.classList.toggle("single", shownColumns.length < 2);
  grid.hidden = !found.size;
  grid.tHead.replaceChildren(make("tr", "", ["Scenario", ...shownColumns].map((name) => withProperties(make("th", "", name), { scope: "col" }))));
  grid.tBodies[0].replaceChildren(...foundRows.slice(0, maxRows).map((row) => gridRow(row, shownColumns, found)));
  byId("shown").value = foundRows.length < rows.length ? `${foundRows.length} of ${rows.length} scenarios` : "";
  byId("none").hidden = found.size > 0;
  byId("more").hidden = foundRows.length <= maxRows;
  byId("more").textContent = `Show the other ${foundRows.length - maxRows}`;
  setTabStop(grid.querySelector("td:not(.aside) .cell"));
}

function setTabStop(opener) {
  for (const old of byId("grid").querySelectorAll("[tabindex='0']")) old.tabIndex = -1;
  if (opener) opener.tabIndex = 0;
}

function neighbour(opener, key) {
  const all = [...byId("grid").querySelectorAll(".cell")].filter((item) => item.offsetParent);
  const isBeside = (item) => item.getBoundingClientRect().left === opener.getBoundingClientRect().left;
  const step = (items, by) => items[items.indexOf(opener) + by];
  const column = () => all.filter(isBeside);
  return {
    ArrowLeft: () => step(all, -1),
    ArrowRight: () => step(all, 1),
    ArrowUp: () => step(column(), -1),
    ArrowDown: () => step(column(), 1),
    Home: () => column()[0],
    End: () => column().at(-1),
  }[key]?.();
}

for (const [id, values] of Object.entries({ skill: rows.map((row) => row.skill), tag: rows.flatMap((row) => row.tags), model: columns })) {
  const choices = [...new Set(values)].sort();
  for (const value of choices) byId(id).add(new Option(value, value));
  byId(id).hidden = choices.length < (id === "tag" ? 1 : 2);
  byId(id).addEventListener("change", () => (location.hash = addressWith({ [id]: byId(id).value })));
}
byId("search").addEventListener("input", () => {
  const address = addressWith({ q: byId("search").value });
  // A search is one step for Back, however many keys it took.
  if (here().q) location.replace(address);
  else location.hash = address;
});
byId("search").addEventListener("keydown", (event) => {
  if (!["ArrowDown", "Enter"].includes(event.key) || event.isComposing) return;
  event.preventDefault();
  byId("grid").querySelector("[tabindex='0']")?.focus();
});
byId("grid").addEventListener("focusin", (event) => setTabStop(event.target));
byId("grid").addEventListener("keydown", (event) => {
  const next = !event.altKey && !event.metaKey && neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});
NARROW.addEventListener("change", showGrid);
byId("more").addEventListener("click", () => {
  const firstNew = maxRows;
  maxRows = Infinity;
  showGrid();
  byId("grid").tBodies[0].rows[firstNew].querySelector("td:not(.aside) .cell").focus();
});
