// Who holds what where: by subject, by namespace, and as a matrix.

const MATRIX_COLUMNS = 40;
const EVERYWHERE = "cluster-wide";
const held = data.held.map((row) => {
  const [subject, access, place, via, until, state] = row.slice(0, 6).map((at) => data.texts[at]);
  return { subject, access, place, via, until, state, power: row[6] };
});
const inForce = (each) => !["suspended", "expired", "pending"].includes(each.state);

function grouped(keyOf) {
  let groups;
  return () => (groups ??= Map.groupBy(held, keyOf));
}

const subjects = grouped((each) => each.subject);
const places = grouped((each) => each.place);
const strongest = (rows) => rows.filter(inForce).reduce((top, each) => Math.max(top, each.power), 0);
const powerBadge = (power) => badge(`power-${power}`, POWERS[power]);

const powerColumn = (powerOf) => ({
  title: "Power",
  text: (each) => POWERS[powerOf(each)],
  cell: (each) => powerBadge(powerOf(each)),
  rank: powerOf,
  filter: true,
});
const linkColumn = (title, page, text) => ({ title, text, cell: (each) => link(page, text(each)) });
const countColumn = (title, count) => ({ title, text: (each) => `${count(each)}`, rank: count });

function grants(rows, without) {
  const columns = [
    linkColumn("Subject", "subject", (each) => each.subject),
    { title: "Access", text: (each) => each.access },
    linkColumn("Where", "namespace", (each) => each.place),
    powerColumn((each) => each.power),
    { title: "Via", text: (each) => each.via },
    { title: "Until", text: (each) => each.until },
    { title: "State", text: (each) => each.state, filter: true },
  ].filter((each) => each.title !== without);
  return listing({ name: "grant", items: rows.toSorted((a, b) => b.power - a.power), columns });
}

function summaries(groups, other) {
  const items = [...groups].map(([name, rows]) => {
    const spread = new Set(rows.map((each) => each[other])).size;
    return { name, rows, spread, power: strongest(rows) };
  });
  return items.sort((a, b) => b.power - a.power || b.spread - a.spread);
}

function findingsAbout(concerns) {
  const found = data.findings.filter(concerns);
  return found.length > 0 && [el("h2", null, plural(found.length, "finding")), cards(found.slice(0, PAGE_SIZE))];
}

function subjectsPage() {
  const columns = [
    linkColumn("Subject", "subject", (each) => each.name),
    { title: "Kind", text: (each) => each.name.split(" ")[0], filter: true },
    powerColumn((each) => each.power),
    countColumn("Grants", (each) => each.rows.length),
    countColumn("Places", (each) => each.spread),
  ];
  const items = summaries(subjects(), "place");
  return [el("h1", null, "Subjects"), listing({ name: "subject", items, columns })];
}

function subjectPage({ name }) {
  return [
    el("h1", null, name),
    el("p", { class: "lead" }, "What is bound to it by name. What it holds as a member of a group is on that group's page."),
    grants(subjects().get(name) ?? [], "Subject"),
    findingsAbout((each) => each.subjects.some((subject) => nameOf(subject) === name)),
  ];
}

function namespacesPage() {
  const columns = [
    linkColumn("Where", "namespace", (each) => each.name),
    powerColumn((each) => each.power),
    countColumn("Subjects", (each) => each.spread),
    countColumn("Grants", (each) => each.rows.length),
  ];
  const items = summaries(places(), "subject");
  return [el("h1", null, "Namespaces"), listing({ name: "place", items, columns })];
}

function namespacePage({ name = "" }) {
  const [, cluster = "", namespace] = /^(.*: )?(.*)$/s.exec(name);
  const isOne = ![EVERYWHERE, "AWS"].includes(namespace);
  const wide = isOne ? (places().get(cluster + EVERYWHERE) ?? []) : [];
  const isHere = (ref) => ref.namespace === namespace;
  const passes = (hop) => hop.can.split(/[ ,]/).includes(namespace);
  return [
    el("h1", null, name),
    isOne && el("p", { class: "lead" }, "Its own grants, and the cluster-wide ones that hold in it."),
    grants([...(places().get(name) ?? []), ...wide]),
    findingsAbout((each) => isHere(each.cause) || each.subjects.some(isHere) || each.path.some(passes)),
  ];
}

function matrix(items) {
  const rows = items.flatMap((each) => each.rows).filter(inForce);
  const byUse = [...Map.groupBy(rows, (each) => each.place)].sort((a, b) => b[1].length - a[1].length);
  const shown = byUse.slice(0, MATRIX_COLUMNS).map(([place]) => place);
  shown.sort((a, b) => (b === EVERYWHERE) - (a === EVERYWHERE) || collator.compare(a, b));
  const cell = (here = []) => {
    const names = new Set(here.map((each) => each.access.replace(/^\S+ | \(.*$/g, "")));
    return el("td", { class: here.length > 0 && `power-${strongest(here)}` }, [...names].join(", "));
  };
  const row = (item) => {
    const byPlace = Map.groupBy(item.rows.filter(inForce), (each) => each.place);
    const head = el("th", { scope: "row" }, link("subject", item.name));
    return el("tr", null, head, shown.map((place) => cell(byPlace.get(place))));
  };
  const headings = shown.map((place) => el("th", { scope: "col" }, link("namespace", place)));
  const head = el("thead", null, el("tr", null, el("th", { scope: "col" }, "Subject"), headings));
  const table = el("table", { class: "matrix" }, head, el("tbody", null, items.map(row)));
  const rest = byUse.length - shown.length;
  return el(
    "div",
    null,
    rest > 0 && el("p", { class: "lead" }, `${plural(rest, "more place")} do not fit. Search to narrow the rows.`),
    el("div", { class: "scroll", tabindex: "0" }, table),
  );
}

function matrixPage() {
  const holds = (item) => item.rows.filter(inForce).map((each) => `${each.access} (${each.place})`);
  const columns = [
    { title: "Subject", text: (each) => each.name },
    { title: "Kind", text: (each) => each.name.split(" ")[0], filter: true },
    powerColumn((each) => each.power),
    { title: "Holds", text: (each) => holds(each).join("; ") },
  ];
  return [
    el("h1", null, "Who holds what where"),
    el("p", { class: "legend" }, POWERS.map((_, power) => powerBadge(power))),
    listing({ name: "subject", items: summaries(subjects(), "place"), columns, draw: matrix }),
  ];
}

