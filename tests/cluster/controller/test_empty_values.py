"""A label whose value is empty, as those of node roles are, is still a label."""

import operators
from harness import objects
from harness.api import ref
from world import CATCH_ALL

WORKER, WSCAN = "node-role.kubernetes.io/worker", "node-role.kubernetes.io/wscan"


def test_moving_an_owner_to_another_node_role_warns(world):
    operator = world.operator({"nodeSelector": {WORKER: ""}, "tolerations": CATCH_ALL})
    world.install()

    def change(spec):
        return world.api.patch(operator.owner, {"spec": spec}, dry_run=True)

    operators.assert_silent(change({"debug": True}))
    operators.assert_warned(change({"nodeSelector": {WORKER: None, WSCAN: ""}}), "must follow")


def test_a_person_may_not_change_which_roles_are_aggregated(world, alice):
    def selecting(*keys):
        selectors = [{"matchLabels": {f"example.com/{key}": ""}} for key in keys]
        return {"aggregationRule": {"clusterRoleSelectors": selectors}}

    role = objects.labelled(operators.MANAGED, ref(objects.RBAC, "ClusterRole", world.namespace))
    world.api.create(role | selecting("a", "b"))
    world.install()
    operators.assert_silent(alice.patch(role, selecting("b", "a"), dry_run=True))
    changed = alice.patch(role, selecting("a", "c"), dry_run=True, check=False)
    operators.assert_denied(changed, "aggregationRule")
