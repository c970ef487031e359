"""With default values an addition moves no pod, now or on nodes that join later."""

import shlex

import pytest

from harness import objects, programs
from harness.api import ref
from harness.wait import wait_for
from platforms import AKS, DEDICATED, GKE, HOSTED, UNFIT, WINDOWS, WORKERS
from site_of_agents import ADDED, CATCH_ALL, GPU, NO_EXECUTE, fence, taint, tolerations

LOGGING = taint("logging", "true", "NoExecute")
WORKER = {"worker": ({}, [])}


def listening(port=80, **more):
    ports = [{"containerPort": port, "hostPort": port}]
    return {"containers": [{"name": "c", "image": "example.com/c", "ports": ports}], **more}


def requesting(cpu, **more):
    resources = {"requests": {"cpu": cpu}}
    return {"containers": [{"name": "c", "image": "example.com/c", "resources": resources}], **more}


@pytest.mark.parametrize("platform", WORKERS)
def test_an_agent_outlasts_a_new_taint_and_reaches_no_tainted_node(site, platform):
    workers = dict.fromkeys(("one", "two"), (WORKERS[platform], []))
    site.add_nodes(workers | DEDICATED[platform] | (UNFIT[platform] if platform != "plain" else {}))
    stored = site.create().json
    assert tolerations(stored) == [CATCH_ALL if platform == "plain" else NO_EXECUTE]
    site.create_unseen("unguarded")
    site.expect_nodes(workers)
    before = site.uids()
    assert "one" in site.pods("unguarded")

    site.set_taints("one", LOGGING)
    site.expect_nodes(["two"], "unguarded")
    assert site.uids() == before


@pytest.mark.parametrize("setting", [None, "every", "gpu"])
@pytest.mark.parametrize("platform", WORKERS)
def test_unfit_nodes_that_join_later_get_no_pod(site, platform, setting):
    site.add_nodes({"worker": (WORKERS[platform], [])})
    site.configure(setting)
    stored = site.create().json
    assert (CATCH_ALL in tolerations(stored)) == (setting != "gpu")
    site.add_nodes(UNFIT[platform])
    site.expect_nodes(["worker"])
    assert site.audit().findings == []


def test_a_fence_has_only_the_keys_that_the_platform_and_the_pod_need(site):
    site.add_nodes({"worker": (GKE, [])})
    arch, os, sandbox = "kubernetes.io/arch", "kubernetes.io/os", "sandbox.gke.io/runtime"
    assert fence(site.create("bare").json) == {os, arch, sandbox}
    assert fence(site.create("linux", nodeSelector={os: "linux"}).json) == {arch, sandbox}
    for_arm = [{"key": arch, "value": "arm64", "effect": "NoSchedule"}]
    assert fence(site.create("arm", tolerations=for_arm).json) == {os, sandbox}
    sandboxed = site.create("sandboxed", runtimeClassName="gvisor").json
    assert (tolerations(sandboxed), fence(sandboxed)) == ([], set())
    site.add_nodes(UNFIT["gke"])
    site.expect_nodes(["worker", "arm"], "arm")


def test_a_fence_takes_away_no_node_that_the_pod_reaches_by_itself(site):
    site.add_nodes(WORKER | {"open": (WINDOWS, [])})
    site.create()
    site.add_nodes({"tainted": (WINDOWS, [taint("os", "windows")])})
    site.expect_nodes(["worker", "open"])


def test_nor_one_that_a_wider_selector_brings_it_to(site):
    site.add_nodes({"a": ({"pool": "a"}, []), "open": (WINDOWS, [])})
    assert fence(site.api.apply(site.manifest(nodeSelector={"pool": "a"})).json)
    site.api.apply(site.manifest())
    site.expect_nodes(["a", "open"])


def test_a_note_in_a_manifest_adds_nothing_and_restarts_nothing(site):
    site.add_nodes(WORKER | {"gpu": ({}, [taint(GPU)])})
    own = {"key": "own", "operator": "Exists"}
    for number, note in enumerate(['[{"operator":"Exists"}]', "[]", '[{"key":5}]']):
        manifest = site.manifest(f"agent-{number}", tolerations=[own])
        manifest["metadata"]["annotations"] = {ADDED: note}
        for _ in range(2):
            stored = site.api.apply(manifest).json
            assert (tolerations(stored), stored["metadata"]["generation"]) == ([own, NO_EXECUTE], 1)


def test_two_ingresses_stay_apart(site):
    site.add_nodes(WORKER)
    site.create("early", **listening())
    site.add_nodes({"edge": ({"role": "edge"}, [taint("edge")])})
    site.create("late", **listening(443))
    for_edge = [{"key": "edge", "operator": "Exists"}]
    site.create("public", **listening(nodeSelector={"role": "edge"}, tolerations=for_edge))
    for name in "early", "late":
        site.expect_nodes(["worker"], name)
    wait_for("its port", lambda: site.pods("public")["edge"]["spec"].get("nodeName"))


def test_a_full_gpu_node_keeps_its_pod_and_asking_for_it_is_warned_of(site):
    site.add_nodes(WORKER | {"gpu": ({}, [taint(GPU, "present")])})
    job = ref("v1", "Pod", "job", site.namespace)
    spec = requesting("4", nodeName="gpu")
    spec["containers"][0]["ports"] = listening()["containers"][0]["ports"]
    wait_for("a ServiceAccount", lambda: site.api.create(job | {"spec": spec}, check=False).ok)
    critical = requesting("1", priorityClassName="system-node-critical")
    [said] = site.create(**critical).warnings
    assert f"keeps off 1 node: 1 {GPU}" in said and "rules.toleration.taints" in said
    site.expect_nodes(["worker"])
    assert "deletionTimestamp" not in site.api.get(job)["metadata"]

    site.configure("gpu")

    def warning(**pod_spec):
        return site.api.create(site.manifest("asked", **pod_spec), dry_run=True).warnings[0]

    assert "on gpu it may preempt another pod" in warning(**critical)
    assert f"on gpu it would clash on host port 80/TCP with pod {site.namespace}/job" in warning(
        **listening()
    )
    assert "reaches 1 more node" in warning(**listening(81))
    assert "clash" not in warning(**listening(81))


@pytest.mark.parametrize("setting", [None, "warn", "ignore"])
def test_a_wider_selector_does_not_carry_the_catch_all_to_tainted_nodes(site, setting):
    site.add_nodes({"a": ({"pool": "a"}, []), "gpu": ({}, [taint(GPU)])})
    manifest = site.manifest(nodeSelector={"pool": "a"})
    assert tolerations(site.api.apply(manifest).json) == [CATCH_ALL]
    site.set_taints("a", taint("maintenance"))
    site.configure(setting)
    site.api.apply(site.manifest())
    site.expect_nodes(["a"])


def test_aks_automatic_gets_no_wildcard(site):
    site.add_nodes({"worker": (AKS, []), "hosted": HOSTED, "gpu": (AKS, [taint(GPU)])})
    answer = site.create()
    assert tolerations(answer.json) == []
    assert "AKS Automatic would refuse" in answer.warnings[0]
    site.configure("every")
    assert tolerations(site.create("asked").json) == [{"key": GPU, "operator": "Exists"}]
    site.expect_nodes(["worker", "gpu"], "asked")


@pytest.mark.parametrize(
    "passing",
    [
        taint("node.cilium.io/agent-not-ready", "true", "NoExecute"),
        taint("ebs.csi.aws.com/agent-not-ready"),
        taint("node.kubernetes.io/out-of-service", "nodeshutdown", "NoExecute"),
    ],
    ids=lambda each: each["key"],
)
def test_a_passing_taint_is_never_listed_and_is_no_finding(site, passing):
    site.add_nodes(WORKER | {"passing": ({}, [passing]), "pci": ({"pci": ""}, [taint("pci")])})
    site.configure("no-pci")
    assert passing["key"] not in str(tolerations(site.create("asked").json))
    site.api.delete(ref("v1", "Node", "pci"))
    site.configure(None)
    site.create()
    site.expect_nodes(["worker"])
    assert [f["message"] for f in site.audit().findings if f["name"] == "agent"] == []


def test_a_node_pool_counts_before_it_has_a_node(site):
    site.cluster.install_crd(objects.crd("karpenter.sh", "NodePool", "nodepools", "Cluster"))
    site.add_nodes(WORKER)

    def added(**pod_spec):
        return tolerations(site.api.create(site.manifest(**pod_spec), dry_run=True).json)

    pool = ref("karpenter.sh/v1", "NodePool", "gpu")
    template = {"metadata": {"labels": {"pool": "gpu"}}, "spec": {"taints": [taint(GPU)]}}
    try:
        site.api.create(pool | {"spec": {"template": template}})
        site.stop_server()
        site.start_server()
        assert added() == [NO_EXECUTE]
        assert added(nodeSelector={"pool": "web"}) == [CATCH_ALL]
        site.create_unseen()
        assert "NoExecute" in site.audit().findings[0]["fix"]
        site.api.delete(site.manifest())

        starting = {"taints": None, "startupTaints": [taint("example.com/cni", "", "NoExecute")]}
        site.api.patch(pool, {"spec": {"template": {"spec": starting}}})
        wait_for("the start-up taint", lambda: added() == [])
        assert added(hostNetwork=True) == [CATCH_ALL]
    finally:
        site.api.delete(pool)
    wait_for("the pool to go", lambda: added() == [CATCH_ALL])


def test_staying_off_is_as_grave_as_its_cause_and_no_fix_moves_a_pod(site):
    def severities():
        return dict(site.audit().brief("name", "severity"))

    site.add_nodes(WORKER | {"gpu": ({}, [taint(GPU)])})
    site.create_unseen()
    site.create_unseen("whole", tolerations=[NO_EXECUTE | {"effect": "NoSchedule"}, NO_EXECUTE])
    [finding] = site.audit().findings
    assert finding["severity"] == "low"
    programs.run(*shlex.split(finding["fix"]), env=site.cluster.env())
    assert tolerations(site.get()) == [NO_EXECUTE]
    site.expect_nodes(["worker"])
    assert site.audit().brief("severity", "fix") == [("low", None)]

    site.set_taints("gpu", taint(GPU, effect="NoExecute"))
    site.create("newer")
    assert severities() == {"newer": "medium"}
    site.configure("gpu")
    assert severities()["newer"] == "high"


def test_repair_brings_back_an_evicted_pod_and_moves_no_other(site):
    site.add_nodes(
        {
            "one": ({}, []),
            "two": ({}, []),
            "gpu": ({}, [taint(GPU)]),
            "vault": ({}, []),
        }
    )
    site.set_taints("vault", taint("vault", effect="NoExecute"))
    site.configure("repair")
    site.create()
    assert "evicted" not in site.wait_for_event("stays off 2 nodes")["message"]
    assert site.generation() == 1

    site.set_taints("one", taint("logging", "true"))
    both = {"taints": [taint("logging", "true"), LOGGING]}
    site.api.patch(ref("v1", "Node", "one"), {"spec": both})
    assert site.wait_for_event("a taint has evicted it from one (logging)")["type"] == "Warning"
    site.wait_for_event("Repaired", reason="Repaired")
    assert tolerations(site.get()) == [{"key": "logging", "operator": "Exists"}]
    site.expect_nodes(["one", "two"])


def test_an_eviction_is_high_and_outlasts_a_restart_of_the_controller(site):
    site.add_nodes({"one": ({}, []), "never": ({}, [LOGGING])})
    site.configure("prompt")
    site.create()
    site.wait_for_event("stays off 1 node")
    dedicated = {"metadata": {"labels": {"role": "logging"}}, "spec": {"taints": [LOGGING]}}
    site.api.patch(ref("v1", "Node", "one"), dedicated)
    site.wait_for_event("evicted it from one")
    wait_for("the state", lambda: site.audit().brief("severity") == [("high",)])
    site.release.controller.stop()
    site.release.controller = None
    site.release.start_controller()
    site.create("marker")
    site.wait_for_event("stays off 2 nodes", "marker")
    found = {finding["name"]: finding for finding in site.audit().findings}
    assert "evicted it from one" in found["agent"]["message"]
    # A toleration of that taint would also bring it to a node that never had it.
    assert "fix" not in found["agent"]
    assert found["marker"]["severity"] == "medium"


def test_a_runtime_class_is_merged_into_pods_and_unknown_to_the_daemonset_controller(site):
    boxed = {"boxed": "yes"}
    for_box = {"key": "box", "operator": "Exists"}
    runtime_class = ref("node.k8s.io/v1", "RuntimeClass", site.namespace) | {
        "handler": "kata",
        "overhead": {"podFixed": {"cpu": "250m"}},
        "scheduling": {"nodeSelector": boxed, "tolerations": [for_box]},
    }
    site.api.create(runtime_class)
    site.add_nodes(WORKER | {"box": (boxed, [taint("box")]), "gpu": ({}, [taint(GPU)])})
    spec = {"runtimeClassName": site.namespace, "nodeSelector": {"kubernetes.io/os": "linux"}}

    site.create(**spec)
    site.expect_nodes(["worker"])
    pod = site.pods()["worker"]["spec"]
    assert boxed.items() < pod["nodeSelector"].items() and for_box in pod["tolerations"]
    assert (pod["overhead"], pod.get("nodeName")) == ({"cpu": "250m"}, None)

    site.configure("repair-every")
    site.wait_for_event("box", reason="Repaired")
    assert tolerations(site.get()) == [NO_EXECUTE, for_box]
    assert tolerations(site.create("asked", **spec).json) == [NO_EXECUTE, for_box]
    assert site.audit().findings == []
