"""The upgrade rule, on what files can decide; and the rollout mark at admission."""

import base64
import json

import pytest
import yaml

from harness import commands, objects
from harness.api import ref

ONE, TWO = "sha256:" + "1" * 64, "sha256:" + "2" * 64
AGENT = ref("example.com/v1", "Agent", "main", "scan")
AGENT["metadata"]["uid"] = "u1"
MARK = {"holdfast.dev/rollout-digest": "abc"}


def operator(variables, namespace="scan", **changes):
    env = [{"name": name, "value": value} for name, value in variables.items()]
    made = objects.daemonset(
        "operator", namespace, containers=[{"name": "o", "image": "operator:7", "env": env}]
    )
    return objects.labelled({"olm.owner": "agent.v2"}, made | {"kind": "Deployment"} | changes)


@pytest.fixture
def results(binary):
    def run(image, *others, spec=None):
        pod = {"containers": [{"name": "c", "image": image}], "tolerations": [objects.CATCH_ALL]}
        workload = objects.owned_by(AGENT, objects.daemonset("agent", "scan", **pod))
        manifests = yaml.dump_all([workload, AGENT | {"spec": spec}, *others])
        return [
            finding["result"]
            for finding in commands.report(binary, "check", "-", stdin=manifests).findings
        ]

    return run


@pytest.mark.parametrize(
    ("runs", "named", "expected"),
    [
        ("agent:1", "agent:2", ["violation"]),
        ("agent:2", "agent:2", []),
        ("agent", "agent:latest", []),
        ("other:1", "agent:2", []),
        ("example.com:5000/agent", "example.com:5000/agent:2", ["violation"]),
        ("example.com:5000/agent:1", "example.com:6000/agent:2", []),
        (f"agent@{ONE}", f"agent@{TWO}", ["violation"]),
        (f"agent:2@{ONE}", f"agent:2@{TWO}", ["violation"]),
        (f"agent:1@{TWO}", f"agent@{TWO}", []),
        (f"agent:2@{ONE}", "agent:2", []),
        ("agent:1", f"agent@{TWO}", ["violation"]),
        (f"agent@{ONE}", "agent:2", ["unknown"]),
        ("operator:7", "operator:6", []),
    ],
)
def test_tags_digests_and_ports(results, runs, named, expected):
    assert results(runs, operator({"RELATED_IMAGE_AGENT": named})) == expected


def test_any_named_version_is_in_order_and_other_variables_do_not_count(results):
    assert (
        results("agent:1", operator({"RELATED_IMAGE_A": "agent:2", "RELATED_IMAGE_B": "agent:1"}))
        == []
    )
    assert results("agent:1", operator({"SOME_IMAGE": "agent:2"})) == []


@pytest.mark.parametrize(("pin", "count"), [("agent:v1", 0), ("v1", 0), ("1", 0), ("v3", 1)])
def test_an_owner_may_pin_the_image(results, pin, count):
    assert (
        len(
            results(
                "agent:v1",
                operator({"OPERAND_IMAGE": "agent:v2"}),
                spec={"parts": [{"version": pin}]},
            )
        )
        == count
    )


@pytest.mark.parametrize(
    ("status", "count"),
    [
        ({}, 1),
        ({"observedGeneration": 1}, 0),
        ({"replicas": 2}, 0),
        ({"updatedReplicas": 0}, 0),
        ({"availableReplicas": 0}, 0),
    ],
)
def test_an_upgrade_in_progress_is_no_finding(results, status, count):
    done = {"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1}
    deployment = operator({"OPERAND_IMAGE": "agent:2"}, status=done | status)
    deployment["metadata"] |= {"uid": "u2", "generation": 2}
    deployment["spec"]["replicas"] = 1
    assert len(results("agent:1", deployment)) == count


@pytest.mark.parametrize(
    ("namespace", "owned", "count"),
    [
        ("elsewhere", "agents.example.com", 1),
        ("scan", "agents.example.org", 0),
        ("elsewhere", None, 0),
    ],
)
def test_olm_says_whose_operator_it_is(results, namespace, owned, count):
    version = ref("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "agent.v2", namespace)
    version["spec"] = {"customresourcedefinitions": {"owned": [{"kind": "Agent", "name": owned}]}}
    assert (
        len(
            results("agent:1", operator({"OPERAND_IMAGE": "agent:2"}, namespace), owned and version)
        )
        == count
    )


def test_the_half_upgrade_of_cluster_resource_override_needs_no_config(binary):
    owner = ref("operator.autoscaling.openshift.io/v1", "ClusterResourceOverride", "cluster")
    deployment = operator({"OPERAND_IMAGE": "example.com/agent:2"}) | {
        "metadata": {"name": "clusterresourceoverride-operator"}
    }
    manifests = yaml.dump_all(
        [objects.daemonset("clusterresourceoverride", "cro"), owner, deployment]
    )
    assert commands.report(binary, "check", "-", stdin=manifests).brief("rule", "name") == [
        ("upgrade", "clusterresourceoverride")
    ]


@pytest.mark.parametrize("route", ["/mutate", "/keep"])
def test_a_dropped_mark_is_put_back_in_any_mode_and_nothing_else_is_added(serve, review, route):
    sent = review("daemonset-update-rollout-restart")
    request = sent["request"]
    del request["object"]["spec"]["template"]["metadata"]["annotations"]
    request["oldObject"]["spec"]["template"]["metadata"]["annotations"] = MARK
    response = (
        serve(config={"rules": {"rollout": {"mode": "ignore"}}}).post(route, sent).json["response"]
    )
    patch = json.loads(base64.b64decode(response["patch"]))
    assert [step["value"] for step in patch] == [{}, "abc"]


def test_keep_injects_no_toleration(server, review):
    assert (
        "patch"
        not in server.post("/keep", review("daemonset-update-rollout-restart")).json["response"]
    )
