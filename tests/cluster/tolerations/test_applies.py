"""An unchanged apply restarts no pod, and what a writer lists is the writer's."""

from contextlib import nullcontext

import pytest

import operators
import tools
from harness import chart, objects, other_webhook
from harness.api import ref
from harness.wait import wait_for
from sequences import Sequence
from site_of_agents import ADDED, CATCH_ALL, CONTROL_PLANE, GPU, NO_EXECUTE, taint, tolerations

OWN = {"key": CONTROL_PLANE, "effect": "NoSchedule"}
TERM = {"matchExpressions": [{"key": "zone", "operator": "DoesNotExist"}]}
REQUIRED = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [TERM]}}
SHAPES = {
    "bare": {"affinity": {}},
    "own": {"tolerations": [OWN], "affinity": {"nodeAffinity": REQUIRED}},
}
BY_KUBECTL = [tools.client_side, tools.server_side, tools.replace]


@pytest.fixture(scope="module", params=[False, True], ids=["webhook alone", "with the policy"])
def has_policy(request):
    return request.param


@pytest.fixture(autouse=True)
def worker(site):
    site.add_nodes({"worker": ({}, [])})


class Applies:
    """A DaemonSet of each shape for each tool."""

    def __init__(self, site, some_tools=BY_KUBECTL):
        self.site = site
        self.all = [
            (tool, site.manifest(f"{tool.__name__.replace('_', '-')}-{shape}", **pod_spec))
            for tool in some_tools
            for shape, pod_spec in SHAPES.items()
        ]

    def stored(self):
        return [self.site.api.get(manifest) for _, manifest in self.all]

    def apply(self):
        for tool, manifest in self.all:
            tool(self.site, manifest)
        return {stored["metadata"]["generation"] for stored in self.stored()}


def test_while_the_webhook_is_down(site, has_policy):
    applies = Applies(site, tools.FOR_PEOPLE)
    assert applies.apply() == {1}
    site.add_nodes({"gpu": ({}, [taint(GPU)])})
    with site.outage():
        generations = applies.apply()
    if has_policy:
        assert generations == applies.apply() == {1}
        assert site.audit().findings == []
        return
    name = "server-side-own"
    assert tolerations(site.get(name)) == [OWN]
    applies.apply()
    assert site.generation(name) == 2
    [finding] = [finding for finding in site.audit().findings if finding["name"] == name]
    assert 'it has lost [{"operator":"Exists"}]' in finding["message"]
    assert (finding["severity"], finding.get("fix")) == ("medium", None)
    site.restart(name)
    assert tolerations(site.get(name)) == [OWN, CATCH_ALL]
    site.expect_nodes(["worker", "gpu"], name)


def test_the_policy_keeps_the_mark_of_a_repair_too(site, has_policy):
    manifest = objects.workload("Deployment", "web", site.namespace)
    site.api.create(manifest)
    mark = {"metadata": {"annotations": {"holdfast.dev/rollout-digest": "d"}}}
    site.api.patch(manifest, {"spec": {"template": mark}})
    with site.outage():
        template = site.api.replace(manifest).json["spec"]["template"]
    assert ("annotations" in template["metadata"]) == has_policy
    site.api.delete(manifest)


@pytest.mark.parametrize("setting", ["warn", "ignore", "gpu"])
def test_after_a_change_of_the_config(site, setting):
    applies = Applies(site)
    applies.apply()
    site.configure(setting)
    assert applies.apply() == {1}


def test_a_repeated_apply_is_not_even_stored(site):
    manifest = site.manifest(**SHAPES["own"])
    manifest["spec"]["template"]["spec"]["nodeSelector"] = {"pool": "none"}
    site.api.apply(manifest)
    site.pods()
    before = site.get()
    written = max(entry["time"] for entry in before["metadata"]["managedFields"])
    clock = ref("v1", "ConfigMap", "clock", site.namespace)
    wait_for(
        "the next second",
        lambda: (
            site.api.create(clock, dry_run=True).json["metadata"]["creationTimestamp"] > written
        ),
    )
    assert site.api.apply(manifest).json == before


def test_where_namespaces_cannot_be_read(site):
    applies = Applies(site)
    applies.apply()
    role = site.api.get(ref(objects.RBAC, "ClusterRole", chart.NAME))
    view = site.api.get(ref(objects.RBAC, "ClusterRoleBinding", f"{chart.NAME}-view"))
    blind = [rule for rule in role["rules"] if "namespaces" not in rule["resources"]]
    try:
        with site.outage():
            site.api.patch(role, {"rules": blind})
            site.api.patch(view, {"subjects": []})
        assert "mode enforce would" in site.api.create(site.manifest(), dry_run=True).warnings[0]
        assert applies.apply() == {1}
    finally:
        with site.outage():
            site.api.patch(role, {"rules": role["rules"]})
            site.api.patch(view, {"subjects": view["subjects"]})


def test_where_a_later_webhook_rewrites_the_template(site, tmp_path):
    def rewrite(daemonset):
        pod = objects.pod_spec(daemonset)
        others = [each for each in pod.get("tolerations", []) if each.get("key") != "spot"]
        return [
            *operators.set_in_pod_spec("containers/0/image", "mirror.example.com/agent@sha256:1"),
            *operators.set_in_pod_spec("nodeSelector", {"team": "a"}),
            *operators.set_in_pod_spec("tolerations", [*others, {"key": "spot"}]),
        ]

    with other_webhook.running(site.api, site.namespace, tmp_path, rewrite):
        elders, newer = Applies(site), Applies(site, tools.FOR_OPERATORS)
        site.configure("ignore")
        elders.apply()
        site.configure(None)
        newer.apply()
        site.add_nodes({"gpu": ({}, [taint(GPU)])})
        assert elders.apply() == newer.apply() == {1}
        assert all(CATCH_ALL in tolerations(stored) for stored in newer.stored())


@pytest.mark.parametrize("tool", tools.FOR_PEOPLE)
def test_a_catch_all_that_the_manifest_comes_to_list_is_never_taken_out(site, tool):
    site.add_nodes({"pci": ({"pool": "pci"}, [taint("pci")])})
    site.configure("every")
    tool(site, site.manifest(tolerations=[OWN]))
    listing = site.manifest(tolerations=[OWN, CATCH_ALL])
    listing["metadata"]["labels"] = {"version": "2"}
    tool(site, listing)
    assert site.generation() == 1
    site.configure("no-pci")
    site.restart()
    site.kubectl("annotate", "daemonset/agent", "holdfast.dev/undo=toleration")
    assert tolerations(site.get()) == [OWN, CATCH_ALL]


@pytest.mark.parametrize("tool", tools.FOR_PEOPLE)
def test_nor_is_one_that_was_withdrawn_before(site, tool):
    site.add_nodes({"pci": ({}, [taint("pci")])})
    site.configure("every")
    tool(site, site.manifest())
    site.configure("no-pci")
    site.restart()
    assert tolerations(site.get()) == []
    site.kubectl("rollout", "undo", "daemonset/agent")
    assert tolerations(site.get()) == []
    tool(site, site.manifest(tolerations=[CATCH_ALL]))
    assert tolerations(site.get()) == [CATCH_ALL]


@pytest.mark.parametrize("tool", BY_KUBECTL)
def test_a_catch_all_that_its_user_removes_stays_out(site, tool):
    site.configure("gpu")
    tool(site, site.manifest(tolerations=[OWN, CATCH_ALL]))
    tool(site, site.manifest(tolerations=[OWN]))
    assert CATCH_ALL not in tolerations(site.get())


def test_after_an_undo_a_replace_sets_what_it_likes(site, has_policy):
    site.create()
    site.kubectl("annotate", "daemonset/agent", "holdfast.dev/undo=toleration")
    with site.outage() if has_policy else nullcontext():
        tools.replace(site, site.manifest(tolerations=[CATCH_ALL]))
    assert tolerations(site.get()) == [CATCH_ALL]
    assert site.get()["metadata"]["annotations"]["holdfast.dev/undo"] == "toleration"


def test_a_copy_of_the_stored_object_can_be_applied(site):
    site.add_nodes({"gpu": ({}, [taint(GPU)])})
    stored = site.create().json
    copy = site.manifest() | {"spec": stored["spec"]}
    copy["metadata"]["annotations"] = {ADDED: stored["metadata"]["annotations"][ADDED]}
    for tool in BY_KUBECTL * 2:
        tool(site, copy)
        assert (site.generation(), tolerations(site.get())) == (1, [NO_EXECUTE])


def test_a_fix_that_drops_additions_stands(site):
    site.create(tolerations=[OWN])
    drop = '[{"op": "remove", "path": "/spec/template/spec/tolerations/1"}]'
    site.kubectl(
        "patch", "daemonset/agent", "--field-manager=holdfast-fix", "--type=json", "-p", drop
    )
    assert tolerations(site.get()) == [OWN]


def test_random_sequences(site, has_policy):
    Sequence(site, has_policy).play()
