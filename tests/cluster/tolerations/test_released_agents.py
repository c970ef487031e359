"""An upgrade from a release restarts no pod and moves none. The cluster has the nodes and the
DaemonSets that the release left; tests/released/record.py says how each came about."""

import pytest

from harness import chart, released, stand_in_operator
from harness.api import ref
from harness.wait import wait_for
from site_of_agents import Site, tolerations

NAMESPACE = released.AGENTS_NAMESPACE
SHAPES = sorted(released.ALL.glob("*/agents/*"))
BINDINGS = "/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicybindings"
VALUES = {
    "extraOwners": [{"group": "example.com", "resource": "probes"}],
    "config": {
        "rules": {"toleration": {"repair": True, "gracePeriod": "1s"}},
        # These have a pod on a Windows node. Repair takes it off, in the release as well, so they
        # exist only where repair is off.
        "overrides": [
            {"match": {"names": ["early-*"]}, "rules": {"toleration": {"repair": False}}}
        ],
    },
}


@pytest.fixture(scope="module")
def has_policy():
    return True


class Upgrade(Site):
    def restore(self, shape):
        self.stored = released.read(shape, "objects")
        self.manifests = released.read(shape, "manifests")
        for crd in released.read(shape.parents[1], "install")["crds"]:
            self.cluster.install_crd(crd)
        self.api.apply(ref("v1", "Namespace", NAMESPACE))
        for obj in self.stored:
            self.cluster.restore(obj)
        wanted = {each["name"]: each["nodes"] for each in released.read(shape, "pods")}

        def run_where_they_did():
            stand_in_operator.mark_pods_ready(self.api, NAMESPACE)
            pods = released.settled_pods(self.cluster) or {}
            return {name: sorted(on) for name, on in pods.items()} == wanted and pods

        self.pods_before = wait_for("the pods", run_where_they_did)

    def wait_for_repairs(self, canary):
        """A DaemonSet that came after all the others has had its grace period and its repair."""
        self.create_unseen(canary, nodeSelector={"pool": "none"})
        wait_for("its repair", lambda: tolerations(self.get(canary)))

    def wait_until_kept_with_no_webhook(self, is_kept):
        canary = self.manifest("first", nodeSelector={"pool": "none"})
        wait_for(
            "the API server to see its policies",
            lambda: bool(tolerations(self.api.replace(canary, dry_run=True).json)) == is_kept,
        )

    def expect_no_change(self):
        def brief(daemonset):
            metadata = daemonset["metadata"]
            notes = {k: v for k, v in metadata["annotations"].items() if "holdfast.dev/" in k}
            return metadata["generation"], daemonset["spec"]["template"], notes

        before = {o["metadata"]["name"]: o for o in self.stored if o["kind"] == "DaemonSet"}
        assert {name: brief(self.api.get(o)) for name, o in before.items()} == {
            name: brief(o) for name, o in before.items()
        }
        assert released.settled_pods(self.cluster) == self.pods_before

    def apply_again(self):
        released.apply(self.cluster, self.manifests)
        self.expect_no_change()

    def clean_up(self):
        self.api.request("DELETE", self.api.collection_path("apps/v1", "DaemonSet", NAMESPACE))
        super().clean_up()
        wait_for("no pods", lambda: not self.api.items("v1", "Pod", NAMESPACE))


@pytest.fixture(params=SHAPES, ids=lambda shape: f"{shape.parents[1].name}-{shape.name}")
def upgrade(request, cluster, namespace, binary, tmp_path):
    made = Upgrade(cluster, None, namespace, binary, tmp_path)
    try:
        made.restore(request.param)
        with chart.installed(cluster, binary, tmp_path, VALUES) as made.release:
            yield made
    finally:
        made.clean_up()


def test_an_upgrade_restarts_no_pod_and_moves_none(upgrade):
    upgrade.wait_for_repairs("first")
    upgrade.expect_no_change()
    upgrade.apply_again()

    # The admission policy alone, and then the webhook alone, as on an older API server.
    with upgrade.outage():
        upgrade.wait_until_kept_with_no_webhook(True)
        upgrade.apply_again()
        upgrade.api.request("DELETE", BINDINGS)
        upgrade.wait_until_kept_with_no_webhook(False)
    upgrade.apply_again()

    upgrade.wait_for_repairs("second")
    upgrade.expect_no_change()
