// Show what the address names, and keep the reader's place.
const TITLE = document.title;
let opened; // The cell whose trial is shown.
let scrolledTo = 0;

function highlight(root) {
  const words = searchWords();
  const found = new Highlight();
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (words.length && walker.nextNode()) {
    const node = walker.currentNode;
    const text = node.data.toLowerCase();
    for (const word of words) {
      for (let at = text.indexOf(word); at >= 0 && found.size < 2000; at = text.indexOf(word, at + word.length)) {
        found.add(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + word.length }));
      }
    }
  }
  CSS.highlights.set("sought", found);
}

function showOverview(view) {
  const isAnother = byId(`view-${view}`).hidden;
  for (const tab of byId("questions").children) {
    tab.ariaCurrent = String(tab.dataset.view === view);
    byId(`view-${tab.dataset.view}`).hidden = tab.dataset.view !== view;
  }
  if (view === "broke") showGrid();
  if (opened) {
    scrollTo(0, scrolledTo);
    const opener = view === "broke" && byId("grid").querySelector(`[data-details="${opened.details}"]`);
    (opener || byId("questions").querySelector("[aria-current=true]")).focus({ preventScroll: !opener });
  } else if (isAnother) byId("questions").scrollIntoView({ block: "nearest" });
}

function route() {
  const { view, scenario, on, trial: key } = here();
  const named = cells.find((cell) => cell.row.id === scenario && (!on || cell.column === on));
  const trial = named?.trials.find((item) => item.key === (key ?? named.first));
  if (trial && !opened) scrolledTo = scrollY;
  byId("overview").hidden = Boolean(trial);
  byId("trial").hidden = !trial;
  byId("gone").hidden = Boolean(trial) || !scenario;
  document.title = trial ? `${named.row.name} · ${TITLE}` : TITLE;
  if (trial) {
    showTrial(named, trial);
    scrollTo(0, 0);
    byId("trial").querySelector("h1").focus({ preventScroll: true });
  } else showOverview(view);
  opened = trial && named;
  highlight(byId(trial ? "trial" : "grid"));
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  if (opened) return byId({ Escape: "back", j: "next", k: "previous" }[event.key])?.click();
  if (event.key !== "/") return;
  event.preventDefault();
  if (here().view !== "broke") {
    location.hash = "#broke";
    route();
  }
  byId("search").focus();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
