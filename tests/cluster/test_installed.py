"""What a person at a terminal gets from a Holdfast that is installed."""

import json
import re

import pytest

from harness import chart, commands, objects, programs
from harness.api import ref
from harness.server import metric
from harness.wait import wait_for

OVERRIDE = {"match": {"names": ["excused"]}, "rules": {"toleration": {"mode": "ignore"}}}
# Keeps the DaemonSets of other tests off the node.
OWN = {"key": "own", "effect": "NoSchedule"}
USING = f"Using the config and state of the installed Holdfast {chart.NAMESPACE}/{chart.NAME}."


@pytest.fixture(scope="module")
def holdfast(cluster, binary, tmp_path_factory):
    config = {"rules": {"toleration": {"mode": "warn"}}, "overrides": [OVERRIDE]}
    values = {"config": config, "webhooks": {"failurePolicy": "Fail"}}
    with chart.installed(cluster, binary, tmp_path_factory.mktemp("release"), values) as release:
        yield release


@pytest.mark.usefixtures("holdfast")
def test_audit_and_coverage_judge_each_cluster_as_its_holdfast_does(
    binary, cluster, namespace, tmp_path
):
    cluster.api.create(objects.daemonset("excused", namespace))
    account = cluster.api.create(ref("v1", "ServiceAccount", "tenant", namespace)).json
    binding = objects.binding(objects.role("cluster-admin"), account)
    metadata = {"name": "tenant", "namespace": namespace}
    cluster.api.create(binding | {"kind": "RoleBinding", "metadata": metadata})
    config = json.loads(cluster.kubectl("config", "view", "--flatten", "-o", "json").stdout)
    admin = config["contexts"][0]["context"]
    token = cluster.service_account_token(namespace, "tenant")
    config["users"].append({"name": "tenant", "user": {"token": token}})
    config["contexts"] = [
        {"name": "admin", "context": admin},
        {"name": "tenant", "context": admin | {"user": "tenant"}},
    ]
    (tmp_path / "config").write_text(json.dumps(config | {"current-context": "admin"}))
    flags = ("--kubeconfig", tmp_path / "config", "-n", namespace)

    # The tenant cannot read the config, and so gets the defaults.
    report = commands.report(binary, "audit", *flags, "--context=admin", "--context=tenant")
    assert [entry.get("installed") for entry in report.document["clusters"]] == [USING, None]
    assert [f["cluster"] for f in report.findings if f["name"] == "excused"] == ["tenant"]
    (exception,) = report.document["exceptions"]
    assert (exception["cluster"], exception["objects"]) == ("admin", 1)

    for command in ("audit", "coverage"):
        assert USING in programs.run(binary, command, *flags).stdout
    assert commands.report(binary, "coverage", *flags).document["installed"] == USING
    sarif = programs.run(binary, "audit", *flags, "-o", "sarif")
    assert USING in sarif.stderr and json.loads(sarif.stdout)["runs"][0]["results"] == []

    report = commands.report(binary, "audit", *flags, "--config=/dev/null")
    assert report.brief("name") == [("excused",)]
    assert "installed" not in report.document["clusters"][0]

    # As a later release might write it.
    stored = cluster.api.get(ref("v1", "ConfigMap", chart.NAME, chart.NAMESPACE))
    later = cluster.api.replace(stored | {"data": {"config.yaml": "novelty: true"}}).json
    report = commands.report(binary, "audit", *flags)
    cluster.api.replace(later | {"data": stored["data"]})
    assert report.brief("name") == [("excused",)]
    said = report.document["clusters"][0]["installed"]
    assert said.startswith("Using the default config, not that of") and "novelty" in said


@pytest.fixture
def node(cluster):
    """Other tests share the cluster, and expect it to have none."""
    created = cluster.api.create(objects.node("tainted", {"pool": "tainted"})).json
    cluster.api.patch(created, {"spec": {"taints": [OWN]}})
    yield created
    cluster.api.delete(created)


def test_a_taint_warns_a_person_of_the_agents_that_it_evicts(
    holdfast, cluster, namespace, node, automation
):
    def agent(name, *tolerations, pool="tainted"):
        spec = {"nodeSelector": {"pool": pool}, "tolerations": [OWN, *tolerations]}
        daemonset = objects.daemonset(name, namespace, **spec)
        daemonset["spec"]["updateStrategy"] = {"type": "OnDelete"}
        return cluster.api.create(daemonset).json

    def running():
        return {
            pod["metadata"]["ownerReferences"][0]["name"]
            for pod in cluster.api.items("v1", "Pod", namespace)
            if "nodeName" in pod["spec"] and "deletionTimestamp" not in pod["metadata"]
        }

    def taint(*args):
        return cluster.kubectl("taint", "node", "tainted", *args, user="alice").stderr

    def named(warning):
        return set(re.findall(rf" {namespace}/([\w-]+)", warning))

    def calls():
        series = 'holdfast_admission_requests_total{webhook="validate"'
        return metric(holdfast.server.metrics_address, series)

    team = {"key": "team", "value": "ml", "effect": "NoExecute"}
    agent("bare")
    agent("elsewhere", pool="other")
    agent("keyed", team)
    agent("other-value", team | {"value": "web"})
    agent("wild", objects.CATCH_ALL)
    edited = agent("edited", team)
    staying, evicted = {"keyed", "wild"}, {"bare", "edited", "other-value"}
    wait_for("the pods", lambda: running() == staying | evicted)
    # Its pod still tolerates the taint.
    cluster.api.patch(edited, {"spec": {"template": {"spec": {"tolerations": None}}}})
    wait_for(
        "the warning", lambda: named(taint("team=ml:NoExecute", "--dry-run=server")) == evicted
    )

    kubelet = ("--as=system:node:tainted", "--as-group=system:masters")
    autoscaler = automation("cluster-autoscaler")
    before = calls()
    assert taint("team=ml:NoExecute", "--dry-run=server", *kubelet) == ""
    assert not autoscaler.patch(node, {"spec": {"taints": [team]}}, dry_run=True).warnings
    assert taint("soft=1:NoSchedule") == ""
    assert calls() == before

    # They stayed under that NoSchedule taint, though they do not tolerate it.
    warning = taint("team=ml:NoExecute")
    assert warning.startswith("Warning: Node tainted: the taint team=ml:NoExecute evicts the pods")
    assert named(warning) == evicted
    wait_for("just those evictions", lambda: running() == staying)
    assert taint("later=1:NoSchedule") == taint("later-") == ""
    assert calls() == before + 1

    holdfast.stop()
    assert taint("down=1:NoExecute") == ""
    holdfast.start()
