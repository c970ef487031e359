"""`-o html`, opened from a file in a real browser."""

import json
import random
import re
from datetime import UTC, datetime, timedelta

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from harness import ROOT, browser, commands, objects, programs
from harness.api import ref
from harness.wait import wait_for

CONTROL = "node-role.kubernetes.io/control-plane"
EXAMPLE = ROOT / "examples/cluster.yaml"
EVERY_TAINT = ROOT / "examples/every-taint.yaml"
MARKUP = "</script><!--<script><img src=x onerror=\"document.title='run'\">&amp;"
# For the text of each element that has some: its contrast with the nearest background.
CONTRASTS = """
const light = (color) => color.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
  .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
  .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0.05);
const behind = (element) => {
  const color = getComputedStyle(element).backgroundColor;
  return color === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : color;
};
return [light(behind(document.body)), [...document.querySelectorAll("header *, main *")]
  .filter((element) => [...element.childNodes].some((child) => child.data?.trim()))
  .map((element) => light(getComputedStyle(element).color) / light(behind(element)))
  .map((ratio) => Math.max(ratio, 1 / ratio))];
"""


@pytest.fixture(scope="module")
def chromium(need, tmp_path_factory):
    need(*browser.PROGRAMS)
    with browser.running(tmp_path_factory.mktemp("profile")) as started:
        yield started


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return self.driver.execute_script(script, selector)

    def grid(self):
        """By DaemonSet, and then by the first line of a column's heading: the cells with text."""
        names = self.texts("#grid thead b")
        cells = iter(self.texts("#grid td"))
        rows = {
            row: {name: next(cells) for name in names} for row in self.texts("#grid tbody th div")
        }
        return {row: {k: v for k, v in by_pool.items() if v} for row, by_pool in rows.items()}

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, text):
        for _ in range(40):
            self.press(Keys.TAB)
            focused = self.driver.switch_to.active_element
            if focused.accessible_name.strip() == text:
                assert focused.value_of_css_property("outline-style") != "none"
                return
        raise AssertionError(f"the Tab key does not reach {text}")


@pytest.fixture
def show(binary, chromium, tmp_path):
    """show(*arguments) runs Holdfast, and opens its report. The browser must log no complaint."""

    def open_report(*arguments, stdin=()):
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": stdin})
        asked = ("--config", EVERY_TAINT) if arguments[0] == "check" else ()
        asked = () if "--config" in arguments else asked
        done = programs.run(binary, *arguments, *asked, "-o", "html", stdin=text, check=False)
        (tmp_path / "report.html").write_text(done.stdout)
        chromium.get((tmp_path / "report.html").as_uri())
        return Page(chromium)

    yield open_report
    assert chromium.get_log("browser") == []
    assert chromium.execute_script("return performance.getEntriesByType('resource')") == []


def test_it_opens_on_what_is_wrong_now(show):
    page = show("check", EXAMPLE)
    assert page.texts("#headline") == ["Pods or rights are wrong now for 2 objects"]
    # The first affects seven nodes, and the second three.
    assert page.texts("#gravest button") == [
        "DaemonSet security/scanner",
        "DaemonSet logging/log-shipper",
    ]


def test_the_grid_shows_where_agents_run_are_missing_and_do_not_belong(show):
    everywhere = {"pool=web": "● 4", "pool=batch": "● 3", "pool=gpu": "● 2", CONTROL: "● 1"}
    missing = {"pool=gpu": "▲ 2 missing", CONTROL: "▲ 1 missing"}
    page = show("check", EXAMPLE)
    assert page.grid() == {
        "security/scanner": {"pool=web": "▲ 4 missing", "pool=batch": "✕ 3 too many"},
        "logging/log-shipper": everywhere | missing,
        "monitoring/node-exporter": everywhere,
        "gpu/gpu-driver": {"pool=gpu": "● 2"},
    }
    assert "windows" in page.texts("#grid thead b")
    page.find("#grid-drifted").click()
    assert list(page.grid()) == ["security/scanner", "logging/log-shipper"]


def test_it_shows_what_is_compared_for_each_operator(show):
    page = show("check", EXAMPLE)
    page.find("#operators summary").click()
    assert "no profile, 1 of 1 workload compared" in page.find("#operators summary").text
    link = "nodeSelector follows /spec/nodeSelector (inferred)"
    wait_for("the link", lambda: link in page.find("#operators").text)


def test_the_keyboard_leads_from_the_grid_to_findings_and_filters_them(show):
    page = show("check", EXAMPLE)
    page.tab_to("logging/log-shipper")
    page.press(Keys.ENTER)
    assert page.texts("#finding-list h3") == ["high DaemonSet logging/log-shipper"]
    page.tab_to("Show all")
    page.press(Keys.SPACE)
    assert len(page.texts("#finding-list h3")) == 2
    page.tab_to("Rule")
    page.press("p")
    assert page.texts("#finding-list h3") == ["high DaemonSet security/scanner"]
    page.tab_to("Show all")
    page.press(Keys.ENTER)
    page.tab_to("Search")
    page.press("GPU-2 shipper")
    assert page.texts("#finding-list h3") == ["high DaemonSet logging/log-shipper"]


def test_it_can_be_read_in_light_and_dark(show, chromium):
    page = show("check", EXAMPLE)
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        background, contrasts = page.driver.execute_script(CONTRASTS)
        assert (background < 0.2) == (scheme == "dark")
        assert len(contrasts) > 50 and min(contrasts) >= 4.5


def test_it_says_what_was_passed_over_and_what_the_baseline_has(binary, show, tmp_path):
    (tmp_path / "old").write_text(json.dumps(commands.report(binary, "check", EXAMPLE).document))
    release = ref("helm.toolkit.fluxcd.io/v2", "HelmRelease", "agent", "scan")
    page = show("check", EXAMPLE, "-", "--baseline", tmp_path / "old", stdin=[release])
    assert page.texts("#passed-over summary") == ["Passed over: 1"]
    page.find("#passed-over summary").click()
    assert "HelmRelease scan/agent" in page.find("#passed-over li").text
    assert page.find("#finding-list").text.count("fails no check") == 2


def test_names_and_messages_stay_text(show):
    owner = ref("example.com/v1", MARKUP, MARKUP, MARKUP) | {
        "spec": {"nodeSelector": {"a": MARKUP}}
    }
    owner["metadata"]["uid"] = "1"
    daemonset = objects.owned_by(owner, objects.daemonset(MARKUP, MARKUP, nodeSelector={"a": "b"}))
    daemonset["metadata"]["annotations"] = {"holdfast.dev/ignore": MARKUP}
    taints = [{"key": MARKUP, "effect": "NoSchedule"}]
    page = show("check", "-", stdin=[owner, daemonset, objects.node(MARKUP, {"a": MARKUP}, taints)])
    for section in ("#gravest", "#grid thead", "#grid tbody", "#findings", "#operators"):
        assert MARKUP in page.texts(section)[0]
    assert MARKUP in page.texts("#exceptions")[0]
    assert page.texts("img") == [] and page.driver.title == "Holdfast report: Files"


def test_what_was_not_checked_does_not_look_clean(show):
    page = show("check", EXAMPLE, "--rule=rbac,rollout")
    assert page.find("#headline").text.endswith("(checked only for rbac, rollout)")
    assert page.texts("#grid tbody small") == ["not fully judged"] * 4

    owner = ref("example.com/v1", "Agent", "absent", "a")
    owner["metadata"]["uid"] = "1"
    daemonset = objects.daemonset("agent", "a", tolerations=[objects.CATCH_ALL])
    page = show("check", "-", stdin=[objects.owned_by(owner, daemonset), objects.node("n", {})])
    assert "not complete" in page.find("#headline").text
    assert page.texts("#grid tbody small") == ["not fully judged"]


def test_an_empty_or_broken_input_says_so(show, tmp_path):
    page = show("check", "-", tmp_path / "absent.yaml")
    assert "not complete" in page.find("#headline").text
    assert "absent.yaml" in page.find("#errors").text
    assert "needs DaemonSets and Nodes" in page.find("#grid").text


def test_5000_daemonsets_on_5000_nodes_that_all_differ(show):
    choose = random.Random(1).randrange
    nodes = [
        objects.node(
            f"node-{i}",
            {"host": f"h{i}", "zone": f"z{i % 3}"},
            [{"key": f"team-{i % 100}", "effect": "NoSchedule"}] if i % 2 else [],
        )
        for i in range(5000)
    ]
    selectors = [{"zone": "z0"}, *({"host": f"h{choose(5000)}"} for _ in range(4999))]
    daemonsets = [
        objects.daemonset(f"agent-{i}", "agents", nodeSelector=selector)
        for i, selector in enumerate(selectors)
    ]
    page = show("check", "-", stdin=nodes + daemonsets)
    assert len(page.texts("*")) < 6000
    assert len(page.texts("#grid thead b")) == 40
    sizes = re.findall(r"([\d,]+) nodes?$", page.texts("#grid thead")[0], re.M)
    assert sum(int(size.replace(",", "")) for size in sizes) == 5000
    # The first has the most drift: it lacks the tainted half of its zone.
    first = " ".join(page.texts("#grid tbody tr:first-child td"))
    assert sum(map(int, re.findall(r"▲ (\d+)", first))) == len(range(3, 5000, 6))
    assert sum(map(int, re.findall(r"● (\d+)", first))) == len(range(0, 5000, 6))
    assert page.texts("#grid tbody small")[0] == "wrong on 833 nodes"
    page.find("#finding-pages button:last-child").click()
    assert page.texts("#finding-pages span") == ["51 to 100 of 5,000 objects"]
    # The last of those 833, which no finding lists.
    page.find("#finding-search").send_keys("node-4995")
    assert "high DaemonSet agents/agent-0" in page.texts("#finding-list h3")
    page.find("#grid-search").send_keys("agent-4999")
    assert page.texts("#grid tbody th div") == ["agents/agent-4999"]


def owned(name, wanted, **pod_spec):
    """An owner with that nodeSelector, and its DaemonSet."""
    owner = ref("example.com/v1", "Agent", name, name) | {"spec": {"nodeSelector": wanted}}
    owner["metadata"]["uid"] = name
    return [owner, objects.owned_by(owner, objects.daemonset(name, name, **pod_spec))]


def annotated(obj, **annotations):
    obj["metadata"]["annotations"] = {f"holdfast.dev/{k}": v for k, v in annotations.items()}
    return obj


def generated_cluster(seed):
    choose = random.Random(seed).choice
    taints = [[], [], *([{"key": "k", "effect": e}] for e in ("NoSchedule", "NoExecute"))]
    items = [
        objects.node(
            f"n{i}",
            {"pool": choose("abc"), "kubernetes.io/os": choose(["linux"] * 4 + ["windows"])},
            choose(taints),
        )
        for i in range(24)
    ]
    # No node is in pool z, so there is no fix for an owner that asks for it.
    selectors = [{"pool": pool} for pool in "abcz"] + [{"kubernetes.io/os": "parked"}]
    for i in range(40):
        spec = {
            "nodeSelector": choose([{}, *selectors]),
            "tolerations": choose([[], [objects.CATCH_ALL], [{"key": "k", "operator": "Exists"}]]),
        }
        family = owned(f"d{i}", choose(selectors), **spec)
        items += family if i % 3 else [objects.daemonset(f"d{i}", f"d{i}", **spec)]
    return items


# For each node, by DaemonSet: the text of its cell, with the grid narrowed to that node.
CELLS_BY_NODE = """
const input = document.getElementById("grid-node");
return Object.fromEntries(arguments[0].map((node) => {
  input.value = node;
  input.dispatchEvent(new Event("input"));
  return [node, Object.fromEntries([...document.querySelectorAll("#grid tbody tr")]
    .map((row) => [row.querySelector("div").innerText, row.querySelector("td").innerText]))];
}));
"""


@pytest.mark.parametrize("config", [EVERY_TAINT, "/dev/null"], ids=["every taint", "defaults"])
def test_every_node_in_an_impact_has_a_cell_that_agrees(binary, show, config):
    seen = set()
    for seed in range(3):
        items = generated_cluster(seed)
        check = ("check", "-", "--config", config)
        found = commands.report(binary, *check, stdin=json.dumps(items)).findings
        nodes = [item["metadata"]["name"] for item in items if item["kind"] == "Node"]
        page = show(*check, stdin=items)
        cells = page.driver.execute_script(CELLS_BY_NODE, nodes)
        for finding in found:
            row = f"{finding['namespace']}/{finding['name']}"
            for group, affected in finding.get("nodes", {}).items():
                agreeing = {"✕ 1 too many"} if group == "surplus" else {"▲ 1 missing"}
                if group == "lacking" and finding["severity"] != "high":
                    agreeing.add("△ 1 may be missing")
                assert {cells[node][row] for node in affected["names"]} <= agreeing, finding
                seen.add((group, "could run on no node" in finding["message"]))
        drifted = {f"{f['namespace']}/{f['name']}" for f in found}
        for node in items[: len(nodes)]:
            for row, cell in cells[node["metadata"]["name"]].items():
                assert row in drifted or not re.search("missing|too many", cell)
                assert cell != "● 1" or node["metadata"]["labels"]["kubernetes.io/os"] == "linux"
        severities = [finding["severity"] for finding in found]
        counts = [str(severities.count(level)) for level in ("high", "medium", "low")]
        assert page.texts(".tile strong")[:3] == counts
        assert page.texts("#gravest .mark") == ["high"] * 5
        assert re.fullmatch(r"and \d+ more objects with drift", page.find("#gravest-rest").text)
    assert seen >= {("lacking", False), ("surplus", False), ("surplus", True)}


def test_what_is_exempt_is_told_from_what_is_not_meant_to_be_there(show, tmp_path):
    nodes = [objects.node(pool, {"pool": pool}) for pool in "abc"]
    owner, moved = owned("moved", {"pool": "a"}, nodeSelector={"pool": "b"})
    soon = (datetime.now(UTC) + timedelta(minutes=20)).strftime("%FT%TZ")
    others = [
        annotated(objects.daemonset(name, "x", tolerations=[objects.CATCH_ALL]), **annotations)
        for name, annotations in {
            "typo": {"ignore": "tolerations"},
            "open": {"unlock": f"{soon} an incident"},
            "shut": {"unlock": "2020-01-01T00:00:00Z an incident"},
        }.items()
    ]
    override = {"match": {"names": ["moved"]}, "rules": {"toleration": {"mode": "ignore"}}}
    (tmp_path / "config").write_text(json.dumps({"overrides": [override]}))
    items = [*nodes, owner, annotated(moved, ignore="placement"), *others]
    page = show("check", "-", "--config", tmp_path / "config", stdin=items)
    cells = {"pool=a": "◇ 1 missing, exempt", "pool=b": "◇ 1 too many, exempt"}
    assert page.grid()["moved/moved"] == cells
    assert "not complete" in page.find("#headline").text and "exempt" in page.find("#gaps").text
    listed = "\n".join(page.texts("#exception-list li"))
    assert re.search(r'sets toleration.mode to "ignore" for .*DaemonSet moved/moved', listed)
    assert re.search(
        r'^matches nothing DaemonSet x/typo: .* "tolerations", which is no', listed, re.M
    )
    assert "in force DaemonSet x/open: holdfast.dev/unlock" in listed
    assert "run out DaemonSet x/shut: holdfast.dev/unlock" in listed


def test_ignored_rules_and_unreachable_clusters_do_not_read_as_clean(binary, show, tmp_path):
    off = {rule: {"mode": "ignore"} for rule in ("toleration", "placement")}
    (tmp_path / "off").write_text(json.dumps({"rules": off}))
    check = ("check", EXAMPLE, "--config", tmp_path / "off")
    page = show(*check)
    assert "not complete" in page.find("#headline").text
    assert "mode ignore for toleration, placement" in page.find("#gaps").text
    assert "mode to ignore: toleration, placement." in programs.run(binary, *check).stdout

    (tmp_path / "empty").write_text("{}")
    audit = ("audit", "--kubeconfig", tmp_path / "empty", "--context=a", "--context=b")
    assert show(*audit).find("#headline").text.startswith("Nothing was checked")
    text = programs.run(binary, *audit, check=False).stdout
    assert text.endswith("Nothing was checked: 2 errors.\n")


def test_after_back_the_filters_show_what_is_applied(show, chromium):
    page = show("check", EXAMPLE)
    page.find("#finding-search").send_keys("shipper")
    page.find("#grid-drifted").click()
    chromium.get("about:blank")
    chromium.back()
    wait_for("the cards", lambda: page.texts("#finding-list h3"))
    is_searching = page.find("#finding-search").get_property("value") != ""
    assert len(page.texts("#finding-list h3")) == (1 if is_searching else 2)
    assert len(page.grid()) == (2 if page.find("#grid-drifted").is_selected() else 4)


# How many marks of the grid there are, and how many of them the page's width or a box cuts off.
CUT_OFF = """
const box = (element) => element.getBoundingClientRect();
const marks = [...document.querySelectorAll("#grid td .mark")].map(box);
const grid = box(document.getElementById("grid"));
const right = Math.min(grid.right, document.documentElement.clientWidth);
const cut = marks.filter((mark) => mark.right > right || mark.bottom > grid.bottom);
return [marks.length, cut.length];
"""


def test_the_whole_grid_fits_paper_and_a_phone(show, chromium):
    nodes = [objects.node(f"n{i}", {"eks.amazonaws.com/nodegroup": f"g-{i}"}) for i in range(20)]
    page = show("check", "-", stdin=nodes + [objects.daemonset(f"d{i}", "a") for i in range(60)])
    assert page.texts("#grid thead b")[0] == "eks.amazonaws.com/nodegroup=g-0"
    page.find("#grid thead summary").click()
    wait_for("the group's nodes", lambda: page.texts("#grid .names")[0] == "n0")
    assert chromium.execute_script(CUT_OFF)[1] > 0
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    try:
        chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        assert chromium.execute_script(CUT_OFF) == [50 * 20, 0]
        chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
        chromium.execute_script("dispatchEvent(new Event('beforeprint'))")
        assert chromium.execute_script(CUT_OFF) == [60 * 20, 0]
    finally:
        chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})


@pytest.fixture
def node(cluster):
    """Other tests share the cluster, and expect it to have none."""
    created = cluster.api.create(objects.node("only", {})).json
    yield
    cluster.api.delete(created)


@pytest.mark.usefixtures("node")
def test_a_fleet_has_a_grid_for_each_cluster_and_fixes_to_copy(
    show, binary, cluster, namespace, tmp_path
):
    cluster.api.create(objects.daemonset("agent", namespace))
    config = json.loads(cluster.kubectl("config", "view", "--flatten", "-o", "json").stdout)
    context = config["contexts"][0]["context"]
    config["contexts"] = [{"name": name, "context": context} for name in ("east", "west")]
    (tmp_path / "config").write_text(json.dumps(config))
    audit = ["audit", "--kubeconfig", tmp_path / "config", "-n", namespace]
    audit += [f"--context={name}" for name in ("east", "west", "gone")]
    page = show(*audit)
    assert re.fullmatch(r"east at \S+Z: 1 violation in 1 object", page.texts("#clusters li")[0])
    assert page.texts("#errors li")[0].startswith("gone: ")
    assert page.texts("#grid-cluster option") == ["east", "west"]
    assert page.texts("#grid tbody th div") == [f"{namespace}/agent"]

    Select(page.find("#finding-cluster")).select_by_value("west")
    page.tab_to("Copy")
    page.press(Keys.ENTER)
    wait_for("the copy", lambda: page.texts(".command button") == ["Copied"])
    page.find("#grid-search").send_keys(Keys.CONTROL, "v")
    # The reader has a kubeconfig of their own, and another current context.
    fix = commands.report(binary, *audit).findings[1]["fix"]
    portable = fix.replace(f" --kubeconfig={tmp_path}/config", "")
    assert page.find("#grid-search").get_property("value") == portable != fix
    assert page.find("#headline").text.endswith(f"(checked only in namespace {namespace})")

    (tmp_path / "config").write_text(json.dumps(config | {"current-context": "east"}))
    page = show("audit", "--kubeconfig", tmp_path / "config", "-n", namespace)
    assert page.find(".command code").text.startswith("kubectl --context=east patch ")


@pytest.mark.usefixtures("node")
def test_an_object_has_one_card_with_a_fix_that_says_what_it_does(show, binary, cluster, namespace):
    cluster.install_crd(objects.crd("cards.example.com", "Agent", "agents"))
    owner = ref("cards.example.com/v1", "Agent", "agent", namespace)
    owner = cluster.api.create(owner | {"spec": {"nodeSelector": {"kubernetes.io/os": "linux"}}})
    daemonset = objects.daemonset("agent", namespace, nodeSelector={"kubernetes.io/os": "windows"})
    cluster.api.create(objects.owned_by(owner.json, daemonset))
    audit = ("audit", "--kubeconfig", cluster.kubeconfig(), "-n", namespace)
    found = commands.report(binary, *audit).findings
    assert [(f["severity"], "fix" in f) for f in found] == [("low", True), ("high", False)]
    effect = "It replaces the pods, and brings them to 1 node."

    page = show(*audit)
    Select(page.find("#finding-level")).select_by_value("high")
    assert page.texts("#finding-list h3") == [f"high DaemonSet {namespace}/agent"]
    assert page.texts(".finding .mark") == ["high", "low"]
    assert f"It mends 2 of these 2 (placement, toleration). {effect}" in page.find(".fix").text
    text = programs.run(binary, *audit, check=False).stdout
    assert text.count("fix: kubectl") == 1 and effect in text


def test_a_kind_that_was_passed_over_is_told_without_a_file(show, cluster, namespace):
    all_but_batch = ["", "apps", "rbac.authorization.k8s.io"]
    rules = [{"apiGroups": all_but_batch, "resources": ["*"], "verbs": ["get", "list"]}]
    kubeconfig = cluster.limited_kubeconfig(namespace, rules)
    page = show("audit", "--kubeconfig", kubeconfig, "-n", namespace)
    page.find("#passed-over summary").click()
    [note] = page.texts("#passed-over li")
    assert note.startswith("cannot list CronJobs")


def test_an_owners_finding_is_on_the_card_of_its_child(show):
    owner = ref("example.com/v1", "Cache", "main", "app")
    owner["metadata"]["uid"] = "1"
    owner["spec"] = {"service": {"type": "NodePort"}, "flavour": "mint"}
    service = ref("v1", "Service", "main", "app") | {"spec": {"type": "ClusterIP"}}
    page = show("check", "-", stdin=[owner, objects.owned_by(owner, service)])
    [card] = page.texts("#finding-list > li")
    assert "Service app/main" in card and "[settings]" in card and "Cache app/main" in card
    page.find("#operators summary").click()
    shown = page.find("#operators").text
    assert "1 of 2 fields compared" in shown and "Children: 1 Service" in shown
    assert "Compared: /spec/service/type" in shown and "Not compared: /spec/flavour" in shown
