// Shows the report that format_html.c puts in the page. Its strings only ever become text nodes.
const report = JSON.parse(document.getElementById("report").textContent);

// No list has more than this in the page at once, which keeps a large report quick.
const PAGE_SIZE = 50;
const MOST_GRAVEST = 5;
const LEVELS = {
  high: "wrong now",
  medium: "may be wrong",
  low: "nothing affected yet",
  unknown: "could not be judged",
};

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
const qualified = (object) => [object.namespace, object.name || "*"].filter(Boolean).join("/");
const inCluster = (object) => (object.cluster ? ` in ${object.cluster}` : "");
const title = (object) => `${object.kind} ${qualified(object)}${inCluster(object)}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const button = (className, onclick, ...children) =>
  element("button", { type: "button", className, onclick }, ...children);

// Returns a function that takes a list, and has `show` draw it a page at a time.
function pager(container, noun, show) {
  let items = [];
  let first = 0;
  const status = element("span", { role: "status" });
  const previous = button("", () => turnTo(first - PAGE_SIZE), "Previous");
  const next = button("", () => turnTo(first + PAGE_SIZE), "Next");

  function turnTo(position) {
    if (position < 0 || (position > 0 && position >= items.length)) return;
    first = position;
    const page = items.slice(first, first + PAGE_SIZE);
    const isWhole = page.length === items.length;
    const range = isWhole ? "" : `${number(first + 1)} to ${number(first + page.length)} of `;
    status.textContent = range + counted(items.length, noun);
    previous.hidden = next.hidden = isWhole;
    // A button that is really disabled would lose the keyboard's focus.
    previous.ariaDisabled = first === 0;
    next.ariaDisabled = first + PAGE_SIZE >= items.length;
    show(page);
  }

  container.append(status, previous, next);
  return (list) => {
    items = list;
    turnTo(0);
  };
}

function offer(select, values) {
  for (const value of values) select.append(element("option", { value }, value || "All"));
  select.parentElement.hidden = values.filter(Boolean).length < 2;
}

// Findings

const affected = (finding) =>
  sum(Object.values(finding.nodes ?? finding.pods ?? {}), (group) => group.count);
const rank = (finding) => Object.keys(LEVELS).indexOf(finding.level);
const findings = report.findings
  .map((finding) => ({
    ...finding,
    level: finding.result === "violation" ? finding.severity : "unknown",
  }))
  .sort((a, b) => rank(a) - rank(b) || affected(b) - affected(a));
const FINDING_FILTERS = ["level", "rule", "namespace", "cluster"];
let chosenObject = null;

function detail(finding) {
  const prefix = `${finding.kind} ${qualified(finding)}: `;
  return finding.message.startsWith(prefix)
    ? finding.message.slice(prefix.length)
    : finding.message;
}

function command(text) {
  const code = element("code", {}, text);
  const copy = button(
    "",
    async () => {
      try {
        await navigator.clipboard.writeText(text);
        copy.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(code);
        copy.textContent = "Selected";
      }
    },
    "Copy",
  );
  copy.ariaLive = "polite";
  return element("div", { className: "command" }, code, copy);
}

function findingCard(finding) {
  const line = (label, text) =>
    text && element("p", {}, element("span", { className: "quiet" }, `${label} `), text);
  return element(
    "li",
    {},
    element(
      "h3",
      {},
      element("span", { className: `mark ${finding.level}` }, finding.level),
      ` ${title(finding)}`,
    ),
    line(`[${finding.rule}]`, detail(finding)),
    line("File:", finding.file && [finding.file, finding.line].filter(Boolean).join(":")),
    line("Baseline:", finding.inBaseline && "known, so it fails no check"),
    line("Impact:", finding.impact),
    line("Plan:", finding.plan),
    line("Edit first:", finding.editFirst),
    finding.fix && command(finding.fix),
  );
}

const showFindings = pager(byId("finding-pages"), "finding", (page) =>
  byId("finding-list").replaceChildren(...page.map(findingCard)),
);

function filterFindings() {
  const words = byId("finding-search").value.toLowerCase().split(/\s+/);
  const wanted = FINDING_FILTERS.map((key) => [key, byId(`finding-${key}`).value]);
  const hasWords = (finding) => {
    const text = [title(finding), finding.rule, finding.message, finding.impact, finding.file]
      .join(" ")
      .toLowerCase();
    return words.every((word) => text.includes(word));
  };
  showFindings(
    findings.filter(
      (finding) =>
        wanted.every(([key, value]) => !value || finding[key] === value) &&
        (chosenObject ? title(finding) === chosenObject : hasWords(finding)),
    ),
  );
}

// Clears the filters, but for one object or one level.
function goToFindings({ object = null, level = "" }) {
  for (const key of FINDING_FILTERS) byId(`finding-${key}`).value = key === "level" ? level : "";
  chosenObject = object && title(object);
  byId("finding-search").value = chosenObject ?? "";
  filterFindings();
  byId("findings").focus();
  byId("findings").scrollIntoView();
}

function setUpFindings() {
  for (const key of FINDING_FILTERS) {
    const present = [...new Set(findings.map((finding) => finding[key]).filter(Boolean))].sort();
    offer(byId(`finding-${key}`), ["", ...(key === "level" ? Object.keys(LEVELS) : present)]);
    byId(`finding-${key}`).onchange = filterFindings;
  }
  byId("finding-search").oninput = () => {
    chosenObject = null;
    filterFindings();
  };
  byId("finding-reset").onclick = () => goToFindings({});
  filterFindings();
}

// The summary

// What flags have left out, so that a clean report is not taken for a clean cluster.
function scopeNote() {
  const { rules, namespace } = report.scope ?? {};
  const limits = [rules && `for ${rules.join(", ")}`, namespace && `in namespace ${namespace}`];
  return rules || namespace ? ` (checked only ${limits.filter(Boolean).join(" ")})` : "";
}

function headline(violations, errors) {
  const objects = (list) => new Set(list.map(title)).size;
  const high = violations.filter((finding) => finding.level === "high");
  const unjudged = errors.length + findings.length + (report.passedOver?.length ?? 0);
  const gap = unjudged > 0 ? ", but the report is not complete" : "";
  if (high.length > 0)
    return `Pods or rights are wrong now for ${counted(objects(high), "object")}`;
  if (violations.length > 0) return `Drift in ${counted(objects(violations), "object")}`;
  return `No drift found in ${counted(report.objects, "object")}${gap}`;
}

function setUpSummary() {
  const clusters = report.clusters ?? [];
  const errors = report.errors ?? [];
  const violations = findings.filter((finding) => finding.level !== "unknown");
  const where =
    clusters.length === 1
      ? `Cluster ${clusters[0].name}`
      : clusters.length > 1
        ? counted(clusters.length, "cluster")
        : "Files";
  document.title = `Holdfast report: ${where}`;
  byId("source").textContent =
    `${where} · ${report.time} · ${counted(report.objects, "object")} · version ${report.version}`;
  byId("headline").textContent = headline(violations, errors) + scopeNote();
  for (const [level, meaning] of Object.entries(LEVELS)) {
    const count = findings.filter((finding) => finding.level === level).length;
    byId("tiles").append(
      button(
        `tile ${count > 0 ? level : ""}`,
        () => goToFindings({ level }),
        element("strong", {}, number(count)),
        `${level}: ${meaning}`,
      ),
    );
  }
  for (const error of errors) {
    const place = error.cluster ?? [error.file, error.line].filter(Boolean).join(":");
    byId("errors").append(element("li", {}, place && `${place}: `, error.message));
  }
  const passedOver = report.passedOver ?? [];
  byId("passed-over").hidden = passedOver.length === 0;
  byId("passed-over-count").textContent = `Passed over: ${number(passedOver.length)}`;
  pager(byId("passed-over-pages"), "item", (page) =>
    byId("passed-over-list").replaceChildren(
      ...page.map((entry) => element("li", {}, `${entry.file}: ${entry.message}`)),
    ),
  )(passedOver);
  const gravest = new Map();
  for (const finding of violations) {
    if (gravest.size < MOST_GRAVEST && !gravest.has(title(finding)))
      gravest.set(title(finding), finding);
  }
  for (const [name, finding] of gravest) {
    byId("gravest").append(
      element(
        "li",
        {},
        button("link", () => goToFindings({ object: finding }), name),
        `: ${detail(finding)}`,
      ),
    );
  }
  for (const cluster of clusters.length > 1 ? clusters : []) {
    const outcome = cluster.error
      ? "could not be audited"
      : `${counted(cluster.violations, "violation")} in ${counted(cluster.objects, "object")}`;
    byId("clusters").append(element("li", {}, `${cluster.name} at ${cluster.time}: ${outcome}`));
  }
}

// The grid

const NODE_RULES = ["toleration", "placement"];

function poolHeading(pool) {
  const labels = Object.entries(pool.labels ?? {}).map(([key, value]) => {
    const word = key.split("/").pop();
    return value ? `${word}=${value}` : word;
  });
  const traits = [pool.virtual && "virtual", pool.os !== "linux" && pool.os, ...labels].filter(
    Boolean,
  );
  const plain = pool.taints?.length > 0 ? "tainted" : "untainted";
  const name = pool.mixed ? "all the others" : traits.join(", ") || plain;
  const examples = `${pool.names.join(", ")}${pool.count > pool.names.length ? ", …" : ""}`;
  return element(
    "th",
    { scope: "col", title: examples },
    element("b", {}, name),
    element("small", {}, counted(pool.count, "node")),
    ...(pool.taints ?? []).map((taint) => element("small", {}, taint.replace(/:(\w+)$/, " ($1)"))),
  );
}

function gridCell([running, missing, misplaced]) {
  const mark = (count, className, text) =>
    count > 0 && element("span", { className: `mark ${className}` }, text);
  return element(
    "td",
    {},
    mark(running, "running", `● ${number(running)}`),
    mark(missing, "missing", `▲ ${number(missing)} missing`),
    mark(misplaced, "misplaced", `✕ ${number(misplaced)} too many`),
  );
}

function gridRow(row) {
  const name =
    row.drift > 0
      ? button("link", () => goToFindings({ object: row }), qualified(row))
      : qualified(row);
  // Its cells may be out of sight, among many columns.
  const notes = [
    row.drift > 0 && `wrong on ${counted(row.drift, "node")}`,
    !row.isJudged && "not fully judged",
  ];
  const note = element("small", {}, notes.filter(Boolean).join(", "));
  const heading = element("th", { scope: "row" }, element("div", {}, name), note);
  return element(
    "tr",
    { className: row.isJudged ? "" : "unjudged" },
    heading,
    ...row.cells.map(gridCell),
  );
}

function gridRows({ grid, cluster }) {
  const allRan = NODE_RULES.every((rule) => report.scope?.rules?.includes(rule) ?? true);
  const unknown = new Set(
    findings
      .filter(({ level, rule }) => level === "unknown" && NODE_RULES.includes(rule))
      .map(title),
  );
  return grid.daemonSets
    .map((daemonSet) => {
      const cells = daemonSet.cells.split(" ").map((cell) => cell.split(",").map(Number));
      const drift = sum(cells, ([, missing, misplaced]) => missing + misplaced);
      const row = { ...daemonSet, kind: "DaemonSet", cluster, cells, drift };
      return { ...row, isJudged: allRan && !unknown.has(title(row)) };
    })
    .sort((a, b) => b.drift - a.drift);
}

function setUpGrid() {
  const overviews = report.overviews.filter((overview) => overview.grid);
  if (overviews.length === 0) {
    byId("grid").append(element("p", {}, "There is no grid: it needs DaemonSets and Nodes."));
    byId("grid").previousElementSibling.remove();
    return;
  }
  let pools = [];
  let rows = [];
  const show = pager(byId("grid-pages"), "DaemonSet", (page) => {
    const headings = element(
      "tr",
      {},
      element("th", { scope: "col" }, "DaemonSet"),
      ...pools.map(poolHeading),
    );
    byId("grid").replaceChildren(
      element(
        "table",
        {},
        element("thead", {}, headings),
        element("tbody", {}, ...page.map(gridRow)),
      ),
    );
    byId("grid").scrollTop = 0;
  });
  const filter = () => {
    const text = byId("grid-search").value.trim().toLowerCase();
    const needsDrift = byId("grid-drifted").checked;
    show(
      rows.filter(
        (row) => qualified(row).toLowerCase().includes(text) && (row.drift > 0 || !needsDrift),
      ),
    );
  };
  const chooseCluster = () => {
    const overview = overviews[byId("grid-cluster").selectedIndex];
    pools = overview.grid.pools;
    rows = gridRows(overview);
    filter();
  };
  offer(
    byId("grid-cluster"),
    overviews.map((overview) => overview.cluster ?? ""),
  );
  // Among several clusters, even a lone grid has to say whose it is.
  byId("grid-cluster").parentElement.hidden = !overviews[0].cluster;
  byId("grid-cluster").onchange = chooseCluster;
  byId("grid-search").oninput = byId("grid-drifted").onchange = filter;
  chooseCluster();
}

// Coverage and exceptions

function workloadItem(workload) {
  const links = workload.links.map((link) => {
    const container = link.container ? ` of container ${link.container}` : "";
    return element(
      "li",
      {},
      `${link.to}${container} follows ${link.from} (${link.basis}${link.exempt ? ", but exempt" : ""})`,
    );
  });
  const lack = `: nothing is compared${workload.unknown ? `, because ${workload.unknown}` : ""}`;
  return element("li", {}, title(workload), links.length > 0 ? element("ul", {}, ...links) : lack);
}

function ownerDetails(owner) {
  const compared = owner.workloads.filter((workload) =>
    workload.links.some((link) => !link.exempt),
  );
  const faults = [
    ...owner.unreadable.map((text) => `Cannot be read: ${text}`),
    ...owner.problems.map((text) => `Wrong: ${text}`),
  ];
  const notes = [...faults, ...owner.unlinked.map((field) => `Fits no workload: ${field}`)];
  const profile =
    owner.profiles.length > 0 ? `profile ${owner.profiles.join(" and ")}` : "no profile";
  const list = element("ul", {});
  const pages = element("div", { className: "pages" });
  const show = pager(pages, "workload", (page) => list.replaceChildren(...page.map(workloadItem)));
  return element(
    "details",
    { ontoggle: () => show(owner.workloads) },
    element(
      "summary",
      {},
      element("b", {}, owner.kind),
      ` of ${owner.group}${inCluster(owner)}: ${profile}, ${number(compared.length)} of ${counted(owner.workloads.length, "workload")} compared `,
      faults.length > 0 &&
        element("span", { className: "mark medium" }, counted(faults.length, "problem")),
    ),
    ...notes.map((note) => element("p", {}, note)),
    list,
    pages,
  );
}

function setUpCoverage() {
  const owners = report.overviews.flatMap(({ coverage, cluster }) =>
    coverage.owners.map((owner) => ({ ...owner, cluster })),
  );
  const unowned = sum(report.overviews, ({ coverage }) => coverage.unownedWorkloads);
  const notes = report.overviews
    .filter(({ coverage }) => coverage.note)
    .map(({ coverage, cluster }) => `${cluster ? `${cluster}: ` : ""}${coverage.note}`);
  byId("operator-totals").textContent = [
    `Workloads that no custom resource owns: ${number(unowned)}.`,
    ...notes,
  ].join(" ");
  pager(byId("operator-pages"), "owner kind", (page) =>
    byId("operator-list").replaceChildren(...page.map(ownerDetails)),
  )(owners);
}

function setUpExceptions() {
  const states = {
    inForce: "in force",
    expired: "run out",
    unmatched: "matches nothing",
    misplaced: "in the wrong place",
  };
  const item = ({ state, message }) =>
    element(
      "li",
      {},
      element("span", { className: state === "inForce" ? "mark" : "mark medium" }, states[state]),
      ` ${message}`,
    );
  pager(byId("exception-pages"), "exception", (page) =>
    byId("exception-list").replaceChildren(...page.map(item)),
  )(report.exceptions ?? []);
}

setUpSummary();
setUpGrid();
setUpFindings();
setUpCoverage();
setUpExceptions();
