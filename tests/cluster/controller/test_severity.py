"""The controller weighs a finding as `holdfast audit` does, and is quiet about a low one."""

import operators
from harness import objects
from harness.wait import wait_for


def test_a_low_finding_gets_no_warning_until_it_rises(world):
    api, namespace = world.api, world.namespace
    world.cluster.install_crd(
        objects.crd("wgpolicyk8s.io", "PolicyReport", "policyreports", version="v1alpha2")
    )
    world.node("a", "a")
    world.run_pods()
    # Each owner wants pool a, and its workload selects all pools. So far there is no other.
    anywhere = {"nodeSelector": {"test": namespace}, "tolerations": [objects.CATCH_ALL]}
    names = {"agent": "DaemonSet", "server": "Deployment"}
    for name, kind in names.items():
        wanted = world.pool("a")
        owner = operators.create_owner(world.cluster, "Probe", name, namespace, nodeSelector=wanted)
        api.create(objects.owned_by(owner, objects.workload(kind, name, namespace, **anywhere)))
        wait_for("its pod", lambda name=name: world.nodes_with_pods(name) == {"a"})
    world.install(extraOwners=operators.VALUES["extraOwners"])

    def assert_all_are(severity, types):
        def reported():
            reports = api.items("wgpolicyk8s.io/v1alpha2", "PolicyReport", namespace)
            mine = [report for report in reports if report["scope"]["name"] in names]
            return [result.get("severity") for report in mine for result in report["results"]]

        for name in names:
            world.wait_for_event("DriftFound", name, count=len(types))
        world.settle()
        for name in names:
            assert [event["type"] for event in world.events(name)] == types
        audited = [f["severity"] for f in world.audit("-n", namespace).findings]
        assert set(audited) == {severity}
        assert reported() == audited
        series = f'holdfast_violations{{rule="placement",severity="{severity}"}}'
        assert world.metric(series) == len(audited)

    assert_all_are("low", ["Normal"])

    world.wait_for_state(f"/{namespace}/server\t", "reportedLow")
    world.stop_controller()
    world.release.start_controller()
    world.settle()
    # The node leaves the pool, and its pods stay. No spec changes, and no finding's values.
    world.node("new", "a")
    api.patch(objects.node(f"{namespace}-a", {}), {"metadata": {"labels": {"pool": "b"}}})
    assert_all_are("high", ["Normal", "Warning"])
    assert "Pods on the wrong nodes" in world.events("server")[-1]["message"]
    assert world.metric('holdfast_violations{rule="placement",severity="low"}') == 0
