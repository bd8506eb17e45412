// All that the page shows follows from its address: `#VIEW?name=value&...`.
const VIEWS = [...document.querySelectorAll("#questions a")].map((link) => link.dataset.view);

function here() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query.join("?"))), view: VIEWS.includes(view) ? view : VIEWS[0] };
}

// The present address, with some values changed. An empty one is left out.
function addressWith(changes) {
  const { view, ...values } = { ...here(), ...changes };
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return `#${view}${query && "?"}${query}`;
}

const addressOf = (cell, key) => addressWith({ scenario: cell.row.id, on: cell.column, trial: key });
const addressOfList = () => addressWith({ scenario: "", on: "", trial: "" });
