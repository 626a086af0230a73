// What changed since a snapshot, who asked for access, and what was never used.

const CHANGES = {
  pathsOpened: "path opened",
  added: "gained",
  changed: "changed",
  removed: "lost",
  pathsClosed: "path closed",
};

const itemColumns = [
  linkColumn("Subject", "subject", (each) => nameOf(each.subject)),
  { title: "Access", text: (each) => nameOf(each.access) + (each.detail ? ` (${each.detail})` : "") },
  { title: "Where", text: (each) => each.namespace ?? (each.system === "aws" ? "AWS" : EVERYWHERE) },
  { title: "Via", text: (each) => each.via.map(nameOf).join(" > ") },
];

function changesPage() {
  const items = Object.entries(CHANGES).flatMap(([key, change]) =>
    data.since[key].map((each) => ({ ...each, change })),
  );
  const columns = [
    { title: "Change", text: (each) => each.change, filter: true },
    ...itemColumns,
    { title: "Until", text: (each) => each.until ?? "" },
  ];
  return [el("h1", null, `Changes since ${data.since.time}`), listing({ name: "change", items, columns })];
}

function requestsPage() {
  const columns = Object.keys(data.requests[0]).map((key) => ({
    title: key[0].toUpperCase() + key.slice(1).replace(/[A-Z]/g, (each) => ` ${each.toLowerCase()}`),
    text: (each) => each[key] ?? "",
    filter: key === "phase",
  }));
  return [el("h1", null, "Requests"), listing({ name: "request", items: data.requests, columns })];
}

function unusedPage() {
  const enough = (each) => (each.role ? `ClusterRole ${each.role}` : each.used.join(", ") || "nothing");
  const columns = [
    ...itemColumns,
    { title: "Use", text: (each) => (each.used.length ? "in part" : "never"), filter: true },
    { title: "Would do", text: (each) => enough(each) + (each.caveat ? ` (${each.caveat})` : "") },
  ];
  return [
    el("h1", null, "Unused access"),
    el("p", { class: "lead" }, data.usage.summary),
    listing({ name: "grant", items: data.usage.items, columns }),
  ];
}

