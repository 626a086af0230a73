// The report's data, and elements. Text only ever enters the page as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const SEVERITIES = ["critical", "high", "medium", "low", "info"];
const POWERS = ["reads", "writes", "unknown", "leads to tokens", "administers"];

function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

function address(page, query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#${page}${text && "?"}${text}`;
}

function link(page, name, text = name) {
  return el("a", { href: address(page, { name }) }, text);
}

function plural(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function nameOf(ref) {
  const legible = (name) => (/^[\s"]|\s$|\s\s/.test(name) ? JSON.stringify(name) : name);
  return `${ref.kind} ${ref.namespace ? `${ref.namespace}/` : ""}${legible(ref.name ?? "")}`.trim();
}

function badge(kind, text = kind) {
  return el("span", { class: `badge ${kind}` }, text);
}

function notes(title, lines) {
  if (!lines.length) return null;
  const items = lines.map((line) => el("li", null, line));
  return el("section", { class: "notes" }, el("h2", null, title), el("ul", null, items));
}

