"""The answer to each recorded review."""

import base64
import json
import ssl

import pytest

GUARD = {
    "operators": [
        {"name": "demo", "rbac": {"labels": {"managed": "yes"}, "names": ["b1", "r1", "rb", "o1"]}}
    ]
}
INJECT = {"op": "add", "path": "/spec/template/spec/tolerations", "value": [{"operator": "Exists"}]}

# name: (/mutate, /validate with no config, /validate with every RBAC object guarded)
EXPECTED = {
    "clusterrole-create-by-serviceaccount": ("allow", "allow", "allow"),
    "clusterrole-delete-dry-run": ("allow", "allow", "deny"),
    "clusterrole-update-by-aggregation-controller": ("allow", "allow", "allow"),
    "clusterrole-update-finalizer-by-garbage-collector": ("allow", "allow", "allow"),
    "clusterrole-update-impersonated": ("allow", "allow", "allow"),
    "clusterrole-update-rules-emptied": ("allow", "allow", "deny"),
    "clusterrolebinding-update-subjects-emptied": ("allow", "allow", "deny"),
    "daemonset-create-dry-run": ("patch", "allow", "allow"),
    "daemonset-create-generate-name": ("patch", "allow", "allow"),
    "daemonset-create-owned-server-side-apply": ("allow", "allow", "allow"),
    "daemonset-update-node-selector-changed": ("allow", "allow", "allow"),
    "daemonset-update-rollout-restart": ("patch", "allow", "allow"),
    "daemonset-update-status": ("allow", "allow", "allow"),
    "role-delete-by-garbage-collector": ("allow", "allow", "allow"),
    "role-delete-collection": ("allow", "allow", "deny"),
    "rolebinding-delete-by-namespace-controller": ("allow", "allow", "allow"),
}


@pytest.fixture(scope="module")
def guarding(module_serve):
    return module_serve(config=GUARD)


def verdict(server, path, sent):
    answer = server.post(f"{path}?timeout=10s", sent)
    assert answer.headers["Content-Type"] == "application/json"
    assert (answer.json["apiVersion"], answer.json["kind"]) == (sent["apiVersion"], sent["kind"])
    response = answer.json["response"]
    assert response["uid"] == sent["request"]["uid"]
    if not response["allowed"]:
        assert response["status"]["code"] == 403
        return "deny"
    if "patch" in response:
        assert response["patchType"] == "JSONPatch"
        injection, note, *trace = json.loads(base64.b64decode(response["patch"]))
        assert injection == INJECT
        assert "added-tolerations" in json.dumps(note)
        assert all(step["path"].startswith("/status") for step in trace)
        return "patch"
    return "allow"


def test_every_recorded_review_gets_its_answer(server, guarding, review, review_names):
    answers = {
        name: (
            verdict(server, "/mutate", review(name)),
            verdict(server, "/validate", review(name)),
            verdict(guarding, "/validate", review(name)),
        )
        for name in review_names
    }
    assert answers == EXPECTED


def test_with_no_cluster_an_owner_is_unknown_and_that_is_said_once(server, review):
    sent = review("daemonset-update-node-selector-changed")
    sent["request"]["object"]["metadata"]["name"] = "aide-example"
    response = server.post("/validate", sent).json["response"]
    assert response["allowed"]
    assert "FileIntegrity example is unknown" in response["warnings"][0]
    assert server.log_text.count("no cluster is configured") == 1


@pytest.mark.parametrize(
    ("groups", "result", "annotation"),
    [([], "denied", "denied"), (["holdfast:break-glass"], "break_glass", "break-glass")],
)
def test_a_guarded_write_is_logged_and_annotated(guarding, review, groups, result, annotation):
    sent = review("clusterrole-update-rules-emptied")
    sent["request"].update(uid=result, userInfo={"username": 'eve\n"}', "groups": groups})
    response = guarding.post("/validate", sent).json["response"]
    assert response["auditAnnotations"]["rule"] == "rbac"
    assert "ClusterRole c1: rules" in response["auditAnnotations"][annotation]
    [line] = [line for line in guarding.logs("admission") if line["uid"] == result]
    assert (line["result"], line["rule"], line["user"]) == (result, "rbac", 'eve\\x0a"}')


def test_a_warning_stays_on_one_line(server, review):
    sent = review("daemonset-create-dry-run")
    sent["request"]["object"]["metadata"]["name"] = "two\nlines"
    [warning] = server.post("/mutate", sent).json["response"]["warnings"]
    assert warning.startswith("DaemonSet t/two\\x0alines: ")


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_both_tls_versions_work(server, version):
    connection = server.connect()
    connection.tls.minimum_version = connection.tls.maximum_version = version
    assert connection.exchange("GET", "/healthz").text == "ok\n"
    assert connection.sock.version() == version.name.replace("_", ".")


def test_a_write_of_a_node_is_never_denied(serve):
    server = serve()

    def answer(old_taints, taints):
        request = {
            "uid": "1",
            "kind": {"group": "", "kind": "Node"},
            "operation": "UPDATE",
            "userInfo": {"username": "alice"},
            "oldObject": {"metadata": {"name": "n"}, "spec": {"taints": old_taints}},
            "object": {"metadata": {"name": "n"}, "spec": {"taints": taints}},
        }
        review = {"apiVersion": "admission.k8s.io/v1", "request": request}
        response = server.post("/validate", review).json["response"]
        assert response["allowed"]
        return response.get("warnings", [])

    taint = {"key": "a", "effect": "NoExecute"}
    [warning] = answer([taint], [taint | {"value": "new"}])
    assert warning.startswith("Node n: Holdfast cannot tell which agents this evicts: ")
    assert answer([taint], [taint, taint | {"effect": "NoSchedule"}]) == []
    assert answer(7, [None, "text", {"effect": []}]) == answer([taint], {}) == []
