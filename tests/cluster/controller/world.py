"""One test's namespace, its stand-in operator, and a Holdfast release that watches them."""

import itertools
import json
import re
import signal
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace
from urllib.parse import quote

import operators
from harness import chart, commands, objects, released, stand_in_operator
from harness.api import ref
from harness.server import plain_get
from harness.tripwire import Tripwire
from harness.wait import PATIENCE_S, wait_for

GRACE_S = 1
RESTARTS = itertools.count(1)
RULES = [
    "toleration",
    "placement",
    "rbac",
    "rollout",
    "upgrade",
    "settings",
    "children",
    "progress",
]
RECORD = "example.com/last-applied"
CATCH_ALL = [objects.CATCH_ALL]


class World:
    def __init__(self, cluster, namespace, binary, stack, install):
        self.cluster, self.api, self.namespace, self.binary = (
            cluster,
            cluster.api,
            namespace,
            binary,
        )
        self.release = None
        self._stack, self._install = stack, install
        self._cluster_scoped = []
        self._templates = {}

    def clean_up(self):
        for kind in "DaemonSet", "Deployment", "StatefulSet":
            self.api.request("DELETE", self.api.collection_path("apps/v1", kind, self.namespace))
        for obj in self._cluster_scoped:
            self.api.delete(obj, check=False)
        state = f"/api/v1/namespaces/{chart.NAMESPACE}"
        self.api.request("DELETE", f"{state}/configmaps?labelSelector=holdfast.dev/state")
        self.api.request("DELETE", f"{state}/secrets/holdfast-digest-key", check=False)

    def values(self, repair=(), profile=None, config=None, taints=None, **values):
        agent = operators.VALUES["config"]["operators"][0] | {
            "rbac": {"labels": {"operator": self.namespace}, "recordAnnotation": RECORD}
        }
        rules = {rule: {"repair": rule in repair, "gracePeriod": f"{GRACE_S}s"} for rule in RULES}
        rules["toleration"] |= {"taints": taints} if taints else {}
        return values | {
            "config": {"rules": rules, "operators": [agent | (profile or {})], **(config or {})}
        }

    def install(self, repair=(), restore=False, **options):
        values = self.values(repair, **options)
        self.release = self._install(
            values | {"repair": {"restoreNames": [self.namespace] if restore else []}}
        )
        self.settle()

    def run_behind_tripwire(self, directory, repair=()):
        """Only the controller, in place of a release."""
        self.api.apply(ref("v1", "Namespace", chart.NAMESPACE))
        tripwire = self._stack.enter_context(closing(Tripwire(self.cluster, directory)))
        self.start_behind(tripwire, self.values(repair)["config"])
        return tripwire

    def start_behind(self, tripwire, config):
        controller = tripwire.run_controller(self.binary, chart.NAMESPACE, config)
        self._stack.callback(controller.stop)
        self.release = SimpleNamespace(controller=controller)

    @contextmanager
    def controller_paused(self):
        process = self.release.controller.process
        process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            process.send_signal(signal.SIGCONT)

    def connect(self, token):
        return self._stack.enter_context(closing(self.cluster.connect(token)))

    def keep_going(self, step):
        self._stack.enter_context(stand_in_operator.repeating(step))

    def run_pods(self):
        api = self.connect(self.cluster.token("admin"))
        self.keep_going(lambda: stand_in_operator.mark_pods_ready(api, self.namespace))

    def add_old_pod(self, name):
        """A running pod of that workload, which takes no node. It restarts with each rollout."""
        keeper = self.api.apply(ref("v1", "ServiceAccount", name, self.namespace)).json
        self.cluster.restore(objects.old_pod(keeper))
        is_first = not self._templates
        self._templates[name] = self._read_templates(self.api, name).get(name)
        if is_first:
            api = self.connect(self.cluster.token("admin"))
            self.keep_going(lambda: self._restart_rolled(api))

    def _read_templates(self, api, name=None):
        query = f"?fieldSelector=metadata.name%3D{name}" if name else ""
        return {
            workload["metadata"]["name"]: workload["spec"]["template"]
            for plural in ("daemonsets", "deployments")
            for workload in api.request(
                "GET", f"/apis/apps/v1/namespaces/{self.namespace}/{plural}{query}"
            ).json["items"]
        }

    def _restart_rolled(self, api):
        for name, template in self._read_templates(api).items():
            if self._templates.get(name) not in (None, template):
                running = {"startedAt": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
                # Without the count, a second restart within a second would be no write.
                status = {
                    "name": "c",
                    "restartCount": next(RESTARTS),
                    "state": {"running": running},
                }
                api.request(
                    "PATCH",
                    f"/api/v1/namespaces/{self.namespace}/pods/{name}-old/status",
                    {"status": {"containerStatuses": [status]}},
                    headers={"Content-Type": "application/merge-patch+json"},
                )
            if name in self._templates:
                self._templates[name] = template

    def wait_for_restart(self, name):
        pod = ref("v1", "Pod", f"{name}-old", self.namespace)
        wait_for("its restart", lambda: "containerStatuses" in self.api.get(pod)["status"])

    def pool(self, name):
        return {"kubernetes.io/os": "linux", "test": self.namespace, "pool": name}

    def node(self, name, pool, taints=None):
        node = objects.node(f"{self.namespace}-{name}", self.pool(pool), taints)
        self._cluster_scoped.append(node)
        self.api.create(node)
        self.api.patch(node, {"spec": {"taints": taints}})

    def nodes_with_pods(self, app):
        pods = [
            p
            for p in self.api.items("v1", "Pod", self.namespace)
            if p["metadata"]["labels"]["app"] == app and p["metadata"]["name"] != f"{app}-old"
        ]
        return {pod["spec"].get("nodeName", "").removeprefix(f"{self.namespace}-") for pod in pods}

    def operator(self, spec=None, kind="Agent", rbac=False, **behaviour):
        """Starts one, under a ServiceAccount of its own, with an owner and a DaemonSet `agent`."""
        account = self.api.create(ref("v1", "ServiceAccount", "operator", self.namespace)).json
        rights = objects.binding(objects.role("cluster-admin"), account) | {
            "metadata": {"name": f"{self.namespace}-operator"}
        }
        self.api.create(rights)
        api = self.connect(self.cluster.service_account_token(self.namespace, "operator"))
        wait_for("its rights", lambda: api.request("GET", self.api.path(account), check=False).ok)
        spec = spec or {"nodeSelector": self.pool("a"), "tolerations": CATCH_ALL}
        owner = operators.create_owner(self.cluster, kind, "main", self.namespace, **spec)
        role = objects.role(self.namespace)
        roles = (
            [
                objects.labelled({"operator": self.namespace}, obj)
                for obj in (role, objects.binding(role, account))
            ]
            if rbac
            else []
        )
        self._cluster_scoped += [rights, *roles]
        operator = stand_in_operator.Operator(
            api, owner, "agent", self.namespace, roles, **behaviour
        )
        self.keep_going(operator.reconcile)
        return operator

    def owned(self, name="agent"):
        """A DaemonSet on pool `a`, and an owner of the same name that no operator looks at."""
        spec = {"nodeSelector": self.pool("a"), "tolerations": CATCH_ALL}
        owner = operators.create_owner(self.cluster, "Agent", name, self.namespace, **spec)
        self.api.create(objects.owned_by(owner, objects.daemonset(name, self.namespace, **spec)))
        return owner

    def move(self, owner, pool):
        self.api.patch(owner, {"spec": {"nodeSelector": self.pool(pool)}})

    def get(self, name="agent", kind="DaemonSet"):
        return self.api.get(ref("apps/v1", kind, name, self.namespace))

    def generation(self, name="agent"):
        return self.get(name)["metadata"]["generation"]

    def events(self, name="agent", kind=None):
        """In the order in which they were stored."""
        selector = quote(f"source=holdfast,involvedObject.name={name}")
        found = [
            event
            for event in self.api.request("GET", f"/api/v1/events?fieldSelector={selector}").json[
                "items"
            ]
            # Without a kind, the copies that an owner gets of its workloads' are left out.
            if (event["involvedObject"]["kind"] == kind if kind else "related" not in event)
            and event["involvedObject"].get("namespace", self.namespace) == self.namespace
        ]
        return sorted(found, key=lambda event: int(event["metadata"]["resourceVersion"]))

    def reasons(self, name="agent", kind=None):
        return [event["reason"] for event in self.events(name, kind)]

    def wait_for_event(self, reason, name="agent", kind=None, count=1, timeout_s=PATIENCE_S):
        def told():
            return [e for e in self.events(name, kind) if e["reason"] == reason][count - 1 :]

        try:
            return wait_for(f"the Event {reason} on {name}", told, timeout_s)[0]
        except TimeoutError as error:
            raise TimeoutError(f"{error}\n{self.release.controller.log_text[-3000:]}") from None

    def settle(self):
        """Returns once the controller has acted on all that came before: a new piece of drift of
        its own, which repair leaves alone, has gone through a whole grace period. What it
        has learned may not be in the state yet."""
        # The canary is RBAC, whose grace period starts before the workloads are listed.
        self.release.controller.wait_for_log("has judged every object")
        role = objects.labelled({"olm.owner": "canary"}, objects.role("", self.namespace))
        role["metadata"] |= {
            "generateName": "canary-",
            "annotations": {"holdfast.dev/break-glass": "test"},
        }
        path = self.api.collection_path(objects.RBAC, "Role", self.namespace)
        role = self.api.request("POST", f"{path}?fieldManager=canary", role).json
        self.by_hand(role, {"rules": []}, user="system:kube-controller-manager")
        self.wait_for_event("DriftFound", role["metadata"]["name"])
        self.api.request(
            "DELETE",
            self.api.path(role),
            headers={"Impersonate-User": "system:apiserver", "Impersonate-Group": "system:masters"},
        )

    def by_hand(self, obj, patch, user="alice", group="system:masters"):
        headers = {
            "Content-Type": "application/merge-patch+json",
            "Impersonate-User": user,
            "Impersonate-Group": group,
        }
        return self.api.request(
            "PATCH", f"{self.api.path(obj)}?fieldManager=kubectl-patch", patch, headers=headers
        )

    def requests(self, verb, resource):
        """The controller's, in this namespace, from the API server's audit log."""
        return [
            entry
            for entry in self.cluster.audit_log()
            if entry["verb"] == verb
            and entry.get("objectRef", {}).get("resource") == resource
            and entry["objectRef"].get("namespace") == self.namespace
        ]

    def metric(self, series, controller=None):
        address = (controller or self.release.controller).wait_for_log("started")["metrics"]
        return float(
            re.search(rf"^{re.escape(series)} (\S+)$", plain_get(address, "/metrics").text, re.M)[1]
        )

    def stop_webhook(self):
        server, self.release.server = self.release.server, None
        server.stop()

    def kill_controller(self):
        controller, self.release.controller = self.release.controller, None
        controller.process.kill()
        controller.process.wait()
        assert "Sanitizer" not in controller.log_text

    def stop_controller(self):
        controller, self.release.controller = self.release.controller, None
        controller.stop()

    def shard_of(self, key):
        """The state ConfigMap that holds the record."""
        shards = self.api.items("v1", "ConfigMap", chart.NAMESPACE)
        [shard] = [shard for shard in shards if key in released.records([shard])]
        return ref("v1", "ConfigMap", shard["metadata"]["name"], chart.NAMESPACE)

    def record(self, key):
        lines = (line.partition("\t") for line in self.state().splitlines())
        return next((json.loads(text) for found, _, text in lines if found == key), {})

    def state(self):
        shards = self.api.items("v1", "ConfigMap", chart.NAMESPACE)
        return "".join(shard.get("data", {}).get("records", "") for shard in shards)

    def wait_for_state(self, *parts):
        wait_for(
            f"{parts} in the state",
            lambda: any(all(p in line for p in parts) for line in self.state().splitlines()),
        )

    def config_file(self):
        config = self.cluster.directory / "audit-config.yaml"
        config.write_text(self.release.get("v1", "ConfigMap")["data"]["config.yaml"])
        return config

    def audit(self, *flags, stateless=False):
        if stateless:
            flags = ("--config", "/dev/null", *flags)
        else:
            flags = ("--config", self.config_file(), "--state-namespace", chart.NAMESPACE, *flags)
        return commands.report(
            self.binary, "audit", "--kubeconfig", self.cluster.kubeconfig(), *flags
        )
