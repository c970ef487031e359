// Shows the report that format_html.c puts in the page. Its strings only ever become text nodes.
const report = JSON.parse(document.getElementById("report").textContent);

// No list has more than this in the page at once, which keeps a large report quick.
const PAGE_SIZE = 50;
const MOST_GRAVEST = 5;
const LEVELS = {
  high: "wrong now",
  medium: "may be wrong",
  low: "nothing affected yet",
  unknown: "counted as medium",
};
// By the letters of grid.c, in the order in which a cell shows them.
const STATES = {
  r: { sign: "●", look: "running", words: "", meaning: "selected and tolerated" },
  m: { sign: "▲", look: "missing", words: "missing", meaning: "a finding wants it there" },
  x: { sign: "✕", look: "misplaced", words: "too many", meaning: "a finding wants it gone" },
  p: { sign: "△", look: "", words: "may be missing", meaning: "a milder finding names the node" },
  u: {
    sign: "✕",
    look: "misplaced",
    words: "cannot run",
    meaning: "the node is unfit for its pod",
  },
  t: { sign: "○", look: "", words: "kept off", meaning: "by a taint, and no finding objects" },
  e: { sign: "◇", look: "", words: "missing, exempt", meaning: "an exception allows that" },
  s: { sign: "◇", look: "", words: "too many, exempt", meaning: "an exception allows that" },
};
const WRONG_STATES = "mx";
const FOUND_STATES = "mxpu";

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

const mark = (look, text) => element("span", { className: `mark ${look}` }, text);

// Returns a function that takes a list, and has `show` draw it a page at a time; on paper, whole.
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

  addEventListener("beforeprint", () => show(items));
  addEventListener("afterprint", () => turnTo(first));
  container.append(status, previous, next);
  return (list) => {
    items = list;
    turnTo(0);
  };
}

// The same for the elements NAME-list and NAME-pages, with one item drawn at a time.
const listPager = (name, noun, draw) =>
  pager(byId(`${name}-pages`), noun, (page) =>
    byId(`${name}-list`).replaceChildren(...page.map(draw)),
  );

function offer(select, values) {
  for (const value of values) select.append(element("option", { value }, value || "All"));
  select.parentElement.hidden = values.filter(Boolean).length < 2;
}

// Where each DaemonSet stands with each node

// Calls visit(state, first, end) for each run of nodes, by their places in the grid's `nodes`.
function eachRun(row, visit) {
  let first = 0;
  for (const [, length, state] of row.states.matchAll(/(\d+)(\D)/g)) {
    visit(state, first, first + Number(length));
    first += Number(length);
  }
}

// Returns a function that says how many of the nodes from `first` to `end` are accepted.
function counter(nodes, accepts) {
  const before = [0];
  for (const name of nodes) before.push(before.at(-1) + (accepts(name) ? 1 : 0));
  return (first, end) => (first < end ? before[end] - before[first] : 0);
}

function countIn(row, states, count = (first, end) => end - first) {
  let total = 0;
  eachRun(row, (state, first, end) => {
    if (states.includes(state)) total += count(first, end);
  });
  return total;
}

const grids = report.overviews
  .filter((overview) => overview.grid)
  .map(({ grid, cluster }) => {
    const nodes = [];
    const pools = grid.pools.map((pool) => {
      const first = nodes.length;
      for (const name of pool.names) nodes.push(name);
      return { ...pool, first, end: nodes.length };
    });
    const rows = grid.daemonSets
      .map((row) => ({ ...row, kind: "DaemonSet", cluster, nodes }))
      .map((row) => ({ ...row, wrong: countIn(row, WRONG_STATES) }))
      .sort((a, b) => b.wrong - a.wrong);
    return { cluster, nodes, pools, rows };
  });
const rowOf = new Map(grids.flatMap(({ rows }) => rows.map((row) => [title(row), row])));

// Findings

const groupsOf = (finding) => Object.values(finding.nodes ?? finding.pods ?? {});
const affected = (finding) => sum(groupsOf(finding), (group) => group.count);
// As in the JSON, an unknown has a severity too.
const levelsOf = (finding) =>
  finding.result === "violation" ? [finding.severity] : ["unknown", finding.severity];
const rank = (finding) => Object.keys(LEVELS).indexOf(finding.level);
const findings = report.findings
  .map((finding) => ({ ...finding, level: levelsOf(finding)[0] }))
  .sort((a, b) => rank(a) - rank(b) || affected(b) - affected(a));
// By object, and in each the gravest first.
const cards = new Map();
for (const finding of findings) {
  if (!cards.has(title(finding))) cards.set(title(finding), []);
  cards.get(title(finding)).push(finding);
}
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

const line = (label, text) =>
  text && element("p", {}, element("span", { className: "quiet" }, `${label} `), text);

const findingPart = (finding, isAlone) =>
  element(
    "div",
    { className: "finding" },
    element(
      "p",
      {},
      !isAlone && mark(finding.level, finding.level),
      element("span", { className: "quiet" }, ` [${finding.rule}] `),
      detail(finding),
    ),
    line("File:", finding.file && [finding.file, finding.line].filter(Boolean).join(":")),
    line("Baseline:", finding.inBaseline && "known, so it fails no check"),
    line("Impact:", finding.impact),
    line("Plan:", finding.plan),
  );

function fixPart(card) {
  const { fix, fixEffect, editFirst } = card.find((finding) => finding.fix) ?? {};
  const mended = card.filter((finding) => finding.mended);
  const rules = [...new Set(mended.map((finding) => finding.rule))].join(", ");
  const reach = card.length > 1 && `It mends ${mended.length} of these ${card.length} (${rules}).`;
  return (
    fix &&
    element(
      "div",
      { className: "finding fix" },
      line("Edit first:", editFirst),
      line("Fix:", [reach, fixEffect].filter(Boolean).join(" ")),
      command(fix),
    )
  );
}

const objectCard = (card) =>
  element(
    "li",
    {},
    element("h3", {}, mark(card[0].level, card[0].level), ` ${title(card[0])}`),
    ...card.map((finding) => findingPart(finding, card.length === 1)),
    fixPart(card),
  );

const showCards = listPager("finding", "object", objectCard);

// A finding names only its first nodes, and the grid knows the rest.
function wordTest(word) {
  const has = (text) => text?.toLowerCase().includes(word);
  const counters = new Map(grids.map(({ nodes }) => [nodes, counter(nodes, has)]));
  const isIn = (finding) =>
    [title(finding), finding.rule, finding.message, finding.impact, finding.file].some(has) ||
    groupsOf(finding).some((group) => group.names?.some(has));
  return (card) => {
    const row = rowOf.get(title(card[0]));
    return card.some(isIn) || (row && countIn(row, FOUND_STATES, counters.get(row.nodes)) > 0);
  };
}

// A card is shown whole or not at all, since its fix is for all of it.
function filterFindings() {
  const words = byId("finding-search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const tests = chosenObject ? [(card) => title(card[0]) === chosenObject] : words.map(wordTest);
  const wanted = FINDING_FILTERS.map((key) => [key, byId(`finding-${key}`).value]);
  const isWanted = (finding) =>
    wanted.every(
      ([key, value]) =>
        !value || (key === "level" ? levelsOf(finding).includes(value) : finding[key] === value),
    );
  showCards(
    [...cards.values()].filter((card) => card.some(isWanted) && tests.every((test) => test(card))),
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

// Why the lack of a finding may not mean health.
function gaps() {
  const unknowns = findings.filter((finding) => finding.level === "unknown").length;
  const { errors, passedOver, ignoredRules, exemptObjects } = report;
  return [
    errors && counted(errors.length, "error"),
    ignoredRules && `mode ignore for ${ignoredRules.join(", ")}`,
    exemptObjects > 0 && `${counted(exemptObjects, "object")} exempt from a rule`,
    unknowns > 0 && `${number(unknowns)} unknown`,
    passedOver && `${number(passedOver.length)} passed over`,
  ]
    .filter(Boolean)
    .join("; ");
}

function headline(drifted) {
  const high = drifted.filter(([gravest]) => gravest.level === "high").length;
  if (high > 0) return `Pods or rights are wrong now for ${counted(high, "object")}`;
  if (drifted.length > 0) return `Drift in ${counted(drifted.length, "object")}`;
  if (report.objects === 0)
    return `Nothing was checked${gaps() && ", and the report is not complete"}`;
  if (gaps()) return "No violation in what was checked, but the report is not complete";
  return `No drift found in ${counted(report.objects, "object")}`;
}

function setUpGravest(drifted) {
  for (const [finding] of drifted.slice(0, MOST_GRAVEST)) {
    const link = button("link", () => goToFindings({ object: finding }), title(finding));
    byId("gravest").append(
      element("li", {}, mark(finding.level, finding.level), " ", link, `: ${detail(finding)}`),
    );
  }
  const rest = drifted.length - MOST_GRAVEST;
  if (rest > 0) {
    byId("gravest-rest").append(
      button("link", () => goToFindings({}), `and ${counted(rest, "more object")} with drift`),
    );
  }
}

function setUpSummary() {
  const clusters = report.clusters ?? [];
  const errors = report.errors ?? [];
  const drifted = [...cards.values()].filter(([gravest]) => gravest.level !== "unknown");
  const where =
    clusters.length === 1
      ? `Cluster ${clusters[0].name}`
      : clusters.length > 1
        ? counted(clusters.length, "cluster")
        : "Files";
  document.title = `Holdfast report: ${where}`;
  byId("source").textContent =
    `${where} · ${report.time} · ${counted(report.objects, "object")} · version ${report.version}`;
  byId("headline").textContent = headline(drifted) + scopeNote();
  byId("gaps").textContent = gaps() && `Not judged: ${gaps()}.`;
  for (const [level, meaning] of Object.entries(LEVELS)) {
    const count = findings.filter((finding) => levelsOf(finding).includes(level)).length;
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
  const note = ({ file, message }) => element("li", {}, file && `${file}: `, message);
  listPager("passed-over", "item", note)(passedOver);
  setUpGravest(drifted);
  for (const cluster of clusters.filter(({ installed }) => installed || clusters.length > 1)) {
    const outcome = cluster.error
      ? cluster.objects > 0
        ? "was audited only in part"
        : "could not be audited"
      : `${counted(cluster.violations, "violation")} in ${counted(cluster.objects, "object")}`;
    const text = `${cluster.name} at ${cluster.time}: ${outcome}`;
    byId("clusters").append(
      element("li", {}, [text, cluster.installed].filter(Boolean).join(". ")),
    );
  }
}

// The grid

function poolName(pool) {
  const labels = Object.entries(pool.labels ?? {}).map(([key, value]) =>
    value ? `${key}=${value}` : key,
  );
  const traits = [pool.virtual && "virtual", pool.os !== "linux" && pool.os, ...labels];
  const plain = pool.taints?.length > 0 ? "tainted" : "untainted";
  return pool.mixed ? "all the others" : traits.filter(Boolean).join(", ") || plain;
}

// A line may end only after a separator, and so not at a hyphen.
const unbroken = (text) =>
  text.split(/(?<=[/=: ])/).map((part) => element("span", { className: "word" }, part));

function poolHeading(pool) {
  const names = element("div", { className: "names" });
  const ontoggle = () => {
    names.textContent = pool.names.join("\n");
  };
  return element(
    "th",
    { scope: "col" },
    element("b", {}, ...unbroken(poolName(pool))),
    ...(pool.taints ?? []).map((taint) => element("small", {}, ...unbroken(taint))),
    element(
      "details",
      { ontoggle },
      element("summary", {}, counted(pool.names.length, "node")),
      names,
    ),
  );
}

function gridCell(pool, counts) {
  const marks = Object.entries(STATES)
    .filter(([state]) => counts[state] > 0)
    .map(([state, { sign, look, words }]) =>
      mark(look, `${sign} ${number(counts[state])} ${words}`.trim()),
    );
  const cell = element("td", {}, ...marks);
  // For the layout with no columns.
  cell.dataset.pool = [poolName(pool), ...(pool.taints ?? [])].join("\n");
  return cell;
}

function gridRow(row, pools, count) {
  const counts = pools.map(() => ({}));
  eachRun(row, (state, first, end) => {
    for (const [i, pool] of pools.entries()) {
      const shared = count(Math.max(first, pool.first), Math.min(end, pool.end));
      counts[i][state] = (counts[i][state] ?? 0) + shared;
    }
  });
  const card = cards.get(title(row));
  const name = card
    ? button("link", () => goToFindings({ object: row }), qualified(row))
    : qualified(row);
  // Its cells may be out of sight, among many columns.
  const notes = [
    row.wrong > 0 && `wrong on ${counted(row.wrong, "node")}`,
    row.wrong === 0 && card && card[0].level !== "unknown" && `a ${card[0].level} finding`,
    countIn(row, "rxsu") === 0 && "on no node",
    row.exempt && `exempt from ${row.exempt.join(" and ")}`,
    row.unsure && "not fully judged",
  ];
  const note = element("small", {}, notes.filter(Boolean).join(", "));
  return element(
    "tr",
    { className: row.unsure || row.exempt ? "unjudged" : "" },
    element("th", { scope: "row" }, element("div", {}, name), note),
    ...pools.map((pool, i) => gridCell(pool, counts[i])),
  );
}

function setUpGrid() {
  if (grids.length === 0) {
    byId("grid").append(element("p", {}, "There is no grid: it needs DaemonSets and Nodes."));
    byId("grid").previousElementSibling.remove();
    return;
  }
  const present = new Set();
  for (const row of rowOf.values()) eachRun(row, (state) => present.add(state));
  for (const [state, { sign, look, words, meaning }] of Object.entries(STATES)) {
    if (present.has(state))
      byId("legend").append(
        element("li", {}, mark(look, `${sign} ${words}`.trim()), ` ${meaning}`),
      );
  }
  let pools = [];
  let count;
  const show = pager(byId("grid-pages"), "DaemonSet", (page) => {
    const corner = element("th", { scope: "col" }, pools.length > 0 ? "DaemonSet" : "No such node");
    byId("grid").replaceChildren(
      element(
        "table",
        {},
        element("thead", {}, element("tr", {}, corner, ...pools.map(poolHeading))),
        element("tbody", {}, ...page.map((row) => gridRow(row, pools, count))),
      ),
    );
    byId("grid").scrollTop = 0;
  });
  const filter = () => {
    const grid = grids[byId("grid-cluster").selectedIndex];
    const [text, node] = ["grid-search", "grid-node"].map((id) =>
      byId(id).value.trim().toLowerCase(),
    );
    const isExact = grid.nodes.includes(node);
    const accepts = (name) => (isExact ? name === node : name.toLowerCase().includes(node));
    const needsDrift = byId("grid-drifted").checked;
    const hasDrift = (row) => cards.get(title(row))?.some(({ level }) => level !== "unknown");
    count = counter(grid.nodes, accepts);
    pools = grid.pools
      .map((pool) => ({ ...pool, names: pool.names.filter(accepts) }))
      .filter((pool) => pool.names.length > 0);
    show(
      grid.rows.filter(
        (row) => qualified(row).toLowerCase().includes(text) && (!needsDrift || hasDrift(row)),
      ),
    );
  };
  offer(
    byId("grid-cluster"),
    grids.map((grid) => grid.cluster ?? ""),
  );
  // Among several clusters, even a lone grid has to say whose it is.
  byId("grid-cluster").parentElement.hidden = !grids[0].cluster;
  byId("grid-cluster").onchange = byId("grid-drifted").onchange = filter;
  byId("grid-search").oninput = byId("grid-node").oninput = filter;
  filter();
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
  const lack = `: no pod field is compared${workload.unknown ? `, because ${workload.unknown}` : ""}`;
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
  const children = Object.entries(owner.children).map(([kind, count]) => `${count} ${kind}`);
  const fieldCount = owner.compared.length + owner.notCompared.length;
  const notes = [
    ...faults,
    children.length > 0 && `Children: ${children.join(", ")}`,
    owner.compared.length > 0 && `Compared: ${owner.compared.join(", ")}`,
    owner.notCompared.length > 0 && `Not compared: ${owner.notCompared.join(", ")}`,
    ...owner.unlinked.map((field) => `Fits no workload: ${field}`),
  ].filter(Boolean);
  const shares = [
    owner.workloads.length > 0 &&
      `${number(compared.length)} of ${counted(owner.workloads.length, "workload")} compared`,
    fieldCount > 0 &&
      `${number(owner.compared.length)} of ${counted(fieldCount, "field")} compared`,
  ].filter(Boolean);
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
      ` of ${owner.group}${inCluster(owner)}: ${[profile, ...shares].join(", ")} `,
      faults.length > 0 && mark("medium", counted(faults.length, "problem")),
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
  listPager("operator", "owner kind", ownerDetails)(owners);
}

function setUpExceptions() {
  const states = {
    inForce: "in force",
    expired: "run out",
    unmatched: "matches nothing",
    misplaced: "in the wrong place",
  };
  const item = ({ state, message, effect }) =>
    element(
      "li",
      {},
      mark(state === "inForce" ? "" : "medium", states[state]),
      ` ${message}`,
      line("Effect:", effect),
    );
  listPager("exception", "exception", item)(report.exceptions ?? []);
}

setUpSummary();
setUpGrid();
setUpFindings();
setUpCoverage();
setUpExceptions();
