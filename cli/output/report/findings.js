// The first screen, the list of findings, and each finding with its path.

const WORST_SHOWN = 5;
const isSubject = (text) => /^(User|Group|ServiceAccount) /.test(text);

function pathPicture(hops) {
  if (!hops.length) return null;
  const node = (text, isLast) => {
    const [, kind, name] = /^(User|Group|ServiceAccount|IAMRole|[A-Z]\w+(?= \S+\/)) (.*)$/.exec(text) ?? [];
    const label = isSubject(text) ? link("subject", text, name) : (name ?? text);
    const parts = [kind && el("small", null, kind), el("strong", null, label)];
    return el("li", { class: isLast ? "node end" : "node" }, parts);
  };
  const arrow = (hop) =>
    el(
      "li",
      { class: hop.conditions.length ? "hop conditional" : "hop" },
      el("span", { class: "can" }, hop.can),
      hop.through && el("small", null, hop.through),
      hop.conditions.map((each) => el("em", null, `if ${each}`)),
    );
  const steps = hops.map((hop, at) => [arrow(hop), node(hop.to, at === hops.length - 1)]);
  return el("ol", { class: "path", "aria-label": "Path" }, node(hops[0].from), steps);
}

function findingCard(finding, heading = "h3") {
  const accepted = finding.reason && `Accepted until ${finding.until}: ${finding.reason}`;
  const title = heading === "h1" ? finding.title : link("finding", finding.id, finding.title);
  return el(
    "article",
    { class: `finding ${finding.severity}` },
    el("div", { class: "title" }, badge(finding.severity), el(heading, null, title)),
    pathPicture(finding.path),
    finding.also.map((each) => el("p", { class: "also" }, `Also: ${each}`)),
    el("p", { class: "fix" }, el("strong", null, "Fix "), finding.fix),
    accepted && el("p", { class: "also" }, accepted),
    el("p", { class: "id" }, [finding.id, finding.cluster].filter(Boolean).join(" in ")),
  );
}

function cards(findings) {
  return el("div", { class: "cards" }, findings.map((each) => findingCard(each)));
}

function overviewPage() {
  const tile = (severity) => {
    const number = data.findings.filter((each) => each.severity === severity).length;
    const href = address("findings", { Severity: severity });
    const parts = [el("strong", null, number.toLocaleString("en")), el("span", null, severity)];
    return el("a", { class: `tile ${number ? severity : "none"}`, href }, parts);
  };
  const worst = data.findings.slice(0, WORST_SHOWN);
  const isWhole = !data.passedOver.length;
  const nothing = isWhole ? "No findings." : "No findings outside what was passed over.";
  return [
    el("h1", null, plural(data.findings.length, "finding")),
    el(
      "p",
      { class: "lead" },
      `${plural(subjects().size, "subject")} hold ${plural(data.held.length, "grant")}. `,
      data.accepted.length > 0 && `${plural(data.accepted.length, "more finding")} accepted. `,
      !isWhole && `${plural(data.passedOver.length, "thing")} could not be seen, as listed below.`,
    ),
    el("div", { class: "tiles" }, SEVERITIES.map(tile)),
    el("h2", null, "Mend these first"),
    worst.length ? cards(worst) : el("p", null, nothing),
    data.findings.length > WORST_SHOWN &&
      el("p", null, el("a", { href: "#findings" }, `All ${data.findings.length} findings`)),
    notes("Exceptions", data.remarks),
    notes("Passed over", data.passedOver.map((each) => `${each.what}: ${each.why}`)),
    notes("What no audit of this kind can see", data.limits),
  ];
}

function findingsPage() {
  const columns = [
    { title: "Severity", text: (each) => each.severity, filter: true },
    { title: "Rule", text: (each) => each.rule, filter: true },
    { title: "Status", text: (each) => (each.reason ? "accepted" : "open"), filter: true },
    { title: "Title", text: (each) => each.title },
    { title: "Cause", text: (each) => nameOf(each.cause) },
    { title: "Subjects", text: (each) => each.subjects.map(nameOf).join("; ") },
    { title: "Fix", text: (each) => each.fix },
    { title: "Id", text: (each) => each.id },
  ];
  const items = [...data.findings, ...data.accepted];
  return [el("h1", null, "Findings"), listing({ name: "finding", items, columns, draw: cards })];
}

function findingPage({ name }) {
  const finding = [...data.findings, ...data.accepted].find((each) => each.id === name);
  if (!finding) return [el("h1", null, "This report has no such finding")];
  const columns = [{ title: "Subject", text: nameOf, cell: (each) => link("subject", nameOf(each)) }];
  return [
    findingCard(finding, "h1"),
    el("h2", null, "Whom it concerns"),
    listing({ name: "subject", items: finding.subjects, columns }),
  ];
}

