"""`-o html`, opened from a file in a real browser."""

import json
import random
import re

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from harness import ROOT, browser, commands, objects, programs
from harness.api import ref
from harness.wait import wait_for

EXAMPLE = ROOT / "examples/cluster.yaml"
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
        asked = ("--config", ROOT / "examples/every-taint.yaml") if arguments[0] == "check" else ()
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
    everywhere = {"pool=web": "● 4", "pool=batch": "● 3", "pool=gpu": "● 2", "control-plane": "● 1"}
    missing = {"pool=gpu": "▲ 2 missing", "control-plane": "▲ 1 missing"}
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
    assert page.texts("#finding-pages span") == ["51 to 100 of 5,000 findings"]
    page.find("#grid-search").send_keys("agent-4999")
    assert page.texts("#grid tbody th div") == ["agents/agent-4999"]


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
