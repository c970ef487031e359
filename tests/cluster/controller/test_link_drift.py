"""An operator that Holdfast has never seen: its links are inferred, learned, and then enforced."""

import json

import pytest
import yaml

import databases
from harness import commands, objects, programs
from harness.api import ref
from harness.wait import wait_for
from operators import assert_denied, assert_silent, assert_warned, set_in_pod_spec


@pytest.fixture(scope="module", autouse=True)
def database_crds(cluster):
    for crd in databases.CRDS:
        cluster.install_crd(crd)


def install(world, **options):
    world.install(["placement", "rollout"], extraOwners=databases.READABLE, **options)


def audit(world):
    return world.audit("-n", world.namespace)


def wait_until_learned(world, name):
    world.wait_for_state(f"/{world.namespace}/{name}\t", '"seen"')


def holdfast(world, *args):
    kubeconfig = world.cluster.kubeconfig()
    return programs.run(world.binary, *args, "--kubeconfig", kubeconfig).stdout


def test_stale_workloads_are_found_through_two_owners_with_their_cost_and_not_repaired(world):
    api, namespace = world.api, world.namespace
    world.node("a", "a")
    world.node("b", "b")
    spec = {part: {"nodeSelector": world.pool("b")} for part in databases.KINDS}
    shop = api.create(databases.owner("Shop", "main", namespace, **spec)).json
    database = databases.owner("Database", "main", namespace)
    database = api.create(objects.owned_by(shop, database)).json
    server = api.create(databases.workload(database, "server", nodeSelector=world.pool("a"))).json
    proxy = api.create(databases.workload(database, "proxy", nodeSelector=world.pool("gone"))).json
    wait_for("a pod on a node", lambda: world.nodes_with_pods("main-server") == {"a"})
    wait_for(
        "a pod with no node", lambda: "Unschedulable" in str(api.items("v1", "Pod", namespace))
    )
    install(world)

    report = audit(world)
    assert report.brief("result", "basis", "severity") == [("violation", "inferred", "high")] * 2
    found = {finding["name"]: finding for finding in report.findings}
    assert found["main-server"]["pods"] == {"misplaced": {"count": 1, "names": ["main-server-0"]}}
    assert found["main-proxy"]["pods"]["unscheduled"]["count"] == 1
    for part, cost in ("server", "on the wrong nodes"), ("proxy", "that cannot be scheduled"):
        message = world.wait_for_event("DriftFound", f"main-{part}")["message"]
        assert f"Shop {namespace}/main wants" in message
        assert f"in /spec/{part}/nodeSelector (the link is inferred)" in message
        assert f"Pods {cost}: main-{part}-" in message
        assert "It is not repaired: no profile confirms the fix" in message
    world.settle()
    assert [api.get(each)["metadata"]["generation"] for each in (server, proxy)] == [1, 1]

    api.patch(server, set_in_pod_spec("nodeSelector", world.pool("b")))
    world.wait_for_event("DriftCleared", "main-server")


def test_an_operator_that_follows_causes_no_event_and_a_person_is_only_warned(world):
    install(world)
    database, *workloads = databases.create(world.api, world.namespace, world.pool("a"))
    wait_until_learned(world, "main-server")
    operator = "system:serviceaccount:databases:operator"
    for selector in world.pool("b"), {"disk": "ssd"}, {}:
        databases.move(world.api, database, selector)
        dropped = dict.fromkeys([*world.pool("a"), "disk"])
        patch = {"spec": {"template": {"spec": {"nodeSelector": dropped | selector}}}}
        for workload in workloads:
            assert_silent(world.by_hand(workload, patch, user=operator))
    world.settle()
    assert world.reasons("main-server") + world.reasons("main-proxy") == []

    _, *workloads = databases.create(world.api, world.namespace, world.pool("a"), "other")
    patch = {"spec": {"template": {"spec": {"nodeSelector": world.pool("b")}}}}
    for workload in workloads:
        assert_warned(world.by_hand(workload, patch), "/other wants", "the link is inferred")


def test_a_learned_link_outlives_a_restart_finds_a_removed_value_and_can_be_dismissed(world):
    install(world)
    database, server, proxy = databases.create(world.api, world.namespace, world.pool("a"))
    wait_until_learned(world, "main-server")
    wait_until_learned(world, "main-proxy")
    world.kill_controller()
    world.api.patch(database, {"spec": dict.fromkeys(databases.KINDS)})
    world.release.start_controller()

    for part in databases.KINDS:
        message = world.wait_for_event("DriftFound", f"main-{part}")["message"]
        assert "no longer has" in message and "(the link is learned)" in message
        assert f"holdfast.dev/ignore-links=/spec/{part}/nodeSelector" in message
    assert audit(world).brief("result", "basis") == [("violation", "learned")] * 2

    for obj, part in (database, "server"), (proxy, "proxy"):
        dismissal = {"holdfast.dev/ignore-links": f"/spec/{part}/nodeSelector"}
        world.api.patch(obj, {"metadata": {"annotations": dismissal}})
        world.wait_for_event("DriftCleared", f"main-{part}")
    assert audit(world).findings == []
    for workload in server, proxy:
        assert databases.selector_of(world.api, workload) == world.pool("a")


def test_one_owner_teaches_a_link_for_another(world):
    def shop(name, wanted, found):
        # Nothing in this field's name says which workload it is for.
        spec = {"storage": {"nodeSelector": world.pool(wanted)}}
        owner = world.api.create(databases.owner("Shop", name, world.namespace, **spec)).json
        world.api.create(databases.workload(owner, "proxy"))
        server = databases.workload(owner, "server", nodeSelector=world.pool(found))
        return owner, world.api.create(server).json

    install(world)
    shop("stale", "b", "a")
    world.settle()
    owner, server = shop("healthy", "c", "c")
    wait_until_learned(world, "healthy-server")
    world.settle()
    assert world.reasons("stale-server") == []
    databases.move(world.api, owner, world.pool("d"), ["storage"])
    world.wait_for_event("DriftFound", "healthy-server")
    world.api.patch(server, set_in_pod_spec("nodeSelector", world.pool("d")))
    message = world.wait_for_event("DriftFound", "stale-server")["message"]
    assert "in /spec/storage/nodeSelector (the link is learned)" in message
    world.wait_for_state(f"Links/{databases.GROUP}/Shop\t", '"{owner}-server"', "/spec/storage/")
    assert audit(world).brief("name", "basis") == [("stale-server", "learned")]


def test_what_learn_prints_denies_and_repairs_once_the_chart_has_it(world):
    api, namespace = world.api, world.namespace
    world.node("a", "a")
    world.node("b", "b")
    world.run_pods()
    database, server, proxy = databases.create(api, namespace, world.pool("a"))
    strategies = {"parted": {"rollingUpdate": {"partition": 1}}, "manual": {"type": "OnDelete"}}
    held = {
        name: databases.create(api, namespace, world.pool("a"), name, updateStrategy=strategy)
        for name, strategy in strategies.items()
    }
    install(world)
    learned = holdfast(world, "learn", "--values", "-n", namespace, "--config", world.config_file())
    world.release.stop()
    world.release.upgrade(yaml.safe_load(learned), "--reuse-values")
    world.release.start()
    profiles = yaml.safe_load(world.config_file().read_text())["operators"]
    assert [each["name"] for each in profiles] == ["agent", f"learned-database.{databases.GROUP}"]

    edit = set_in_pod_spec("nodeSelector", world.pool("b"))
    for workload in server, proxy:
        answer = api.patch(workload, edit, check=False)
        assert_denied(answer, f"Database {namespace}/main wants", webhook="deployments")

    # These keep their pods, and no other repair waits for that.
    for name, (owner, workload, _) in held.items():
        databases.move(api, owner, world.pool("b"), ["server"])
        world.wait_for_event("Repaired", f"{name}-server")
        assert databases.selector_of(api, workload) == world.pool("b")
    databases.move(api, database, world.pool("b"))
    for part in databases.KINDS:
        world.wait_for_event("Repaired", f"main-{part}")
        wait_for("its pods", lambda part=part: world.nodes_with_pods(f"main-{part}") == {"b"})
    assert [world.nodes_with_pods(f"{name}-server") for name in held] == [{"a"}, {"a"}]


def test_a_typo_in_a_profile_is_reported_and_neither_denies_nor_repairs(world):
    api, namespace = world.api, world.namespace
    typo = databases.link("server", exact=True) | {"from": "/spec/server/nodeSelecter"}
    profiles = [
        {"name": "pointer", "owner": databases.OWNER, "links": [typo]},
        {
            "name": "kind",
            "owner": {"group": databases.GROUP, "kind": "Shpo", "resource": "shops"},
            "links": [databases.link("server")],
        },
    ]
    install(world, config={"operators": profiles})
    database, server, _ = databases.create(api, namespace, world.pool("a"))
    shop = api.create(databases.owner("Shop", "shop", namespace)).json
    api.create(databases.workload(shop, "server"))

    nearest = "has no /spec/server/nodeSelecter (the nearest field is /spec/server/nodeSelector)"
    found = {finding["name"]: finding for finding in audit(world).findings}
    assert [finding["result"] for finding in found.values()] == ["unknown"] * 2
    assert nearest in found["main-server"]["message"]
    assert "is for Shpo" in found["shop-server"]["message"]
    unknown = 'holdfast_findings{rule="placement",result="unknown"}'
    wait_for("the controller to agree", lambda: world.metric(unknown) == 2)
    coverage = holdfast(world, "coverage", "--config", world.config_file())
    assert nearest in coverage and "Shpo may be a misspelling of Shop" in coverage

    databases.move(api, database, world.pool("b"), ["server"])
    assert_warned(api.patch(server, set_in_pod_spec("nodeSelector", world.pool("b"))), nearest)
    world.settle()
    assert databases.selector_of(api, server) == world.pool("b")
    assert world.reasons("main-server") == []


def test_a_cronjob_is_learned_checked_audited_and_repaired_and_waits_for_no_rollout(world):
    api, namespace = world.api, world.namespace

    def wish(pool, tag):
        image = f"example.com/dump:{tag}"
        return {"schedule": "0 0 29 2 *", "nodeSelector": world.pool(pool), "image": image}

    for pool in "ab":
        world.node(pool, pool)
    owner = api.create(databases.owner("Shop", "main", namespace, backup=wish("a", 1))).json
    env = api.create(ref("v1", "ConfigMap", "env", namespace) | {"data": {"a": "1"}}).json
    dump = {"name": "c", "image": "example.com/dump:1"}
    dump["envFrom"] = [{"configMapRef": {"name": "env"}}]
    job = objects.cronjob("main-backup", namespace, nodeSelector=world.pool("a"), containers=[dump])
    api.create(objects.owned_by(owner, job))
    learned = holdfast(world, "learn", "--values", "-n", namespace)
    [profile] = yaml.safe_load(learned)["config"]["operators"]
    assert [link["kinds"] for link in profile["links"]] == [["CronJob"]] * 4
    assert {"/", "/spec/schedule"} < {link["to"] for link in profile["links"]}
    profile["links"] = [link for link in profile["links"] if not link["to"].startswith("/")]

    api.patch(env, {"data": {"a": "2"}})
    owner = api.patch(owner, {"spec": {"backup": wish("b", 2)}}).json
    manifests = [owner, api.get(job), ref("batch/v1", "Job", "once", namespace)]
    checked = commands.report(world.binary, "check", "-", stdin=json.dumps(manifests))
    for report in checked, world.audit("-n", namespace, stateless=True):
        assert report.status == 1
        assert report.brief("result", "path") == [
            ("violation", f"/spec/jobTemplate/spec/template/spec/{path}")
            for path in ("nodeSelector", "containers/0/image")
        ]

    for link in profile["links"]:
        link.pop("tentative", None)
    install(world, config={"operators": [profile]})
    wait_for("both repairs", lambda: audit(world).findings == [])
    pod = api.get(job)["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    assert (pod["nodeSelector"], pod["containers"][0]["image"]) == (
        world.pool("b"),
        "example.com/dump:2",
    )
    api.patch(env, {"data": {"a": "3"}})
    api.patch(owner, {"spec": {"backup": wish("a", 2)}})
    wait_for("the next repair", lambda: audit(world).findings == [])
    world.settle()
    assert set(world.reasons("main-backup")) <= {"DriftFound", "OperatorNudged", "Repaired"}
    assert world.record("rollout") == {}

    world.stop_controller()
    api.patch(owner, {"spec": {"backup": wish("b", 2)}})
    [(fix,)] = audit(world).brief("fix")
    programs.run("sh", "-c", fix, env=world.cluster.env() | {"PATH": programs.search_path()})
    assert audit(world).findings == []
    api.delete(job)
