// Lists that can be searched, filtered, sorted and exported. Their state lives in the address.

const PAGE_SIZE = 100;
const collator = new Intl.Collator("en", { numeric: true });

function currentQuery() {
  return Object.fromEntries(new URLSearchParams(location.hash.split("?").slice(1).join("?")));
}

function remember(changes) {
  const page = location.hash.slice(1).split("?")[0];
  history.replaceState(null, "", address(page, { ...currentQuery(), ...changes }));
}

function download(name, lines) {
  // A spreadsheet takes a cell that starts with an apostrophe for text.
  const inert = (text) => (/^\s*[=+@\-\uff1d\uff0b\uff0d\uff20]/.test(text) ? `'${text}` : text);
  const cell = (value) => `"${inert(String(value)).replaceAll('"', '""')}"`;
  const text = lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  el("a", { href, download: `${name}.csv` }).click();
}

// A column has a `title` and a `text`. It may have a `cell`, a `rank` to sort by, or be a `filter`.
function listing({ name, items, columns, draw }) {
  const texts = new Map();
  const textOf = (item) => {
    if (!texts.has(item)) {
      const cells = columns.map((each) => each.text(item));
      texts.set(item, cells.join("\n").toLowerCase());
    }
    return texts.get(item);
  };
  const body = el("div");
  const tally = el("p", { class: "tally", role: "status" });
  let found = items;

  function choose() {
    const query = currentQuery();
    const words = (query.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const filters = columns.filter((each) => each.filter && query[each.title]);
    const chosen = items.filter(
      (item) =>
        filters.every((each) => each.text(item) === query[each.title]) &&
        words.every((word) => textOf(item).includes(word)),
    );
    const by = columns.find((each) => each.title === query.sort);
    if (!by) return chosen;
    const order = by.rank
      ? (a, b) => by.rank(a) - by.rank(b)
      : (a, b) => collator.compare(by.text(a), by.text(b));
    return chosen.sort(query.down ? (a, b) => order(b, a) : order);
  }

  function show(most) {
    const shown = found.slice(0, most);
    const rest = found.length - shown.length;
    tally.textContent = `${found.length.toLocaleString("en")} of ${plural(items.length, name)}`;
    const onclick = () => {
      show(most + 10 * PAGE_SIZE);
      (body.querySelector(".more") ?? body.querySelector("[tabindex]"))?.focus();
    };
    const more = el("button", { type: "button", class: "more", onclick }, `Show more (${rest} left)`);
    body.replaceChildren(draw ? draw(shown) : grid(columns, shown, update), rest ? more : "");
  }

  function update(changes) {
    if (changes) remember(changes);
    found = choose();
    show(PAGE_SIZE);
  }

  const rowsOf = () => found.map((item) => columns.map((each) => each.text(item)));
  const save = () => download(`${name}s`, [columns.map((each) => each.title), ...rowsOf()]);
  const tools = el(
    "div",
    { class: "tools" },
    searchBox(update),
    columns.filter((each) => each.filter).map((each) => filterBox(each, items, update)),
    el("button", { type: "button", onclick: save }, "Export CSV"),
    tally,
  );
  update();
  return el("div", null, tools, body);
}

function searchBox(update) {
  return el("input", {
    type: "search",
    placeholder: "Search (press /)",
    "aria-label": "Search",
    value: currentQuery().q ?? "",
    oninput: (event) => update({ q: event.target.value }),
  });
}

function filterBox(column, items, update) {
  const chosen = currentQuery()[column.title];
  const values = [...new Set([...items.map(column.text), chosen])].filter(Boolean);
  return el(
    "select",
    {
      "aria-label": column.title,
      onchange: (event) => update({ [column.title]: event.target.value }),
    },
    el("option", { value: "" }, `Any ${column.title.toLowerCase()}`),
    values.map((value) => el("option", { value, selected: value === chosen }, value)),
  );
}

function grid(columns, items, update) {
  const { sort, down } = currentQuery();
  const heading = ({ title }, position) => {
    const onclick = (event) => {
      const holder = event.target.closest(".scroll").parentElement;
      update({ sort: title, down: title === sort && !down ? "1" : "" });
      holder.querySelectorAll("th button")[position].focus();
    };
    const order = title === sort && (down ? "descending" : "ascending");
    const button = el("button", { type: "button", onclick }, title);
    return el("th", { scope: "col", "aria-sort": order }, button);
  };
  const cell = (item, each) => el("td", { "data-title": each.title }, (each.cell ?? each.text)(item));
  const row = (item) => el("tr", null, columns.map((each) => cell(item, each)));
  const head = el("thead", null, el("tr", null, columns.map(heading)));
  const table = el("table", { class: "rows" }, head, el("tbody", null, items.map(row)));
  return el("div", { class: "scroll", tabindex: "0" }, table);
}

