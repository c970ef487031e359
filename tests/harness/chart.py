"""Installs the chart unchanged, and runs its Deployments as local processes."""

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import ROOT, Json, objects, pod
from harness.api import ref
from harness.control_plane import ControlPlane
from harness.server import Process, Server, is_ready
from harness.wait import wait_for

CHART = ROOT / "charts/holdfast"
NAME = "holdfast"
CONTROLLER = f"{NAME}-controller"
NAMESPACE = "holdfast-system"
CONTROLLER_USER = f"system:serviceaccount:{NAMESPACE}:{CONTROLLER}"
SERVER_NAME = f"{NAME}.{NAMESPACE}.svc"
PROBE_NAMESPACE = "holdfast-probe"
CA_SECRET = ref("v1", "Secret", f"{NAME}-ca", NAMESPACE)
TLS_SECRET = ref("v1", "Secret", f"{NAME}-tls", NAMESPACE)
CONFIGURATIONS = [
    ref("admissionregistration.k8s.io/v1", f"{kind}WebhookConfiguration", NAME)
    for kind in ("Mutating", "Validating")
]

# With no kube-proxy, the Service's port must be the container's own. With no endpoints to
# drain, there is no reason to delay a shutdown.
LOCAL_VALUES = {"service": {"port": 8443}, "shutdownDelay": "0s"}


class Release:
    def __init__(self, cluster: ControlPlane, binary: Path, directory: Path) -> None:
        self.cluster = cluster
        self.server: Server | None = None
        self.controller: Process | None = None
        self._binary = binary
        self._directory = directory
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "values.json").write_text(json.dumps(LOCAL_VALUES))
        restricted = {f"pod-security.kubernetes.io/{m}": "restricted" for m in ("enforce", "warn")}
        cluster.api.apply(objects.labelled(restricted, ref("v1", "Namespace", NAMESPACE)))

    def upgrade(self, values: Json | None = None, *flags: str) -> str:
        """Installs or upgrades, and returns what Helm printed. Running processes are left alone."""
        return self.cluster.helm(
            *("upgrade", "--install", NAME, CHART, "--namespace", NAMESPACE),
            *("--values", str(self._directory / "values.json"), "--values", "-", *flags),
            # Half of Helm's time. The API server refuses an unknown field of an apply anyway.
            "--disable-openapi-validation",
            stdin=json.dumps(values or {}),
        ).stdout

    def uninstall(self) -> None:
        self.cluster.helm("uninstall", NAME, "--namespace", NAMESPACE, "--ignore-not-found")

    def get(self, api_version: str, kind: str, name: str = NAME) -> Json:
        return self.cluster.api.get(ref(api_version, kind, name, NAMESPACE))

    def cluster_ip(self, service: str = NAME) -> str:
        return str(self.get("v1", "Service", service)["spec"]["clusterIP"])

    def bundles(self) -> list[bytes]:
        """The caBundle of each webhook, which may be empty."""
        return [
            base64.b64decode(webhook["clientConfig"].get("caBundle", ""))
            for configuration in CONFIGURATIONS
            for webhook in self.cluster.api.get(configuration)["webhooks"]
        ]

    def start(self) -> None:
        """Runs each Deployment on its Service's address, and waits until both webhooks answer."""
        self.start_controller()
        self.server = self.run_server(self.cluster_ip())
        self.wait_until_called()

    def start_controller(self) -> None:
        """Does nothing if it is running, or if the release has none."""
        deployment = ref("apps/v1", "Deployment", CONTROLLER, NAMESPACE)
        if self.controller or not self.cluster.api.exists(deployment):
            return
        directory = self._directory / "controller"
        address = self.cluster_ip(CONTROLLER)
        plan = pod.prepare(self.cluster, self.cluster.api.get(deployment), directory, address)
        self.controller = Process([self._binary, *plan.args], directory, plan.env)
        metrics = self.controller.wait_for_log("started")["metrics"]
        wait_for("the controller to be ready", lambda: is_ready(metrics))

    def run_second_controller(self) -> Process:
        """As during a rollout of its Deployment. The caller stops it."""
        directory = self._directory / "second-controller"
        deployment = self.get("apps/v1", "Deployment", CONTROLLER)
        plan = pod.prepare(self.cluster, deployment, directory, "127.0.0.1")
        args = [arg.replace("=127.0.0.1:8080", "=127.0.0.1:0") for arg in plan.args]
        return Process([self._binary, *args], directory, plan.env)

    def run_server(self, pod_ip: str, launcher: Sequence[str | Path] = ()) -> Server:
        """One more ready pod, which the caller stops. `launcher` comes before the command."""
        directory = self._directory / f"server-{pod_ip}"
        plan = pod.prepare(self.cluster, self.get("apps/v1", "Deployment"), directory, pod_ip)
        ca_file = directory / "ca.crt"
        ca_file.write_bytes(wait_for("a caBundle", lambda: self.bundles()[0]))
        command = [*launcher, self._binary, *plan.args]
        server = Server(command, directory, ca_file, plan.env, SERVER_NAME)
        with ExitStack() as on_failure:
            on_failure.callback(server.stop)
            wait_for("the server to be ready", lambda: is_ready(str(server.metrics_address)))
            on_failure.pop_all()
        return server

    def stop(self) -> None:
        """Stops the server and the controller."""
        with ExitStack() as stack:
            for process in filter(None, (self.server, self.controller)):
                stack.callback(process.stop)
            self.server = self.controller = None

    def wait_until_called(self) -> None:
        """The API server learns of webhooks a moment after they are stored. The probes need
        the toleration and rbac rules in some mode other than ignore."""
        api = self.cluster.api
        opted_in = {"holdfast.dev/toleration": "enabled"}
        api.apply(objects.labelled(opted_in, ref("v1", "Namespace", PROBE_NAMESPACE)))
        daemonset = objects.daemonset("probe", PROBE_NAMESPACE)
        guarded = {"holdfast.dev/managed-by": "probe"}
        role = objects.labelled(guarded, objects.role("probe", PROBE_NAMESPACE))
        api.apply(role)

        def mutates() -> bool:
            answer = api.create(daemonset, dry_run=True, check=False)
            return answer.ok and bool(answer.warnings or "tolerations" in answer.text)

        def validates() -> bool:
            answer = api.delete(role, dry_run=True, check=False)
            return bool(answer.warnings) or "denied the request" in answer.text

        wait_for("the mutating webhook to be called", mutates)
        wait_for("the validating webhook to be called", validates)


@contextmanager
def deployed(
    cluster: ControlPlane, binary: Path, directory: Path, values: Json | None = None
) -> Iterator[Release]:
    """A release whose pods have not started."""
    release = Release(cluster, binary, directory)
    with ExitStack() as stack:
        # The garbage collector would remove these, but perhaps only after the next install.
        for secret in (CA_SECRET, TLS_SECRET):
            stack.callback(cluster.api.delete, secret, check=False)
        stack.callback(release.uninstall)
        stack.callback(release.stop)
        release.upgrade(values)
        yield release


@contextmanager
def installed(
    cluster: ControlPlane, binary: Path, directory: Path, values: Json | None = None
) -> Iterator[Release]:
    with deployed(cluster, binary, directory, values) as release:
        release.start()
        yield release
