// Building blocks. Others' text only ever becomes a text node, and the policy refuses any markup made from a string.
const PROSE_TAGS = new Set("p ul ol li blockquote table thead tbody tr th td em strong s u code pre hr br".split(" "));
const HEAD_LINES = 4;
const TAIL_LINES = 7;
const MAX_CHARACTERS = 900;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const withProperties = (element, properties) => Object.assign(element, properties);
const link = (href, className, ...children) => withProperties(make("a", className, children), { href });
const button = (label, onclick) => withProperties(make("button", "quiet", label), { type: "button", onclick });
const mark = (status) => withProperties(make("span", `mark ${status}`), { ariaHidden: "true" });
const badge = (status, word) => make("span", `badge ${status}`, mark(status), word);
// skillprobe's own sentences quote in backticks.
const worded = (text) => text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? make("code", "quoted", piece) : piece));
const note = (status, ...words) => make("p", "note", mark(status), make("span", "", words));
const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const searchable = (text) => text.normalize("NFC").toLowerCase();
const searchWords = () => searchable(here().q ?? "").split(/\s+/).filter(Boolean);
const isSought = (text) => searchWords().some((word) => searchable(text).includes(word));

// A long value shows its start and its end, which is where a program says what went wrong.
function block(text, className) {
  const whole = text.trimEnd();
  const lines = whole.split("\n");
  const head = lines.slice(0, HEAD_LINES).join("\n").slice(0, MAX_CHARACTERS / 3);
  const tail = lines.slice(-TAIL_LINES).join("\n").slice((-MAX_CHARACTERS * 2) / 3);
  const hidden = whole.slice(head.length, -tail.length);
  const hiddenLines = hidden.split("\n").length - 2;
  if ((hiddenLines < 4 && hidden.length < 300) || isSought(hidden)) return make("pre", className, whole);
  const amount = hiddenLines > 3 ? `${hiddenLines} more lines` : `${hidden.length.toLocaleString("en")} more characters`;
  const element = withProperties(make("pre", className, head, button(`Show ${amount}`, showAll), tail), { tabIndex: -1 });
  function showAll() {
    element.replaceChildren(whole);
    element.focus({ preventScroll: true });
  }
  return element;
}

const labelled = (label, text, className) => text && make("div", "labelled", make("span", "", label), block(text, className));

function diff(text) {
  const kind = (line, index) =>
    line.startsWith("@@") || (index < 2 && /^(---|\+\+\+) /.test(line)) ? "hunk" : { "+": "added", "-": "removed" }[line[0]];
  return make("pre", "diff", text.trimEnd().split("\n").map((line, index) => make("span", kind(line, index), `${line}\n`)));
}

function proseNode(node) {
  if (!Array.isArray(node)) return node;
  const [tag, ...children] = node;
  const start = typeof children[0] === "number" ? { start: children.shift() } : {};
  // A document's headings are not the page's.
  const element = PROSE_TAGS.has(tag) ? make(tag, "") : make("p", `heading ${tag}`);
  for (const child of children) element.append(proseNode(child));
  return withProperties(element, start);
}

const prose = (nodes) => make("div", "prose", nodes.map(proseNode));

// Several ways of showing one thing, as {label: build}. The first is shown.
function switcher(heading, ways) {
  const given = Object.entries(ways).filter(([, build]) => build);
  const body = make("div", "shown");
  const buttons = given.map(([label], index) => button(label, () => choose(index)));
  function choose(chosen) {
    buttons.forEach((item, index) => (item.ariaPressed = String(index === chosen)));
    body.replaceChildren(given[chosen][1]());
  }
  if (given.length) choose(0);
  return [make("div", "head", heading, given.length > 1 && make("span", "ways", buttons)), given.length > 0 && body];
}

const folded = (className, summary, body, open) => withProperties(make("details", className, make("summary", "", summary), body), { open });
