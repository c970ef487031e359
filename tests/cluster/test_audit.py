"""holdfast audit, on a control plane of its own: it reads all of one."""

import json
import random

import pytest

import operators
from harness import commands, control_plane, objects, programs
from harness.api import ref
from harness.wait import wait_for

OPERATOR = "hostpath-provisioner-operator"
RECORD = "hostpathprovisioner.kubevirt.io/lastAppliedConfiguration"
LOGGING = {"key": "logging", "value": "true", "effect": "NoExecute"}
NODES = {
    "worker": ({"role": "worker", "cores": "4"}, []),
    "wscan": ({"role": "wscan", "cores": "16"}, []),
    "logging": ({"role": "worker"}, [LOGGING]),
    "gpu": (
        {"role": "wscan", "cores": "64"},
        [{"key": "gpu", "value": "a", "effect": "NoSchedule"}],
    ),
    "soft": ({"cores": "many"}, [{"key": "gpu", "effect": "PreferNoSchedule"}]),
    "full": ({}, [{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}]),
    "offline": ({}, [{"key": "node.kubernetes.io/network-unavailable", "effect": "NoSchedule"}]),
    "lost": ({}, [{"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}]),
}


@pytest.fixture(scope="module")
def cluster(kubernetes_programs, tmp_path_factory):
    with control_plane.running(tmp_path_factory.mktemp("audit")) as started:
        started.install_crd(operators.CRDS["FileIntegrity"])
        for name, (labels, taints) in NODES.items():
            node = objects.node(name, labels, taints)
            started.api.create(node)
            started.api.patch(node, [{"op": "add", "path": "/spec/taints", "value": taints}])
        yield started


@pytest.fixture
def audit(binary, cluster):
    return lambda *args: commands.report(
        binary, "audit", "--kubeconfig", cluster.kubeconfig(), *args
    )


@pytest.fixture
def every_taint(tmp_path):
    """The flag for a config that asks for pods on tainted nodes."""
    config = tmp_path / "config.yaml"
    config.write_text(
        '{apiVersion: holdfast.dev/v1, kind: Config, rules: {toleration: {taints: ["*"]}}}'
    )
    return f"--config={config}"


def nodes_given_a_pod(cluster, daemonset):
    """The controller pins each pod to its node by affinity, whether or not it gets scheduled."""

    def settled():
        current = cluster.api.get(daemonset)
        if current["status"].get("observedGeneration") != current["metadata"]["generation"]:
            return None
        terms = [
            pod["spec"]["affinity"]["nodeAffinity"][
                "requiredDuringSchedulingIgnoredDuringExecution"
            ]
            for pod in cluster.api.items("v1", "Pod", current["metadata"]["namespace"])
            if pod["metadata"]["labels"]["app"] == current["metadata"]["name"]
        ]
        names = {term["nodeSelectorTerms"][0]["matchFields"][0]["values"][0] for term in terms}
        return len(names) == current["status"]["desiredNumberScheduled"] and [names]

    return wait_for("the DaemonSet controller", settled)[0]


def run_fix(cluster, finding):
    programs.run("sh", "-c", finding["fix"], env=cluster.env() | {"KUBECONFIG": "/nonexistent"})


def as_operator(cluster, obj, record=False):
    obj = objects.labelled({"k8s-app": "hostpath-provisioner"}, obj)
    if record:
        obj["metadata"]["annotations"] = {RECORD: json.dumps(obj)}
    cluster.kubectl("create", "--field-manager", OPERATOR, "-f", "-", stdin=obj)
    return obj


def test_a_fresh_control_plane_is_clean(audit):
    report = audit()
    assert (report.status, report.findings) == (0, [])


def test_evicted_agent(cluster, audit, namespace, every_taint):
    narrow = [{"effect": "NoSchedule", "operator": "Exists"}]
    daemonset = objects.daemonset("node-ca", namespace, tolerations=narrow)
    cluster.api.create(daemonset)
    report = audit("-n", namespace)
    assert (report.status, report.brief("rule", "name")) == (1, [("toleration", "node-ca")])
    assert (
        report.findings[0]["impact"]
        == "Tainted nodes that it selects and does not tolerate: logging."
    )
    assert report.brief("severity", "fix") == [("medium", None)]
    [asked] = audit("-n", namespace, every_taint).findings
    assert (asked["severity"], asked["impact"]) == ("high", report.findings[0]["impact"])
    run_fix(cluster, asked)
    assert audit("-n", namespace).status == 0


def test_a_baseline_a_rule_and_sarif(binary, cluster, audit, namespace, tmp_path):
    cluster.api.create(objects.daemonset("old", namespace))
    (tmp_path / "baseline").write_text(json.dumps(audit("-n", namespace).document))
    flags = ("-n", namespace, "--baseline", tmp_path / "baseline")
    assert audit(*flags).status == 0
    cluster.api.create(objects.daemonset("young", namespace))
    report = audit(*flags)
    assert report.status == 1
    assert report.brief("name", "inBaseline") == [("old", True), ("young", False)]
    assert report.document["clusters"][0]["violations"] == 1
    assert audit("-n", namespace, "--rule", "rbac").findings == []

    command = ("audit", "--kubeconfig", cluster.kubeconfig(), "-o", "sarif", *flags)
    results = json.loads(programs.run(binary, *command, check=False).stdout)["runs"][0]["results"]
    for result, name in zip(results, ("old", "young"), strict=True):
        place = result["locations"][0]["physicalLocation"]
        uri = place["artifactLocation"]["uri"]
        assert uri.startswith("cluster/") and uri.endswith(f"/{namespace}/DaemonSet/{name}")
        assert place["region"] == {"startLine": 1}
    assert (
        len({result["partialFingerprints"]["primaryLocationLineHash"] for result in results}) == 2
    )
    for name in "old", "young":
        cluster.kubectl("delete", "daemonset", name, "-n", namespace)


def test_stale_placement(cluster, audit, namespace):
    tolerations = [{"key": "scan", "operator": "Exists"}]
    owner = operators.create_owner(
        cluster,
        "FileIntegrity",
        "example",
        namespace,
        nodeSelector={"role": "worker"},
        tolerations=tolerations,
    )
    daemonset = operators.owned_daemonset(
        owner, namespace, {"role": "worker"}, "aide-example", tolerations=tolerations
    )
    cluster.api.create(daemonset)
    before = nodes_given_a_pod(cluster, daemonset)
    assert audit("-n", namespace).findings == []

    cluster.api.patch(owner, {"spec": {"nodeSelector": {"role": "wscan"}}})
    [finding] = audit("-n", namespace).findings
    assert finding["path"] == "/spec/template/spec/nodeSelector/role"
    assert (
        finding["impact"] == "Nodes that lack a pod: wscan. Nodes that should not have one: worker."
    )
    run_fix(cluster, finding)
    wait_for("the pods to move", lambda: nodes_given_a_pod(cluster, daemonset) == {"wscan"})
    assert before == {"worker"}
    assert audit("-n", namespace).findings == []


@pytest.mark.parametrize("record", [True, False])
def test_emptied_role(cluster, audit, record):
    def found():
        return [
            brief
            for brief in audit().brief("kind", "path", "fix")
            if brief[0].startswith("Cluster")
        ]

    role = as_operator(cluster, objects.role("hostpath-provisioner"), record)
    binding = as_operator(
        cluster, objects.binding(role, ref("v1", "ServiceAccount", "a", "b")), record
    )
    cluster.kubectl("annotate", "clusterrole", "hostpath-provisioner", "note=harmless")
    assert found() == []
    cluster.kubectl("patch", "clusterrole", "hostpath-provisioner", "-p", '{"rules":[]}')
    cluster.kubectl(
        "patch",
        "clusterrolebinding",
        "hostpath-provisioner",
        "-p",
        '{"subjects":[{"kind":"User","name":"eve"}]}',
    )
    assert found() == [("ClusterRole", "/rules", None), ("ClusterRoleBinding", "/subjects", None)]
    cluster.api.delete(role)
    cluster.api.delete(binding)


def test_a_role_installed_and_guarded_with_kubectl_is_no_drift(cluster, audit, namespace):
    cluster.kubectl(
        "apply",
        "-f",
        "-",
        stdin=objects.labelled(operators.MANAGED, objects.role("shipped", namespace)),
    )
    upgraded = objects.labelled(operators.MANAGED, objects.role("upgraded", namespace))
    cluster.kubectl("create", "-f", "-", stdin=upgraded)
    cluster.kubectl("apply", "-f", "-", stdin=upgraded | {"rules": upgraded["rules"] * 2})
    cluster.kubectl("apply", "-f", "-", stdin=objects.role("ours", namespace))
    cluster.kubectl("label", "role", "ours", "-n", namespace, "holdfast.dev/managed-by=us")
    assert audit("-n", namespace).findings == []


def random_pod_spec(rng):
    requirements = [
        {"key": "role", "operator": "In", "values": ["wscan", "worker"]},
        {"key": "role", "operator": "NotIn", "values": ["wscan"]},
        {"key": "cores", "operator": "Exists"},
        {"key": "cores", "operator": "DoesNotExist"},
        {"key": "cores", "operator": "Gt", "values": ["16"]},
        {"key": "cores", "operator": "Lt", "values": ["64"]},
    ]
    terms = [{"matchExpressions": [requirement]} for requirement in requirements]
    terms += [{"matchExpressions": rng.sample(requirements, 2)}]
    terms += [{"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["gpu"]}]}]
    tolerations = [
        LOGGING,
        LOGGING | {"value": "false"},
        {"key": "gpu", "operator": "Exists"},
        {"key": "gpu", "value": "a", "effect": "NoExecute"},
        {"operator": "Exists", "effect": "NoSchedule"},
    ]
    required = {
        "requiredDuringSchedulingIgnoredDuringExecution": {
            "nodeSelectorTerms": rng.sample(terms, rng.randint(1, 2))
        }
    }
    return {
        "hostNetwork": rng.random() < 0.5,
        "tolerations": rng.sample(tolerations, rng.randint(0, 2)),
        "affinity": {"nodeAffinity": required} if rng.random() < 0.8 else {},
    }


def test_the_nodes_named_are_those_that_the_real_controller_adds_and_removes(
    cluster, audit, namespace, every_taint
):
    rng = random.Random(4)
    pairs = {}
    for i in range(10):
        spec = random_pod_spec(rng)
        pairs[f"bare-{i}"] = spec, spec | {"tolerations": [objects.CATCH_ALL]}
    for i in range(6):
        spec = random_pod_spec(rng)
        wanted = {
            "nodeSelector": rng.choice([{}, {"role": "wscan"}]),
            "tolerations": spec["tolerations"],
        }
        pairs[f"aide-{i}"] = spec | {"nodeSelector": {"role": "worker"}}, spec | wanted
    for name, (present, wanted) in pairs.items():
        daemonset = objects.daemonset(name, namespace, **present)
        if name.startswith("aide"):
            daemonset = objects.owned_by(
                operators.create_owner(cluster, "FileIntegrity", name, namespace, **wanted),
                daemonset,
            )
        cluster.api.create(daemonset)
        cluster.api.create(objects.daemonset(f"twin-{name}", namespace, **wanted))

    findings = audit("-n", namespace, every_taint).findings
    named = {f["name"]: f.get("nodes", {}) for f in reversed(findings)}
    changes = 0
    for name in pairs:
        has, should = (
            nodes_given_a_pod(cluster, objects.daemonset(n, namespace))
            for n in (name, f"twin-{name}")
        )
        assert set(named[name].get("lacking", {}).get("names", [])) == should - has, pairs[name]
        assert set(named[name].get("surplus", {}).get("names", [])) == has - should, pairs[name]
        changes += len(has ^ should)
    assert changes > 10


def test_what_may_not_be_read_is_unknown(cluster, audit, namespace):
    for name in "open", "closed":
        owner = operators.create_owner(
            cluster,
            "FileIntegrity",
            name,
            namespace,
            nodeSelector={"role": "wscan"},
            tolerations=[],
        )
        cluster.api.create(operators.owned_daemonset(owner, namespace, {}, f"aide-{name}"))
    rules = [
        {
            "apiGroups": ["apps"],
            "resources": ["daemonsets", "deployments", "statefulsets"],
            "verbs": ["list"],
        },
        {
            "apiGroups": ["*"],
            "resources": ["fileintegrities"],
            "resourceNames": ["open"],
            "verbs": ["get"],
        },
    ]
    report = audit(
        "-n",
        namespace,
        "--kubeconfig",
        cluster.limited_kubeconfig(namespace, rules),
    )
    assert report.status == 2
    # Each DaemonSet's last unknown is its operator, which may be in any namespace.
    assert report.brief("kind", "name", "result") == [
        ("DaemonSet", "aide-closed", "unknown"),
        ("DaemonSet", "aide-closed", "unknown"),
        ("Node", "", "unknown"),
        ("DaemonSet", "aide-open", "violation"),
        ("DaemonSet", "aide-open", "unknown"),
        ("Role", "", "unknown"),
        ("RoleBinding", "", "unknown"),
    ]
    assert "cannot list Roles: the API server answered 403" in report.stderr
    [passed_over] = report.document["passedOver"]
    assert "cannot list CronJobs" in passed_over["message"] and "CronJob" not in report.stderr


def requests_for(cluster, resource):
    lines = cluster.api.request("GET", "/metrics").text.splitlines()
    return sum(
        float(line.split()[-1])
        for line in lines
        if line.startswith("apiserver_request_total{")
        and f'resource="{resource}"' in line
        and 'verb="WATCH"' not in line
    )


def test_long_lists_are_paged_and_an_owner_is_read_once(cluster, audit, namespace):
    cluster.freeze("kube-controller-manager")
    owner = operators.create_owner(
        cluster, "FileIntegrity", "one", namespace, nodeSelector={"a": "b"}, tolerations=[]
    )
    for i in range(510):
        cluster.api.create(operators.owned_daemonset(owner, namespace, {"a": "c"}, f"aide-{i}"))
    before = requests_for(cluster, "fileintegrities"), requests_for(cluster, "daemonsets")
    assert len(audit("-n", namespace).findings) == 510
    assert requests_for(cluster, "fileintegrities") - before[0] == 1
    assert requests_for(cluster, "daemonsets") - before[1] > 1


def test_it_runs_as_a_kubectl_plugin_with_merged_kubeconfigs(binary, cluster, namespace, tmp_path):
    contexts = {
        "contexts": [{"name": "other", "context": {"cluster": "local", "user": "admin"}}],
        "current-context": "broken",
    }
    (tmp_path / "contexts").write_text(json.dumps(contexts))
    env = cluster.env()
    env |= {
        "KUBECONFIG": f"{tmp_path}/contexts:{cluster.kubeconfig()}",
        "PATH": f"{binary.parent}:{env['PATH']}",
    }
    done = programs.run(
        "kubectl", "holdfast", "audit", "--context", "other", "-n", namespace, env=env
    )
    where, counts = done.stdout.splitlines()
    assert where.startswith("Cluster other at ")
    assert (counts, done.stderr) == ("Checked 0 objects: 0 violations, 0 unknown.", "")


def test_a_mistyped_namespace_is_an_error(binary, cluster):
    done = programs.run(binary, "audit", "-n", "nope", env=cluster.env(), check=False)
    assert (done.returncode, done.stderr) == (2, 'holdfast audit: there is no namespace "nope"\n')
