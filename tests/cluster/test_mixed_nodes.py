"""Where `taints` brings pods on a cluster with Windows, Fargate, GPU, control-plane and PCI nodes.
The DaemonSet controller, the scheduler and the taint-eviction controller are the real ones."""

import json
import shlex
import socket

import pytest

from harness import chart, commands, control_plane, objects, programs
from harness.api import ref
from harness.server import is_ready
from harness.wait import wait_for

LINUX = {"kubernetes.io/os": "linux"}
ADDED = "holdfast.dev/added-tolerations"
WHITELIST = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


def taint(key, value="", effect="NoSchedule"):
    return {"key": key, "value": value, "effect": effect}


FARGATE = {"eks.amazonaws.com/compute-type": "fargate"}
NODES = {
    **{f"worker-{n}": ({}, []) for n in (1, 2)},
    **{f"control-{n}": ({}, [taint(CONTROL_PLANE)]) for n in (1, 2, 3)},
    **{f"gpu-{n}": ({}, [taint("nvidia.com/gpu", "present")]) for n in (1, 2)},
    **{f"pci-{n}": ({}, [taint("pci", "true")]) for n in (1, 2)},
    "windows": ({"kubernetes.io/os": "windows"}, [taint("os", "windows")]),
    "fargate": (FARGATE, [taint("eks.amazonaws.com/compute-type", "fargate")]),
}
EVERY_TAINT = {"rules": {"toleration": {"taints": ["*"]}}}
FIT = set(NODES) - {"windows", "fargate"}
# The placement of each project's default DaemonSet.
AGENTS = {
    "fluent-bit": {},
    "longhorn": {"priorityClassName": ""},
    "ingress-nginx": {"nodeSelector": LINUX},
    "kured": {
        "nodeSelector": LINUX,
        "tolerations": [{"key": CONTROL_PLANE, "effect": "NoSchedule"}],
    },
}


@pytest.fixture(scope="module")
def cluster(kubernetes_programs, tmp_path_factory):
    plugin = "--enable-admission-plugins=PodTolerationRestriction"
    with control_plane.running(tmp_path_factory.mktemp("mixed"), flags=plugin) as started:
        for name, (labels, taints) in NODES.items():
            started.api.create(objects.node(name, labels, taints))
        yield started


@pytest.fixture(scope="module")
def release(cluster, binary, tmp_path_factory):
    """Every taint is asked for, but in namespaces that are labelled as keeping out of PCI."""
    override = {
        "match": {"namespaceLabels": {"pci": "out"}},
        "rules": {"toleration": {"taints": ["*", "!pci"]}},
    }
    values = {"config": EVERY_TAINT | {"overrides": [override]}}
    with chart.installed(cluster, binary, tmp_path_factory.mktemp("release"), values) as installed:
        yield installed


@pytest.fixture
def agents(cluster, release, namespace):
    yield Agents(cluster, namespace)
    cluster.api.request("DELETE", cluster.api.collection_path("apps/v1", "DaemonSet", namespace))


class Agents:
    def __init__(self, cluster, namespace):
        self.api, self.namespace = cluster.api, namespace

    def manifest(self, name, exempt=False, **pod_spec):
        daemonset = objects.daemonset(name, self.namespace, **pod_spec)
        if exempt:
            daemonset["metadata"]["annotations"] = {"holdfast.dev/ignore": "toleration"}
        return daemonset

    def get(self, name):
        return self.api.get(self.manifest(name))

    def pods(self, name):
        """The uid of the pod on each node, once all that the DaemonSet wants are there."""

        def scheduled():
            daemonset = self.get(name)
            status = daemonset["status"]
            pods = {
                pod["spec"].get("nodeName"): pod["metadata"]["uid"]
                for pod in self.api.items("v1", "Pod", self.namespace)
                if pod["metadata"]["labels"]["app"] == name
            }
            current = status.get("observedGeneration") == daemonset["metadata"]["generation"]
            whole = None not in pods and len(pods) == status["desiredNumberScheduled"]
            return pods if current and whole else None

        return wait_for(f"the pods of {name}", scheduled)

    def dry_run_until(self, what, holds, **pod_spec):
        def answered():
            answer = self.api.create(self.manifest("probe", **pod_spec), dry_run=True)
            return holds(" ".join(answer.warnings))

        wait_for(what, answered)

    def mark_namespace(self, **metadata):
        self.api.patch(ref("v1", "Namespace", self.namespace), {"metadata": metadata})


@pytest.fixture
def set_taints(cluster):
    yield lambda name, taints: cluster.api.patch(
        ref("v1", "Node", name), {"spec": {"taints": taints}}
    )
    cluster.api.patch(ref("v1", "Node", "worker-1"), {"spec": {"taints": None}})


def test_agents_reach_every_fit_node_and_no_other(agents, set_taints):
    for name, pod_spec in AGENTS.items():
        dry = agents.api.create(agents.manifest(name, **pod_spec), dry_run=True)
        real = agents.api.create(agents.manifest(name, **pod_spec))
        assert real.warnings == dry.warnings
        reach = "4 more nodes: " if name == "kured" else "7 more nodes: 3 control-plane, "
        assert f"reaches {reach}2 nvidia.com/gpu, 2 pci" in real.warnings[0]
    agents.api.create(agents.manifest("unguarded", exempt=True))
    before = {name: agents.pods(name) for name in AGENTS}
    assert {name: set(pods) for name, pods in before.items()} == dict.fromkeys(AGENTS, FIT)
    assert "worker-1" in agents.pods("unguarded")

    set_taints("worker-1", [taint("logging", "true", "NoExecute")])
    wait_for("the unguarded agent's eviction", lambda: "worker-1" not in agents.pods("unguarded"))
    assert {name: agents.pods(name) for name in AGENTS} == before


def test_an_excluded_taint_keeps_its_nodes_free(agents):
    agents.mark_namespace(labels={"pci": "out"})
    agents.dry_run_until("the label to count", lambda warnings: "reaches 5 more" in warnings)
    for name, pod_spec in AGENTS.items():
        agents.api.create(agents.manifest(name, **pod_spec))
    for name in AGENTS:
        assert set(agents.pods(name)) == FIT - {"pci-1", "pci-2"}


def test_an_undo_that_had_no_effect_is_not_in_force(cluster, release, binary):
    undos = {"unseen": "toleration", "misspelt": "true"}
    for name, value in undos.items():
        manifest = objects.daemonset(name, "kube-system", tolerations=[objects.CATCH_ALL])
        added = json.dumps([objects.CATCH_ALL])
        manifest["metadata"]["annotations"] = {"holdfast.dev/undo": value, ADDED: added}
        stored = cluster.api.create(manifest, dry_run=True).text
        [entry] = commands.report(binary, "check", "-", stdin=stored).document["exceptions"]
        assert entry["state"] == "misplaced"
        assert ("leaves its namespace" if name == "unseen" else "only value") in entry["message"]


@pytest.mark.parametrize("stalls", [False, True], ids=["fails", "stalls"])
def test_a_server_without_a_first_list_of_nodes_says_so_once(serve, tmp_path, stalls):
    with socket.socket() as api:
        api.bind(("127.0.0.1", 0))
        if stalls:
            api.listen()
        address = {"server": f"https://127.0.0.1:{api.getsockname()[1]}"}
        settings = {
            "clusters": [{"name": "c", "cluster": address | {"insecure-skip-tls-verify": True}}],
            "users": [{"name": "u", "user": {"token": "t"}}],
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "c",
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(settings))
        server = serve(kubeconfig=tmp_path / "kubeconfig")
        said = "could not list nodes, so until it can, no toleration is added unasked"
        wait_for("it to be ready", lambda: is_ready(server.metrics_address))
        server.wait_for_log(said)
        server.stop()
        assert len(server.logs(said)) == 1


def test_a_time_limit_that_stands_first_no_longer_evicts(agents, set_taints):
    timed = {"key": "logging", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 1}
    pod_spec = {"nodeName": "worker-1", "tolerations": [timed, objects.CATCH_ALL]}
    agents.api.create(agents.manifest("guarded", **pod_spec))
    agents.api.create(agents.manifest("unguarded", exempt=True, **pod_spec))
    guarded = agents.pods("guarded")
    set_taints("worker-1", [taint("logging", "true", "NoExecute")])
    for _ in range(2):
        seen = agents.pods("unguarded")
        wait_for("an eviction", lambda seen=seen: agents.pods("unguarded") != seen)
    assert agents.pods("guarded") == guarded


def test_a_namespace_with_a_whitelist_keeps_getting_pods(agents):
    # The DaemonSet controller adds these to every pod.
    usual = ["not-ready", "unreachable", "disk-pressure", "memory-pressure", "pid-pressure"]
    allowed = [{"key": f"node.kubernetes.io/{key}", "operator": "Exists"} for key in usual]
    allowed.append({"key": "node.kubernetes.io/unschedulable", "operator": "Exists"})
    agents.mark_namespace(annotations={WHITELIST: json.dumps(allowed)})
    agents.dry_run_until("the whitelist to count", lambda warnings: "whitelist" in warnings)
    agents.api.create(agents.manifest("agent"))
    assert set(agents.pods("agent")) == {"worker-1", "worker-2"}

    pod = ref("v1", "Pod", "wide", agents.namespace)
    pod["spec"] = objects.pod_spec(agents.manifest("wide", tolerations=[objects.CATCH_ALL]))
    assert "whitelist" in agents.api.create(pod, check=False).text


def test_as_nodes_come_and_go_a_repeated_apply_rolls_nothing(agents):
    manifests = [agents.manifest(name, **pod_spec) for name, pod_spec in AGENTS.items()]
    manifests.append(agents.manifest("pooled", nodeSelector={"pool": "new"}))

    def generations_after_applies():
        for manifest in manifests:
            agents.api.apply(manifest, manager="gitops")
            agents.api.replace(manifest)
        return [agents.api.get(manifest)["metadata"]["generation"] for manifest in manifests]

    assert generations_after_applies() == [1] * 5
    assert objects.pod_spec(agents.get("pooled"))["tolerations"] == [objects.CATCH_ALL]
    comers = [
        objects.node("spot", {"pool": "new"}, [taint("spot")]),
        objects.node("win-2", {"pool": "new", "kubernetes.io/os": "windows"}, [taint("win")]),
    ]
    try:
        for node in comers:
            agents.api.create(node)
        agents.dry_run_until("the new nodes", lambda said: "1 spot" in said and "2 windows" in said)
        assert generations_after_applies() == [1] * 5
    finally:
        for node in comers:
            agents.api.delete(node)
    agents.dry_run_until("them to go", lambda said: "spot" not in said and "1 windows" in said)
    assert generations_after_applies() == [1] * 5


def test_admission_audit_and_check_give_one_answer(agents, cluster, binary, tmp_path):
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"apiVersion": "holdfast.dev/v1", "kind": "Config"} | EVERY_TAINT))
    for name, pod_spec in AGENTS.items():
        agents.api.create(agents.manifest(name, exempt=True, **pod_spec))
        agents.api.patch(
            agents.get(name), {"metadata": {"annotations": {"holdfast.dev/ignore": None}}}
        )
    agents.api.create(agents.manifest("idle", exempt=True, nodeName="worker-2"))
    agents.api.patch(
        agents.get("idle"), {"metadata": {"annotations": {"holdfast.dev/ignore": None}}}
    )
    audit = ("audit", "--kubeconfig", cluster.kubeconfig(), "-n", agents.namespace)
    audit += ("--config", config)
    audited = commands.report(binary, *audit)
    stored = cluster.kubectl("get", "nodes,daemonsets", "-n", agents.namespace, "-o", "json").stdout
    checked = commands.report(binary, "check", "--config", config, "-", stdin=stored)
    keys = ("name", "path", "impact", "severity")
    assert audited.brief(*keys) == checked.brief(*keys)
    # kubectl sorts the keys of what a message quotes.
    assert [sorted(f["message"]) for f in audited.findings] == [
        sorted(f["message"]) for f in checked.findings
    ]
    assert dict(audited.brief("name", "severity")) == dict.fromkeys(AGENTS, "high") | {
        "idle": "low"
    }

    text = programs.run(binary, *audit, check=False).stdout
    assert text.startswith("High severity")
    assert f"nothing is affected yet: DaemonSet {agents.namespace}/idle [toleration]" in text
    for finding in audited.findings:
        if finding["name"] in AGENTS:
            programs.run(*shlex.split(finding["fix"]), env=cluster.env())
            new = agents.manifest("new", **AGENTS[finding["name"]])
            injected = agents.api.create(new, dry_run=True).json
            fixed = agents.get(finding["name"])
            assert (
                objects.pod_spec(fixed)["tolerations"] == objects.pod_spec(injected)["tolerations"]
            )
            assert (
                fixed["metadata"]["annotations"][ADDED]
                == injected["metadata"]["annotations"][ADDED]
            )
    statuses = [commands.report(binary, *audit, "--fail-on", s).status for s in ("low", "medium")]
    assert statuses == [1, 0]


def test_a_server_that_may_not_list_nodes_says_so_once_and_adds_the_catch_all(agents, release):
    role = agents.api.get(ref(objects.RBAC, "ClusterRole", chart.NAME))
    as_before = [rule for rule in role["rules"] if "watch" not in rule["verbs"]]
    as_before.append({"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get"]})
    agents.api.patch(role, {"rules": as_before})
    try:
        release.server.stop()
        release.server = release.run_server(release.cluster_ip())

        def refusals():
            counters = agents.api.request("GET", "/metrics").text.splitlines()
            return sum(
                float(c.split()[-1])
                for c in counters
                if 'result="no-opinion"' in c and "attempts" in c
            )

        first = refusals()
        wait_for("it to ask again", lambda: refusals() >= first + 4)
        answer = agents.api.create(agents.manifest("agent"), dry_run=True)
        assert objects.pod_spec(answer.json)["tolerations"] == [objects.CATCH_ALL]
        assert "against windows nodes, without knowing the nodes" in answer.warnings[0]
        said = [line for line in release.server.logs() if "nodes" in json.dumps(line)]
        assert [line["msg"].split(",")[0] for line in said] == ["may not list nodes"]
    finally:
        agents.api.patch(role, {"rules": role["rules"]})
