"""One test's nodes and DaemonSets. The DaemonSet controller, the scheduler and the taint-eviction
controller are the real ones."""

import itertools
import json
from contextlib import contextmanager

from harness import chart, commands, objects, programs
from harness.api import ref
from harness.wait import wait_for

POLICY_FLAGS = (
    "--feature-gates=MutatingAdmissionPolicy=true "
    "--runtime-config=admissionregistration.k8s.io/v1beta1=true"
)
ADDED = "holdfast.dev/added-tolerations"
CATCH_ALL = objects.CATCH_ALL
NO_EXECUTE = {"operator": "Exists", "effect": "NoExecute"}
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
GPU = "nvidia.com/gpu"

# The defaults hold for every namespace but those with one of these labels.
SETTINGS = {
    "every": {"taints": ["*"]},
    "gpu": {"taints": [GPU]},
    "no-pci": {"taints": ["*", "!pci"]},
    "warn": {"mode": "warn"},
    "ignore": {"mode": "ignore"},
    "prompt": {"gracePeriod": "1s"},
    "repair": {"gracePeriod": "1s", "repair": True},
    "repair-every": {"gracePeriod": "1s", "repair": True, "taints": ["*"]},
}
VALUES = {
    "extraOwners": [{"group": "plain.example.com", "resource": "probes"}],
    "config": {
        "overrides": [
            {"match": {"namespaceLabels": {"setting": name}}, "rules": {"toleration": keys}}
            for name, keys in SETTINGS.items()
        ]
    },
}
_beacons = itertools.count()


def taint(key, value="", effect="NoSchedule"):
    return {"key": key, "value": value, "effect": effect}


def tolerations(daemonset):
    return objects.pod_spec(daemonset).get("tolerations", [])


def fence(daemonset):
    """The keys of the expressions that Holdfast added."""
    affinity = objects.pod_spec(daemonset).get("affinity", {}).get("nodeAffinity", {})
    required = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {})
    return {
        expression["key"]
        for term in required.get("nodeSelectorTerms", [])
        for expression in term.get("matchExpressions", [])
        if "added-by-holdfast" in expression.get("values", [])
    }


class Site:
    def __init__(self, cluster, release, namespace, binary, directory):
        self.cluster, self.api, self.release = cluster, cluster.api, release
        self.namespace, self.binary, self.directory = namespace, binary, directory

    def clean_up(self):
        self.api.request("DELETE", self.api.collection_path("apps/v1", "DaemonSet", self.namespace))
        self.api.request("DELETE", "/api/v1/nodes")
        pods = self.api.collection_path("v1", "Pod", self.namespace)
        self.api.request("DELETE", f"{pods}?gracePeriodSeconds=0")

    def add_nodes(self, nodes):
        """Takes a map from each name to labels and taints."""
        for name, (labels, taints) in nodes.items():
            self.api.create(objects.node(name, labels, taints))
        self.catch_up()

    def set_taints(self, name, *taints):
        self.api.patch(ref("v1", "Node", name), {"spec": {"taints": list(taints)}})
        self.catch_up()

    def configure(self, setting):
        """Chooses one of SETTINGS, or with None the defaults."""
        labels = {"metadata": {"labels": {"setting": setting}}}
        self.api.patch(ref("v1", "Namespace", self.namespace), labels)
        self.catch_up()

    def catch_up(self):
        """Returns once the server's watches have seen every change of nodes and namespaces: they
        then know a namespace and a node that came after, and that the node has gone again."""
        if self.release.server is None:
            return
        name = f"beacon-{next(_beacons)}"
        space = ref("v1", "Namespace", "beacon")
        whitelist = [{"key": name, "operator": "Exists"}]
        annotation = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
        node = objects.node(name, {"beacon": name}, [taint(name, effect="NoExecute")])
        probe = objects.daemonset("probe", "beacon", nodeSelector={"beacon": name})

        def says():
            return " ".join(self.api.create(probe, dry_run=True).warnings)

        for value, words in ("[]", "added"), (json.dumps(whitelist), "whitelist"), ("[]", "added"):
            space["metadata"]["annotations"] = {annotation: value}
            self.api.apply(space)
            wait_for("the namespaces", lambda words=words: words in says() or "AKS" in says())
        self.api.create(node)
        wait_for("the nodes", lambda: name in says() or "keeps off" in says())
        self.api.delete(node)
        wait_for("the nodes", lambda: name not in says() and "keeps off" not in says())

    @contextmanager
    def outage(self):
        self.stop_server()
        try:
            yield
        finally:
            self.start_server()

    def stop_server(self):
        server, self.release.server = self.release.server, None
        server.stop()

    def start_server(self):
        self.release.server = self.release.run_server(self.release.cluster_ip())
        self.release.wait_until_called()

    def manifest(self, name="agent", **pod_spec):
        return objects.daemonset(name, self.namespace, **pod_spec)

    def create(self, name="agent", **pod_spec):
        """Returns the API server's answer."""
        return self.api.create(self.manifest(name, **pod_spec))

    def create_unseen(self, name="agent", **pod_spec):
        """One that is older than Holdfast."""
        manifest = self.manifest(name, **pod_spec)
        manifest["metadata"]["annotations"] = {"holdfast.dev/ignore": "toleration"}
        self.api.create(manifest)
        self.api.patch(manifest, {"metadata": {"annotations": {"holdfast.dev/ignore": None}}})

    def get(self, name="agent"):
        return self.api.get(self.manifest(name))

    def generation(self, name="agent"):
        return self.get(name)["metadata"]["generation"]

    def kubectl(self, *args, **options):
        return self.cluster.kubectl("-n", self.namespace, *args, **options)

    def restart(self, name="agent"):
        """As kubectl rollout restart, which refuses to do it twice in a second."""
        stamp = {"kubectl.kubernetes.io/restartedAt": str(next(_beacons))}
        patch = {"spec": {"template": {"metadata": {"annotations": stamp}}}}
        return self.api.patch(self.manifest(name), patch)

    def pods(self, name="agent"):
        """The pod for each node, once all that the DaemonSet wants exist."""

        def whole():
            daemonset = self.get(name)
            status = daemonset["status"]
            nodes = {node["metadata"]["name"] for node in self.api.items("v1", "Node")}
            pods = {
                _node_of(pod): pod | {"apiVersion": "v1", "kind": "Pod"}
                for pod in self.api.items("v1", "Pod", self.namespace)
                if pod["metadata"].get("labels", {}).get("app") == name
            }
            # The garbage collector takes a minute to do this, and the status is stale until then.
            for node in set(pods) - nodes:
                self.api.delete(pods.pop(node), check=False)
            is_current = status.get("observedGeneration") == daemonset["metadata"]["generation"]
            return is_current and len(pods) == status["desiredNumberScheduled"] and [pods]

        return wait_for(f"the pods of {name}", whole)[0]

    def uids(self, name="agent"):
        return {node: pod["metadata"]["uid"] for node, pod in self.pods(name).items()}

    def expect_nodes(self, wanted, name="agent"):
        """The DaemonSet controller has judged every node once a twin has reached them all."""
        twin = self.manifest(f"twin-{next(_beacons)}", tolerations=[CATCH_ALL])
        self.api.create(twin)
        every = {node["metadata"]["name"] for node in self.api.items("v1", "Node")}
        wait_for("the twin", lambda: set(self.pods(twin["metadata"]["name"])) == every)
        self.api.delete(twin)
        try:
            wait_for("its nodes", lambda: set(self.pods(name)) == set(wanted), 60)
        except TimeoutError:
            assert set(self.pods(name)) == set(wanted)

    def wait_for_desired(self, name, count):
        def agrees():
            poke = {"metadata": {"labels": {"poke": str(next(_beacons))}}}
            stored = self.api.patch(self.manifest(name), poke).json
            return stored["status"]["desiredNumberScheduled"] == count

        # The DaemonSet controller does not count again when a node is deleted.
        wait_for(f"{name} to want {count} pods", agrees)

    def set_ready(self, pod, is_ready=True, **status):
        conditions = [{"type": "Ready", "status": str(is_ready)}]
        patch = {"status": {"phase": "Running", "conditions": conditions, **status}}
        headers = {"Content-Type": "application/merge-patch+json"}
        self.api.request("PATCH", f"{self.api.path(pod)}/status", patch, headers=headers)

    def audit(self, *flags):
        config = self.directory / "config.yaml"
        config.write_text(self.release.get("v1", "ConfigMap")["data"]["config.yaml"])
        where = ("--kubeconfig", self.cluster.kubeconfig(), "-n", self.namespace)
        state = ("--config", config, "--state-namespace", chart.NAMESPACE)
        return commands.report(self.binary, "audit", *where, *state, *flags)

    def holdfast(self, *args, check=True):
        return programs.run(self.binary, *args, env=self.cluster.env(), check=check)

    def events(self, name="agent"):
        return [
            event
            for event in self.api.items("v1", "Event", self.namespace)
            if event["source"].get("component") == "holdfast"
            and event["involvedObject"]["name"] == name
        ]

    def wait_for_event(self, words, name="agent", reason="DriftFound"):
        return wait_for(
            f"an Event that says {words}",
            lambda: [
                event
                for event in self.events(name)
                if event["reason"] == reason and words in event["message"]
            ],
        )[0]


def _node_of(pod):
    required = pod["spec"]["affinity"]["nodeAffinity"]
    [term, *_] = required["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    return term["matchFields"][0]["values"][0]
