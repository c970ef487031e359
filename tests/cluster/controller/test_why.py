"""`holdfast why` and `holdfast wait`, with Kubernetes' own controllers and scheduler at work."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import commands, objects, programs
from harness.api import ref
from harness.wait import wait_for

GROUP = "shop.example.com"
TZ = [{"name": "TZ", "value": "Europe/Oslo"}]
MERGE = {"Content-Type": "application/merge-patch+json"}


@pytest.fixture(scope="module")
def shops(cluster):
    crd = objects.crd(GROUP, "Shop", "shops")
    crd["spec"]["names"]["shortNames"] = ["sh"]
    crd["spec"]["versions"][0]["subresources"] = {"status": {}}
    cluster.install_crd(crd)


def ask(world, command, *words):
    access = "--kubeconfig", world.cluster.kubeconfig(), "-n", world.namespace
    return commands.report(world.binary, command, *words, *access)


def answer_with(world, part, *words):
    seen = []

    def is_told():
        seen[:] = [ask(world, "why", *words)]
        return part in seen[0].document["answer"]

    try:
        wait_for(part, is_told)
    except TimeoutError as error:
        raise TimeoutError(f"{error}\n{json.dumps(seen[0].document)}") from None
    return seen[0]


def shop(world, spec, name="main"):
    return world.api.create(ref(f"{GROUP}/v1", "Shop", name, world.namespace) | {"spec": spec}).json


def observe(world, owner):
    status = {"observedGeneration": world.api.get(owner)["metadata"]["generation"]}
    world.api.request("PATCH", f"{world.api.path(owner)}/status", {"status": status}, headers=MERGE)


def daemonset(world, name, pool="a", container=None, **pod):
    containers = [{"name": "agent", "image": "example.com/agent:1"} | (container or {})]
    return objects.daemonset(
        name, world.namespace, nodeSelector=world.pool(pool), containers=containers, **pod
    )


def test_why_an_agent_is_not_on_a_node(world, shops):
    world.node("plain", "a")
    world.node("gpu", "a", [{"key": "gpu", "effect": "NoSchedule"}])
    plain, gpu = f"{world.namespace}-plain", f"{world.namespace}-gpu"
    listed = {"tolerations": [{"key": "spot", "operator": "Exists"}]}
    port = {"ports": [{"containerPort": 80, "hostPort": 80}]}
    owner = shop(world, listed)
    world.api.create(objects.owned_by(owner, daemonset(world, "driver", container=port, **listed)))
    world.run_pods()
    answer_with(world, "is in order", "ds/driver", "--node", plain)
    world.api.create(daemonset(world, "elsewhere", "b"))
    world.api.create(daemonset(world, "second", container=port))
    world.api.create(daemonset(world, "huge", container={"resources": {"requests": {"cpu": "9"}}}))

    told = answer_with(world, "does not tolerate the taint gpu", "ds/driver", "--node", gpu)
    assert told.status == 1
    programs.run("sh", "-c", told.document["mend"], env=world.cluster.env())
    assert world.api.get(owner)["spec"]["tolerations"][1]["key"] == "gpu"
    answer_with(world, "wants the label pool=b", "daemonset/elsewhere", "--node", plain)
    answer_with(world, "host port 80/TCP with pod", "ds/second", "--node", plain)
    answer_with(world, "no room for the cpu", "ds/huge")
    [pending] = [
        p
        for p in world.api.items("v1", "Pod", world.namespace)
        if p["metadata"]["labels"]["app"] == "huge"
    ]
    answer_with(world, "no room for the cpu", f"pod/{pending['metadata']['name']}")
    answer_with(world, "no room for the cpu", f"node/{plain}")

    restricted = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    world.api.patch(ref("v1", "Namespace", world.namespace), restricted)
    world.api.create(daemonset(world, "refused"))
    answer_with(world, "violates PodSecurity", "ds/refused", "--node", plain)


def install_operator(world):
    account = world.api.create(ref("v1", "ServiceAccount", "keeper", world.namespace)).json
    rules = [{"apiGroups": [GROUP], "resources": ["shops", "shops/status"], "verbs": ["*"]}]
    role = world.api.create(objects.role("keeper", world.namespace) | {"rules": rules}).json
    world.api.create(objects.binding(role, account))
    pod = {"nodeSelector": world.pool("a"), "serviceAccountName": "keeper"}
    return world.api.create(
        objects.workload("Deployment", "shop-operator", world.namespace, **pod)
    ).json, role


def test_why_an_edit_did_nothing(world, shops, tmp_path):
    world.node("n", "a")
    world.run_pods()
    operator, role = install_operator(world)
    owner = shop(world, {"flavour": "plain"})
    store = objects.workload("StatefulSet", "main", world.namespace, nodeSelector=world.pool("a"))
    world.api.create(objects.owned_by(owner, store))
    observe(world, owner)
    healthy = answer_with(world, "is in order", "sh/main")
    assert healthy.status == 0 and "1 of the 1 fields" in healthy.document["notChecked"][0]

    world.api.patch(owner, {"spec": {"env": TZ}})
    observe(world, owner)
    answer_with(world, "variable TZ is absent", "shops/main")
    world.api.patch(operator, {"spec": {"replicas": 0}})
    assert (
        answer_with(world, "scaled to 0", "shop/main").document["answer"].startswith("Its operator")
    )
    world.api.patch(operator, {"spec": {"replicas": 1}})
    world.api.delete(role)
    assert (
        answer_with(world, "lost its role", "sts/main")
        .document["answer"]
        .startswith("Its operator")
    )

    stuck = shop(world, {"flavour": "plain"}, "stuck")
    web = objects.workload("Deployment", "stuck", world.namespace, nodeSelector=world.pool("a"))
    world.api.create(objects.owned_by(stuck, web))
    wait_for("its pod", lambda: world.api.get(web)["status"].get("availableReplicas"))
    world.api.patch(web, {"spec": {"template": {"spec": {"nodeSelector": {"pool": "none"}}}}})
    config = tmp_path / "config.yaml"
    config.write_text("{apiVersion: holdfast.dev/v1, kind: Config, rolloutTimeout: 1s}")
    answer_with(world, "its rollout has stalled", "deploy/stuck", "--config", config)


def test_rights_are_blamed_for_an_unknown_operator_only_if_they_lack(world, shops):
    world.node("n", "a")
    world.cluster.install_crd(objects.crd("unkept.example.org", "Stall", "stalls"))
    stall = ref("unkept.example.org/v1", "Stall", "main", world.namespace)
    owner = world.api.create(stall | {"spec": {"nodeSelector": world.pool("b")}}).json
    world.api.create(objects.owned_by(owner, daemonset(world, "main")))
    assert ask(world, "why", "stall/main").document["tree"]["steps"][0]["state"] == "not found"

    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
    access = "--kubeconfig", world.cluster.limited_kubeconfig(world.namespace, rules)
    told = commands.report(world.binary, "why", "stall/main", "-n", world.namespace, *access)
    assert any("its operator, since you may not list" in s for s in told.document["notChecked"])


def test_wait_passes_only_once_the_operator_has_followed(world, shops):
    world.node("n", "a")
    world.run_pods()
    owner = shop(world, {"flavour": "plain"})
    web = objects.workload("Deployment", "main", world.namespace, nodeSelector=world.pool("a"))
    world.api.create(objects.owned_by(owner, web))
    observe(world, owner)
    world.api.patch(owner, {"spec": {"env": TZ}})

    unseen = ask(world, "wait", "shop/main", "--timeout", "1s")
    assert unseen.status == 1 and "Waiting for its operator to see generation 2" in unseen.stderr
    observe(world, owner)
    ignored = ask(world, "wait", "deploy/main", "--timeout", "3s")
    assert ignored.status == 1 and "variable TZ is absent" in ignored.document["answer"]

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ask, world, "wait", "shop/main")
        with pytest.raises(TimeoutError):
            waiting.result(timeout=20)
        container = {"name": "agent", "image": "example.com/agent:1", "env": TZ}
        world.api.patch(web, {"spec": {"template": {"spec": {"containers": [container]}}}})
        assert waiting.result().status == 0
    assert world.api.get(web)["status"]["updatedReplicas"] == 1

    world.api.patch(owner, {"spec": {"flavour": "of no child"}})
    observe(world, owner)
    assert ask(world, "wait", "shop/main").status == 0

    seen_before = {"type": "Ready", "status": "True", "observedGeneration": 1}
    status = {"status": {"observedGeneration": None, "conditions": [seen_before]}}
    world.api.request("PATCH", f"{world.api.path(owner)}/status", status, headers=MERGE)
    assert "to see generation 3" in ask(world, "wait", "shop/main", "--timeout", "1s").stderr
