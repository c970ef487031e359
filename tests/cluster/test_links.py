"""Links at admission and in the commands that read a cluster, with one release for all."""

import re
from types import SimpleNamespace

import pytest

import databases
import operators
from harness import chart, commands, objects
from harness.wait import wait_for
from operators import assert_denied, assert_silent, assert_warned, pool, set_in_pod_spec

pytestmark = pytest.mark.usefixtures("holdfast")

PROFILE = {
    "name": "database",
    "owner": databases.OWNER,
    "links": [databases.link("server", exact=True), databases.link("proxy")],
}
VALUES = {"config": {"operators": [PROFILE]}}


@pytest.fixture(scope="module")
def holdfast(cluster, crds, binary, tmp_path_factory):
    for crd in databases.CRDS:
        cluster.install_crd(crd)
    with chart.installed(cluster, binary, tmp_path_factory.mktemp("release"), VALUES) as release:
        yield release


@pytest.fixture
def made(cluster, namespace):
    database, server, proxy = databases.create(cluster.api, namespace, pool("a"))
    yield SimpleNamespace(database=database, server=server, proxy=proxy)
    for obj in server, proxy, database:
        cluster.api.delete(obj)


def webhook_calls(cluster):
    text = cluster.api.request("GET", "/metrics").text
    series = r'^apiserver_admission_webhook_request_total\{.*name="\w+\.holdfast\.dev".*\} (.*)'
    return sum(map(float, re.findall(series, text, re.M)))


def test_a_profiles_link_denies_a_stale_write_and_allows_one_that_follows(
    made, operator, namespace
):
    databases.move(operator, made.database, pool("b"))
    for workload in made.server, made.proxy:
        assert_silent(operator.patch(workload, set_in_pod_spec("nodeSelector", pool("b"))))
        answer = operator.patch(workload, set_in_pod_spec("nodeSelector", pool("a")), check=False)
        assert_denied(answer, f"Database {namespace}/main wants", webhook="deployments")


def test_only_an_exact_link_denies_a_further_key_and_only_to_a_person(made, operator, alice):
    patch = set_in_pod_spec("nodeSelector", pool("a") | {"disk": "ssd"})
    assert_denied(alice.patch(made.server, patch, check=False), "disk", webhook="deployments")
    assert_silent(alice.patch(made.proxy, patch))
    assert_silent(operator.patch(made.server, patch))


def test_a_dry_run_of_an_owners_edit_names_the_workloads_that_must_follow(made, alice, namespace):
    databases.create(alice, namespace, pool("a"), "other")
    for part, kind in databases.KINDS.items():
        answer = databases.move(alice, made.database, pool("b"), [part], dry_run=True)
        [warning] = answer.warnings
        assert f"{kind} {namespace}/main-{part} must follow the change of /spec/{part}/" in warning
        assert "other" not in warning
    assert_silent(alice.patch(made.database, {"spec": {"proxy": {"image": "a:2"}}}, dry_run=True))


def test_scaling_status_and_unowned_workloads_cause_no_webhook_call(
    made, cluster, alice, namespace
):
    merge = {"Content-Type": "application/merge-patch+json"}
    before = webhook_calls(cluster)
    for workload in made.server, made.proxy:
        path = alice.path(workload)
        alice.request("PATCH", f"{path}/scale", {"spec": {"replicas": 2}}, headers=merge)
        alice.patch(workload, {"spec": {"replicas": 3}})
        alice.request("PATCH", f"{path}/status", {"status": {"collisionCount": 1}}, headers=merge)
        unowned = alice.create(objects.workload(workload["kind"], "unowned", namespace)).json
        alice.patch(unowned, set_in_pod_spec("nodeSelector", pool("b")))
        alice.delete(unowned)
    assert webhook_calls(cluster) == before
    alice.patch(made.server, set_in_pod_spec("hostname", "db"))
    assert webhook_calls(cluster) == before + 1


def test_coverage_names_a_kind_that_holdfast_may_not_read_and_its_values_grant_it(
    made, holdfast, cluster, alice, binary, namespace
):
    def coverage():
        kubeconfig = cluster.kubeconfig()
        report = commands.report(binary, "coverage", "--kubeconfig", kubeconfig, "-n", namespace)
        return report.document, {owner["kind"]: owner for owner in report.document["owners"]}

    stranger = operators.create_owner(cluster, "Stranger", "odd", namespace, nodeSelector=pool("a"))
    workload = objects.workload("StatefulSet", "odd", namespace, nodeSelector=pool("a"))
    alice.create(objects.owned_by(stranger, workload))
    document, kinds = coverage()
    assert kinds["Database"]["unreadable"] == []
    server = f"system:serviceaccount:{chart.NAMESPACE}:{chart.NAME}"
    assert kinds["Stranger"]["unreadable"] == [f"{server} may not get them"]
    assert document["values"] == {
        "extraOwners": [{"group": "plain.example.com", "resource": "strangers"}]
    }

    holdfast.upgrade(VALUES | document["values"])
    wait_for("the rights", lambda: "values" not in coverage()[0])
    edit = set_in_pod_spec("nodeSelector", pool("b"))
    assert_warned(alice.patch(workload, edit, dry_run=True), f"Stranger {namespace}/odd wants")
