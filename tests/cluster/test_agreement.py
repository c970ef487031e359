"""For every rule case, check, audit and the webhook say the same of the case's object.

Each case is stored on a real API server, with the controller manager frozen so that the garbage
collector leaves orphans alone. check reads what kubectl prints of it, and the webhook gets it as a
person's write."""

import copy
import json

import pytest
import yaml

from harness import ROOT, commands, control_plane, objects
from harness.api import ref

CASES = [
    pytest.param(case, id=f"{path.parent.name}: {case['name']}")
    for path in sorted((ROOT / "tests/cases").glob("*/*.yaml"))
    if path.name
    not in (
        "edges.yaml",
        "imposed.yaml",
        "links.yaml",
        "needs.yaml",
        "nodes.yaml",
        "overrides.yaml",
        "rights.yaml",
        "unasked.yaml",
    )
    for case in yaml.safe_load(path.read_text())["cases"]
    if "object" in case
]
ROLE_REF = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"}
ENFORCE = {"rules": {rule: {"mode": "enforce"} for rule in ("toleration", "placement", "rbac")}}
GUARDED = ("rules", "subjects", "aggregationRule")


@pytest.fixture(scope="module")
def cluster(kubernetes_programs, tmp_path_factory):
    with control_plane.running(tmp_path_factory.mktemp("agreement")) as started:
        started.freeze("kube-controller-manager")
        yield started


@pytest.fixture(scope="module")
def servers(module_serve, cluster):
    started = {}

    def server_for(config):
        key = json.dumps(config)
        if key not in started:
            started[key] = module_serve(config=config, kubeconfig=cluster.kubeconfig())
        return started[key]

    return server_for


def store_owner(cluster, owner, namespace, uids):
    """Every kind is made namespaced, so that cases cannot meet."""
    group, _, version = owner["apiVersion"].partition("/")
    cluster.install_crd(
        objects.crd(group, owner["kind"], owner["kind"].lower() + "s", version=version)
    )
    metadata = {
        "name": owner["metadata"]["name"],
        "namespace": namespace,
        "finalizers": ["example.com/hold"],
    }
    stored = cluster.api.create(owner | {"metadata": metadata}).json
    uids[owner["metadata"].get("uid")] = stored["metadata"]["uid"]
    if "deletionTimestamp" in owner["metadata"]:
        cluster.api.delete(stored)
    return cluster.api.get(stored)


def completed(sketch, namespace, uids):
    """The valid object that a case's few fields stand for."""
    obj = copy.deepcopy(sketch)
    kind, metadata = obj.get("kind", "DaemonSet"), obj["metadata"]
    metadata.pop("deletionTimestamp", None)
    metadata["namespace"] = None if kind.startswith("Cluster") else namespace
    for reference in metadata.get("ownerReferences", []):
        reference["uid"] = uids.get(reference.get("uid"), "no-such-uid")
    if kind == "DaemonSet":
        return objects.daemonset(metadata["name"], namespace, **objects.pod_spec(obj)) | {
            "metadata": metadata
        }
    return obj | {"apiVersion": objects.RBAC} | ({"roleRef": ROLE_REF} if "Binding" in kind else {})


def ask(server, path, obj, old=None):
    request = {
        "uid": "u",
        "kind": {"group": obj["apiVersion"].partition("/")[0], "kind": obj["kind"]},
        "namespace": obj["metadata"].get("namespace"),
        "operation": "UPDATE" if old else "CREATE",
        "userInfo": {"username": "alice"},
        "object": obj,
        "oldObject": old,
    }
    return server.post(path, {"apiVersion": "admission.k8s.io/v1", "request": request}).json[
        "response"
    ]


def check_and_audit(binary, cluster, server, obj, owners):
    config = ("--config", server.directory / "config.yaml")
    scope = ("-n", obj["metadata"]["namespace"]) if "namespace" in obj["metadata"] else ()
    audit = commands.report(binary, "audit", *config, *scope, "--kubeconfig", cluster.kubeconfig())
    check = commands.report(binary, "check", "-", *config, stdin=yaml.dump_all([obj, *owners]))
    assert check.brief("rule", "result", "path") == audit.brief("rule", "result", "path")
    assert check.status == audit.status
    return audit.findings


def claimed_by_kubectl(cluster, obj):
    """The webhook is asked about a person's write, so the audit has to see one too."""
    pod = objects.pod_spec(obj)
    placement = {key: pod[key] for key in ("nodeSelector", "tolerations") if key in pod}
    if not placement or "ownerReferences" not in obj["metadata"]:
        return obj
    claim = ref("apps/v1", "DaemonSet", obj["metadata"]["name"], obj["metadata"]["namespace"])
    return cluster.api.apply(claim | {"spec": {"template": {"spec": placement}}}, "kubectl").json


def compare_daemonset(binary, cluster, server, obj, owners):
    stored = cluster.api.create(obj, check=False)
    if stored.status == 422:
        # The API server refuses it after mutation, so only a file can hold it.
        findings = commands.report(binary, "check", "-", stdin=json.dumps(obj)).findings
    else:
        obj = claimed_by_kubectl(cluster, stored.json)
        try:
            findings = check_and_audit(binary, cluster, server, obj, owners)
        finally:
            cluster.api.delete(obj)
    mutated, validated = ask(server, "/mutate", obj), ask(server, "/validate", obj)
    # What is only inferred, admission denies for a DaemonSet's nodeSelector alone.
    findings = [
        finding
        for finding in findings
        if finding.get("basis") != "inferred" or "/nodeSelector/" in finding["path"]
    ]
    violated = {finding["rule"] for finding in findings if finding["result"] == "violation"}
    assert ("patch" in mutated) == ("toleration" in violated)
    assert (not validated["allowed"]) == ("placement" in violated)
    said = json.dumps([mutated, validated])
    for finding in findings:
        if finding["result"] == "unknown":
            assert json.dumps(finding["message"]) in said
        elif finding["rule"] == "placement":
            assert finding["message"].partition(";")[0] in validated["status"]["message"]


def rule_set(role):
    return {
        json.dumps({k: sorted(v) for k, v in rule.items()}, sort_keys=True)
        for rule in role.get("rules") or []
    }


def compare_rbac(binary, cluster, server, obj, old):
    """The operator writes the old object, and kubectl the new one's content."""
    path = cluster.api.path(obj)
    before = cluster.api.request(
        "POST", path.rpartition("/")[0] + "?fieldManager=operator", old or obj
    ).json
    edit = {field: obj.get(field) for field in GUARDED if field in before or field in obj}
    merge = {"Content-Type": "application/merge-patch+json"}
    after = cluster.api.request(
        "PATCH", path + "?fieldManager=kubectl-patch", edit, headers=merge
    ).json
    try:
        found = bool(check_and_audit(binary, cluster, server, after, []))
    finally:
        cluster.api.delete(after)
    denied = not ask(server, "/validate", after, before)["allowed"]
    # docs/audit.md lists what managedFields cannot tell.
    removed = any(field in before and field not in after for field in GUARDED)
    no_operator = "holdfast.dev/managed-by" in before["metadata"].get("labels", {})
    rewritten = rule_set(before) == rule_set(after) and any(
        entry["manager"] == "kubectl-patch" and "f:rules" in entry["fieldsV1"]
        for entry in after["metadata"].get("managedFields", [])
    )
    if removed or no_operator:
        assert not found
    elif rewritten:
        # The webhook sees that the rules mean the same. An audit sees only who wrote them last.
        assert found
        assert not denied
    else:
        assert found == denied


@pytest.mark.parametrize("case", CASES)
def test_check_audit_and_the_webhook_agree(binary, cluster, servers, namespace, case):
    server = servers(case.get("config", {}) | ENFORCE)
    uids = {}
    custom = [owner for owner in case.get("related", []) if "/" in owner["apiVersion"]]
    owners = [store_owner(cluster, owner, namespace, uids) for owner in custom]
    obj = completed(case["object"], namespace, uids)
    if obj["kind"] == "DaemonSet":
        compare_daemonset(binary, cluster, server, obj, owners)
    else:
        compare_rbac(
            binary, cluster, server, obj, "old" in case and completed(case["old"], namespace, uids)
        )
