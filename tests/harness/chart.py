"""Installs the chart unchanged, and runs its Deployment as a local process."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, Json, objects, pod
from harness.api import ref
from harness.control_plane import ControlPlane
from harness.server import Server, make_certificates
from harness.wait import wait_for

CHART = ROOT / "charts/holdfast"
NAME = "holdfast"
NAMESPACE = "holdfast-system"
SERVER_NAME = f"{NAME}.{NAMESPACE}.svc"
PROBE_NAMESPACE = "holdfast-probe"

# With no kube-proxy, the Service's port must be the container's own. With no endpoints to
# drain, there is no reason to delay a shutdown.
LOCAL_VALUES = {
    "image": {"repository": "example.com/holdfast"},
    "certificates": {"secretName": f"{NAME}-tls"},
    "service": {"port": 8443},
    "shutdownDelay": "0s",
}


class Release:
    def __init__(self, cluster: ControlPlane, binary: Path, directory: Path) -> None:
        self.cluster = cluster
        self.server: Server | None = None
        self._binary = binary
        self._directory = directory
        self._tls = make_certificates(binary, directory / "tls", SERVER_NAME)
        (directory / "values.json").write_text(json.dumps(LOCAL_VALUES))

        restricted = {f"pod-security.kubernetes.io/{m}": "restricted" for m in ("enforce", "warn")}
        cluster.api.apply(objects.labelled(restricted, ref("v1", "Namespace", NAMESPACE)))
        files = {name: (self._tls / name).read_text() for name in ("tls.crt", "tls.key")}
        secret = ref("v1", "Secret", f"{NAME}-tls", NAMESPACE)
        cluster.api.apply(secret | {"type": "kubernetes.io/tls", "stringData": files})

    def upgrade(self, values: Json | None = None, *flags: str) -> str:
        """Installs or upgrades, and returns what Helm printed. A running server is left alone."""
        return self.cluster.helm(
            *("upgrade", "--install", NAME, CHART, "--namespace", NAMESPACE),
            *("--values", self._directory / "values.json", "--values", "-"),
            *("--set-file", f"certificates.caBundle={self._tls / 'ca.crt'}", *flags),
            stdin=json.dumps(values or {}),
        ).stdout

    def uninstall(self) -> None:
        self.cluster.helm("uninstall", NAME, "--namespace", NAMESPACE, "--ignore-not-found")

    def get(self, api_version: str, kind: str) -> Json:
        return self.cluster.api.get(ref(api_version, kind, NAME, NAMESPACE))

    def start(self) -> None:
        """Runs the Deployment on the Service's address, and waits until both webhooks answer."""
        directory = self._directory / "pod"
        cluster_ip = self.get("v1", "Service")["spec"]["clusterIP"]
        plan = pod.prepare(self.cluster, self.get("apps/v1", "Deployment"), directory, cluster_ip)
        self.server = Server(
            [self._binary, *plan.args], directory, self._tls / "ca.crt", plan.env, SERVER_NAME
        )
        self._wait_until_called()

    def stop(self) -> None:
        server, self.server = self.server, None
        if server:
            server.stop()

    def _wait_until_called(self) -> None:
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

        wait_for("the mutating webhook to be called", mutates, 30)
        wait_for("the validating webhook to be called", validates, 30)


@contextmanager
def installed(
    cluster: ControlPlane, binary: Path, directory: Path, values: Json | None = None
) -> Iterator[Release]:
    release = Release(cluster, binary, directory)
    try:
        release.upgrade(values)
        release.start()
        yield release
    finally:
        try:
            release.stop()
        finally:
            release.uninstall()
