"""An owner is held against all its children. The tests play its operator, step by step, under one
release with the chart's default values and rights, but for short waits."""

import json
import random
import time

import pytest
import yaml

from harness import chart, commands, objects, programs
from harness.api import ref
from harness.wait import wait_for
from world import GRACE_S, RULES

OPENSHIFT = "operator.openshift.io"
GROUP = "db.example.com"
PASSWORDS = ["hunter2-in-env", "hunter2-in-arg", "hunter2-in-file"]
UNKNOWNS = 'holdfast_findings{rule="settings",result="unknown"}'
NOTE = "example.com/team"


def values(*repaired):
    rules = {rule: {"gracePeriod": f"{2 * GRACE_S}s", "repair": rule in repaired} for rule in RULES}
    return {"config": {"rules": rules, "ownerLag": "1s"}}


@pytest.fixture(scope="module")
def release(cluster, binary, tmp_path_factory):
    for crd in (
        objects.crd(OPENSHIFT, "ServiceCA", "servicecas", "Cluster"),
        objects.crd(f"imageregistry.{OPENSHIFT}", "Config", "configs", "Cluster"),
        objects.crd(GROUP, "Database", "databases"),
        objects.crd(GROUP, "Flock", "flocks"),
        objects.crd("wgpolicyk8s.io", "PolicyReport", "policyreports", version="v1alpha2"),
    ):
        cluster.install_crd(crd)
    with chart.installed(cluster, binary, tmp_path_factory.mktemp("release"), values()) as made:
        yield made


@pytest.fixture
def world(world, release):
    world.release = release
    world.node("one", "a")
    world.run_pods()
    return world


def told(world, name, *parts, kind=None, reason="DriftFound"):
    def find():
        return [
            event
            for event in world.events(name, kind)
            if event["reason"] == reason and all(part in event["message"] for part in parts)
        ]

    try:
        return wait_for(f"an Event on {name} with {parts}", find)[-1]
    except TimeoutError as error:
        raise TimeoutError(f"{error}\n{world.release.controller.log_text[-3000:]}") from None


def warnings(world):
    events = world.api.items("v1", "Event", world.namespace)
    ours = [e for e in events if e["source"].get("component") == "holdfast"]
    return [e["message"] for e in ours if e["type"] == "Warning" and "canary" not in e["message"]]


def restart(world):
    world.stop_controller()
    world.release.start_controller()


def wait_for_rest(world, name, kind):
    def rests():
        workload = world.get(name, kind)
        status = workload["status"]
        counts = {status.get(key, 0) for key in ("replicas", "updatedReplicas", "readyReplicas")}
        is_seen = status.get("observedGeneration") == workload["metadata"]["generation"]
        return is_seen and counts == {workload["spec"]["replicas"]}

    wait_for(f"the rollout of {name}", rests)


def wait_out_the_race(world):
    """An edit that comes within seconds of a child's change counts as its cause."""
    world.settle()
    time.sleep(3)


def test_an_operator_that_sets_no_owner_reference_ignores_its_log_level_and_config_map(world):
    api, namespace = world.api, world.namespace
    config = ref("v1", "ConfigMap", "signing-cabundle", namespace) | {"data": {"ca": "first"}}
    api.create(config)
    container = {"name": "controller", "image": "example.com/ca:1", "args": ["-v=2"]}
    volumes = [{"name": "bundle", "configMap": {"name": "signing-cabundle"}}]
    container["volumeMounts"] = [{"name": "bundle", "mountPath": "/bundle"}]
    made = objects.workload(
        "Deployment", "service-ca", namespace, containers=[container], volumes=volumes
    )
    deployment = api.create(made).json
    world.add_old_pod("service-ca")
    named = {"group": "apps", "resource": "deployments", "namespace": namespace}
    owner = ref(f"{OPENSHIFT}/v1", "ServiceCA", "cluster") | {
        "spec": {"managementState": "Managed", "logLevel": "Normal"},
        "status": {"generations": [named | {"name": "service-ca", "lastGeneration": 1}]},
    }
    api.create(owner)
    world.wait_for_state(f"{OPENSHIFT}/ServiceCA//cluster\t", "history")
    world.wait_for_state(f"/{namespace}/service-ca\t", "inputs")
    world.settle()

    api.patch(owner, {"spec": {"logLevel": "Debug"}})
    told(world, "cluster", "[settings]", "/spec/logLevel", kind="ServiceCA")
    api.patch(config, {"data": {"ca": "second"}})
    told(world, "service-ca", "[rollout]", "signing-cabundle")
    assert {"settings", "rollout"} <= {f["rule"] for f in world.audit().findings}

    def mend(verbosity):
        args = {"op": "replace", "path": "/spec/template/spec/containers/0/args"}
        api.patch(deployment, [args | {"value": [f"-v={verbosity}"]}])

    mend(4)
    told(world, "cluster", "[settings]", kind="ServiceCA", reason="DriftCleared")
    told(world, "service-ca", "[rollout]", reason="DriftCleared")
    before = world.reasons("cluster", "ServiceCA"), world.reasons("service-ca")
    # However long these writes take, the operator follows within the grace period.
    with world.controller_paused():
        api.patch(owner, {"spec": {"logLevel": "Trace"}})
        api.patch(config, {"data": {"ca": "third"}})
        mend(6)
    world.settle()
    world.settle()
    assert (world.reasons("cluster", "ServiceCA"), world.reasons("service-ca")) == before
    api.delete(owner)


SPEC = {
    "replicas": 1,
    "logLevel": "info",
    "env": [{"name": "DB_PASSWORD", "value": PASSWORDS[0]}],
    "args": [f"--token={PASSWORDS[1]}"],
    "config": {"password": PASSWORDS[2], "cacheSize": 512},
    "podAnnotations": {NOTE: "red"},
    "service": {"type": "ClusterIP", "port": 5432},
    "podDisruptionBudget": {"maxUnavailable": 1},
    "ingress": {"enabled": True, "host": "db.example.com"},
    "backupWindow": "sunday",
}


class Database:
    def __init__(self, world, name="main"):
        self.api, self.name, self.namespace = world.api, name, world.namespace
        owner = ref(f"{GROUP}/v1", "Database", name, self.namespace) | {"spec": SPEC}
        self.owner = self.api.create(owner).json
        self.scaled_to = None
        self.key = f"{GROUP}/Database/{self.namespace}/{name}"
        self.reconcile()

    def child(self, api_version, kind, suffix="", **content):
        made = ref(api_version, kind, self.name + suffix, self.namespace)
        return objects.owned_by(self.owner, made | content)

    def children(self):
        spec, labels = self.owner["spec"], {"app": self.name}
        container = {
            "name": "db",
            "image": "example.com/db:1",
            "env": spec["env"],
            "args": [*spec["args"], f"--log-level={spec['logLevel']}"],
        }
        pod = {"containers": [container], "terminationGracePeriodSeconds": 0}
        metadata = {"labels": labels, "annotations": spec.get("podAnnotations", {})}
        selector = {"selector": {"matchLabels": labels}}
        template = {"metadata": metadata, "spec": pod}
        size = {"replicas": self.scaled_to or spec["replicas"]}
        rolling = {"serviceName": self.name, "template": template}
        yield self.child("apps/v1", "StatefulSet", spec=selector | size | rolling)
        ports = [{"name": "db", "port": spec["service"]["port"]}]
        service = {"type": spec["service"]["type"], "selector": labels, "ports": ports}
        yield self.child("v1", "Service", spec=service)
        budget = selector | spec["podDisruptionBudget"]
        yield self.child("policy/v1", "PodDisruptionBudget", spec=budget)
        text = "password = {password}\ncache_size = {cacheSize}\n".format(**spec["config"])
        yield self.child("v1", "ConfigMap", "-config", data={"db.conf": text})
        if spec["ingress"]["enabled"]:
            rules = [{"host": spec["ingress"]["host"]}]
            yield self.child("networking.k8s.io/v1", "Ingress", spec={"rules": rules})

    def edit(self, **spec):
        self.owner = self.api.patch(self.owner, {"spec": spec}).json

    def reconcile(self):
        for child in self.children():
            self.api.apply(child, "db-operator")


def bare_pod(owner, name, **spec):
    container = {"name": "bird", "image": "example.com/bird:1"}
    pod = {"containers": [container], "terminationGracePeriodSeconds": 0} | spec
    return objects.owned_by(owner, ref("v1", "Pod", name, owner["metadata"]["namespace"])) | {
        "spec": pod
    }


def test_a_healthy_operator_causes_no_warning_and_bare_pods_that_lag_do(world):
    api, namespace = world.api, world.namespace
    wait_for("its account", lambda: api.exists(ref("v1", "ServiceAccount", "default", namespace)))
    flock = ref(f"{GROUP}/v1", "Flock", "geese", namespace)
    flock = api.create(flock | {"spec": {"nodeSelector": world.pool("a")}}).json
    pod = api.create(bare_pod(flock, "geese-1", nodeSelector=world.pool("a"))).json
    world.wait_for_state(f"/Flock/{namespace}/geese\t", "history")
    database = Database(world)
    world.wait_for_state(f"{database.key}\t", "Ingress")

    def edit(**spec):
        database.edit(**spec)
        database.reconcile()
        wait_for_rest(world, "main", "StatefulSet")

    edit(replicas=2)
    edit(logLevel="debug", podAnnotations={NOTE: "blue"})
    edit(env=[{"name": "MODE", "value": "fast"}], args=["--workers=7"])
    edit(service={"type": "NodePort", "port": 6432}, podDisruptionBudget={"maxUnavailable": 2})
    restart(world)
    edit(ingress={"host": "data.example.com"})
    edit(ingress={"enabled": False})
    api.delete(ref("networking.k8s.io/v1", "Ingress", "main", namespace))
    edit(config={"cacheSize": 1024}, podAnnotations=None)
    target = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "main"}
    scaler = ref("autoscaling/v2", "HorizontalPodAutoscaler", "scaler", namespace)
    api.create(scaler | {"spec": {"scaleTargetRef": target, "minReplicas": 3, "maxReplicas": 3}})
    database.scaled_to = 3
    edit(backupWindow="monday")
    selector = {"kubernetes.io/os": "linux"}
    api.replace(api.get(flock) | {"spec": {"nodeSelector": selector}})
    api.delete(pod)
    api.create(bare_pod(flock, "geese-2", nodeSelector=selector))
    world.settle()
    restart(world)
    world.settle()
    world.settle()
    assert warnings(world) == []

    api.patch(flock, {"spec": {"nodeSelector": world.pool("b")}})
    told(world, "geese", "[placement]", f"Pod {namespace}/geese-2")
    assert ("placement", "geese-2") in world.audit("-n", namespace).brief("rule", "name")


def test_links_outlast_a_restart_and_no_password_shows(world):
    api, namespace = world.api, world.namespace
    database, other = Database(world), Database(world, "other")
    for each in database, other:
        wait_for_rest(world, each.name, "StatefulSet")
        world.wait_for_state(f"{each.key}\t", "Ingress", "podAnnotations")
    wait_out_the_race(world)
    outputs = [command(world, "learn")]

    database.edit(retention="weekly")
    idle = told(world, "main", "/spec/retention", kind="Database")
    assert idle["type"] == "Normal"
    other.edit(retention="daily")
    told(world, "other", "/spec/retention", kind="Database")
    api.patch(ref("v1", "Service", "other", namespace), {"metadata": {"labels": {"keep": "24h"}}})
    wait_for("the edit to matter", lambda: world.events("main", "Database")[-1]["type"] != "Normal")
    assert "has reached one before" in world.events("main", "Database")[-1]["message"]

    world.wait_for_state(f"{database.key}\t", '"events":2')
    outputs.append(world.release.controller.log_text)
    world.stop_controller()
    api.delete(ref("v1", "Service", "other", namespace))
    database.edit(podAnnotations=None, ingress={"enabled": False}, retention=None)
    world.release.start_controller()
    told(world, "other", "[children]", "Service other is gone", kind="Database")
    told(world, "main", "[children]", f"Ingress {namespace}/main", kind="Database")
    told(world, "main", "[settings]", f"StatefulSet {namespace}/main", NOTE, kind="Database")

    changed = [password + "-new" for password in PASSWORDS]
    database.edit(
        env=[{"name": "DB_PASSWORD", "value": changed[0]}],
        args=[f"--token={changed[1]}"],
        config={"password": changed[2]},
    )
    told(world, "main", "[settings]", "DB_PASSWORD", kind="Database")
    world.settle()
    before = world.reasons("main"), world.reasons("other")
    outputs.append(world.release.controller.log_text)
    restart(world)
    world.settle()
    assert (world.reasons("main"), world.reasons("other")) == before

    reports = api.items("wgpolicyk8s.io/v1alpha2", "PolicyReport", namespace)
    assert {r["scope"]["name"] for r in reports if r["scope"]["kind"] == "Database"} == {
        "main",
        "other",
    }
    audits = [command(world, "audit", "-o", form) for form in ("text", "json", "sarif", "html")]
    assert all("DB_PASSWORD" in audit and "Service other is gone" in audit for audit in audits)
    surveys = [command(world, "learn"), command(world, "coverage")]
    assert all("Database" in survey for survey in surveys)
    outputs += [*audits, *surveys, world.state(), world.release.controller.log_text]
    outputs += [json.dumps(reports), json.dumps(api.items("v1", "Event", namespace))]
    assert [output for output in outputs if "hunter2" in output] == []


def command(world, *args):
    flags = ("--kubeconfig", world.cluster.kubeconfig(), "--config", world.config_file())
    place = ("-n", world.namespace, "--state-namespace", chart.NAMESPACE)
    done = programs.run(world.binary, *args, *flags, *place, check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout + done.stderr


def test_large_config_maps_are_compared_within_bounds(world):
    api, namespace = world.api, world.namespace

    def flock(name, count):
        owner = ref(f"{GROUP}/v1", "Flock", name, namespace) | {"spec": {"cacheSize": 512}}
        owner = api.create(owner).json
        for number in range(count):
            data = {"bulk": random.randbytes(480_000).hex()}
            made = ref("v1", "ConfigMap", f"{name}-{number}", namespace) | {"data": data}
            api.create(objects.owned_by(owner, made))
        return owner

    Database(world)  # With no owner of a workload or a pod, ConfigMaps are not followed.
    small = flock("small", 1)
    world.wait_for_state(f"/Flock/{namespace}/small\t", "cacheSize")
    large = flock("large", 24)
    wait_for("an unknown", lambda: world.metric(UNKNOWNS) == 1)
    api.patch(small, {"spec": {"cacheSize": 768}})
    told(world, "small", "[settings]", "/spec/cacheSize")
    assert world.reasons("large") == []
    api.request("DELETE", api.collection_path("v1", "ConfigMap", namespace))
    for owner in small, large:
        api.delete(owner)
    wait_for("no record", lambda: f"/Flock/{namespace}/" not in world.state())


def test_a_kind_of_child_that_may_not_be_listed_is_done_without(world):
    api, namespace = world.api, world.namespace
    database = Database(world)
    wait_for_rest(world, "main", "StatefulSet")
    world.wait_for_state(f"{database.key}\t", "Ingress", "podAnnotations")
    world.stop_controller()
    role = api.get(ref(objects.RBAC, "ClusterRole", f"{chart.NAME}-audit"))
    withheld = {"services", "poddisruptionbudgets", "ingresses", "horizontalpodautoscalers"}
    rules = [rule for rule in role["rules"] if not withheld & set(rule["resources"])]
    api.apply(ref(objects.RBAC, "ClusterRole", role["metadata"]["name"]) | {"rules": rules}, "helm")
    api.delete(ref(objects.RBAC, "ClusterRoleBinding", f"{chart.NAME}-audit-view"))
    token = world.cluster.service_account_token(chart.NAMESPACE, chart.CONTROLLER)
    limited = world.connect(token)
    services = api.collection_path("v1", "Service")
    wait_for("the loss", lambda: not limited.request("GET", services, check=False).ok)
    world.release.start_controller()
    world.settle()
    world.settle()
    assert warnings(world) == []
    assert world.metric('holdfast_watches_failing{reason="forbidden"}') == 0

    database.edit(logLevel="debug")
    told(world, "main", "[settings]", f"StatefulSet {namespace}/main", kind="Database")
    kubeconfig = yaml.safe_load(world.cluster.kubeconfig().read_text())
    kubeconfig["users"][0]["user"] = {"token": token}
    path = world.cluster.kubeconfig().with_name("limited.kubeconfig")
    path.write_text(yaml.safe_dump(kubeconfig))
    flags = ("--kubeconfig", path, "-n", namespace, "--state-namespace", chart.NAMESPACE)
    report = commands.report(world.binary, "audit", *flags)
    assert [f["rule"] for f in report.findings if f["rule"] != "rbac"] == ["settings"]
    passed = [entry["message"] for entry in report.document["passedOver"]]
    assert len([message for message in passed if "the kind Service," in message]) == 1


def test_a_guess_holds_back_no_toleration_and_repairs_nothing(world):
    """It stops the webhook, and so comes last."""
    api, namespace = world.api, world.namespace
    world.release.upgrade(values("toleration", "placement", "rollout"))
    restart(world)
    named = {"group": "apps", "resource": "daemonsets", "namespace": namespace, "name": "node-ca"}
    infra = {"key": "infra", "operator": "Exists"}
    owner = ref(f"imageregistry.{OPENSHIFT}/v1", "Config", "cluster") | {
        "spec": {"tolerations": [infra], "nodeSelector": world.pool("a")},
        "status": {"generations": [named]},
    }
    api.create(owner)
    made = objects.daemonset("node-ca", namespace, nodeSelector={"kubernetes.io/os": "linux"})
    admitted = api.create(made, dry_run=True).json
    assert objects.CATCH_ALL in objects.pod_spec(admitted)["tolerations"]

    world.stop_webhook()
    api.create(made)
    world.wait_for_state("/Config//cluster\t", "history")
    told(world, "node-ca", "[placement]", "Config cluster")
    wait_for("its repair", lambda: objects.pod_spec(world.get("node-ca")).get("tolerations"))
    world.settle()
    pod = objects.pod_spec(world.get("node-ca"))
    assert pod["tolerations"] == [objects.CATCH_ALL]
    assert pod["nodeSelector"] == {"kubernetes.io/os": "linux"}
