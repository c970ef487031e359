"""What a person at a terminal gets from a Holdfast that is installed."""

import json

import pytest

from harness import chart, commands, objects, programs
from harness.api import ref

OVERRIDE = {"match": {"names": ["excused"]}, "rules": {"toleration": {"mode": "ignore"}}}
USING = f"Using the config and state of the installed Holdfast {chart.NAMESPACE}/{chart.NAME}."


@pytest.fixture(scope="module")
def holdfast(cluster, binary, tmp_path_factory):
    values = {"config": {"rules": {"toleration": {"mode": "warn"}}, "overrides": [OVERRIDE]}}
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
