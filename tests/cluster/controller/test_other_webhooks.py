"""Another mutating webhook adds to the DaemonSets of an operator that has a built-in profile."""

import operators
from harness import objects, other_webhook

SPOT = {"key": "spot", "operator": "Exists"}
GPU, SSD = ({"key": key, "operator": "Exists"} for key in ("gpu", "ssd"))


def add_team_and_spot(daemonset):
    pod = objects.pod_spec(daemonset)
    others = [each for each in pod.get("tolerations", []) if each != SPOT]
    return [
        *operators.set_in_pod_spec("nodeSelector", pod.get("nodeSelector", {}) | {"team": "a"}),
        *operators.set_in_pod_spec("tolerations", [*others, SPOT]),
    ]


def test_its_additions_deny_nothing_and_what_the_owner_drops_is_still_found(world, tmp_path):
    def write(name, **placement):
        made = objects.owned_by(owner, objects.daemonset(name, world.namespace, **placement))
        path = f"{world.api.path(made)}?fieldManager=operator"
        headers = {
            "Content-Type": "application/apply-patch+yaml",
            "Impersonate-User": "system:serviceaccount:scan:operator",
            "Impersonate-Group": "system:masters",
        }
        return world.api.request("PATCH", path, made, headers=headers, check=False)

    spec = {"nodeSelector": {"pool": "a", "disk": "ssd"}, "tolerations": [GPU]}
    owner = operators.create_owner(world.cluster, "FileIntegrity", "main", world.namespace, **spec)
    world.install()
    # This one is there before the webhook is, so a person's restart brings the additions.
    assert write("aide-early", **spec).ok
    with other_webhook.running(world.api, world.namespace, tmp_path, add_team_and_spot):
        assert write("aide-main", **spec).ok
        operators.assert_denied(write("aide-stale", **spec | {"tolerations": []}), "tolerations")
        kubectl = "-n", world.namespace, "--as=alice", "--as-group=system:masters"
        world.cluster.kubectl("rollout", "restart", "daemonset/aide-early", *kubectl)
        world.api.delete(world.get("aide-early"))
        world.settle()
        assert world.audit("-n", world.namespace, stateless=True).findings == []

        spec["tolerations"] = [GPU, SSD]
        world.api.patch(owner, {"spec": spec})
        assert write("aide-main", **spec).ok
        world.wait_for_state("/aide-main\t", '"key":"ssd"')
        assert world.audit("-n", world.namespace).findings == []

        # The operator takes up a new toleration, but keeps all that its owner has dropped.
        wanted = [GPU, {"key": "new", "operator": "Exists"}]
        world.api.patch(owner, {"spec": {"nodeSelector": {"disk": None}, "tolerations": wanted}})
        assert write("aide-main", **spec | {"tolerations": [*wanted, SSD]}).ok
        world.wait_for_state("/aide-main\t", '"key":"new"')
        found = world.audit("-n", world.namespace)
        assert found.brief("path", "basis") == [
            ("/spec/template/spec/nodeSelector/disk", "profile"),
            ("/spec/template/spec/tolerations", "profile"),
        ]
        assert all(
            "spot" in f["fix"] and "team" not in f["fix"] for f in found.findings if "fix" in f
        )


def test_a_profile_for_an_operators_roles_keeps_the_built_in_one_in_force(world):
    owner = operators.create_owner(world.cluster, "FileIntegrity", "main", world.namespace)
    mine = {
        "name": "mine",
        "owner": {"group": "fileintegrity.openshift.io", "kind": "FileIntegrity"},
        "rbac": {"names": ["aide"]},
    }
    world.install(config={"operators": [mine]})
    made = objects.owned_by(owner, objects.daemonset("aide-main", world.namespace))
    assert "tolerations" not in objects.pod_spec(world.api.create(made).json)
    moved = operators.set_in_pod_spec("nodeSelector", {"pool": "a"})
    operators.assert_denied(world.api.patch(made, moved, check=False), "wants none")
