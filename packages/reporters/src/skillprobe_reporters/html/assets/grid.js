// The grid: filters, and arrow keys. It is one tab stop, so that Tab can get past 2,000 cells.
const grid = byId("grid");
const searchable = (text) => text.normalize("NFC").toLowerCase();
const rows = [...grid.tBodies[0].rows].map((element) => ({
  element,
  text: searchable(element.cells[0].textContent),
  tags: [...element.querySelectorAll(".tag")].map((tag) => tag.dataset.tag),
  cells: [...element.querySelectorAll(".cell")].map((button) => ({
    button,
    text: searchable(button.textContent),
    states: button.dataset.states.split(" "),
    column: button.parentElement.dataset.column,
  })),
}));
let visible = []; // Of each row that is shown, the cells that are.
let tabStop;
let maxRows = Number(grid.dataset.firstRows);

function setTabStop(button) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = button;
  if (tabStop) tabStop.tabIndex = 0;
}

function filter() {
  const words = searchable(byId("search").value).split(/\s+/);
  const [state, skill, tag, column] = ["state", "skill", "tag", "column"].map((id) => byId(id).value);
  let found = 0;
  visible = [];
  for (const row of rows) {
    const cells = row.cells.filter((cell) => !column || cell.column === column);
    const matches = (cell) =>
      (!state || cell.states.includes(state)) &&
      words.every((word) => row.text.includes(word) || cell.text.includes(word));
    const belongs = (!skill || row.element.dataset.skill === skill) && (!tag || row.tags.includes(tag));
    row.element.hidden = !(belongs && cells.some(matches)) || ++found > maxRows;
    if (!row.element.hidden) visible.push(cells.map((cell) => cell.button));
  }
  for (const cell of grid.querySelectorAll("[data-column]")) cell.hidden = !!column && cell.dataset.column !== column;
  byId("shown").value = `${found} of ${rows.length}`;
  byId("more").hidden = found === visible.length;
  byId("more").textContent = `Show the other ${found - visible.length}`;
  byId("none").hidden = visible.length > 0;
  setTabStop(visible[0]?.[0]);
}

function neighbour(button, key) {
  const y = visible.findIndex((cells) => cells.includes(button));
  const x = visible[y].indexOf(button);
  const inRow = (cells) => cells?.find((cell) => cell.parentElement.cellIndex === button.parentElement.cellIndex) ?? cells?.[0];
  return {
    ArrowLeft: visible[y][x - 1],
    ArrowRight: visible[y][x + 1],
    ArrowUp: inRow(visible[y - 1]),
    ArrowDown: inRow(visible[y + 1]),
    Home: inRow(visible[0]),
    End: inRow(visible.at(-1)),
  }[key];
}

grid.addEventListener("focusin", (event) => setTabStop(event.target));
grid.addEventListener("keydown", (event) => {
  const next = !event.altKey && !event.metaKey && neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});
grid.addEventListener("click", (event) => {
  const button = event.target.closest(".cell");
  if (button) showScenario(JSON.parse(button.nextElementSibling.textContent));
});
byId("more").addEventListener("click", () => {
  const firstNew = visible.length;
  maxRows = Infinity;
  filter();
  visible[firstNew][0].focus();
});
byId("filters").addEventListener("input", filter);
byId("search").addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown" || event.isComposing) return;
  event.preventDefault();
  tabStop?.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search") || byId("details").open) return;
  event.preventDefault();
  byId("search").focus();
});
filter();
