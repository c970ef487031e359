"""A real control plane, from scripts/control-plane.sh."""

import base64
import http.client
import json
import os
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness import ROOT, Json, objects, programs
from harness.api import Api, ref
from harness.programs import Completed
from harness.wait import PATIENCE_S, wait_for

SCRIPT = ROOT / "scripts/control-plane.sh"


class ControlPlane:
    """Its users are admin (system:masters), alice (a cluster-admin with a token) and bob (one
    with the certificate `directory`/bob.crt and bob.key)."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.ca_file = directory / "certs/apiserver.crt"
        self.port = int((directory / "port").read_text())
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"https://{self.address}"
        self.api = self.connect(self.token("admin"))

    def kubeconfig(self, user: str = "admin") -> Path:
        return self.directory / f"{user}.kubeconfig"

    def token(self, user: str) -> str:
        rows = (line.split(",") for line in (self.directory / "tokens.csv").read_text().split())
        return next(row[0] for row in rows if row[1] == user)

    def service_account_token(self, namespace: str, name: str) -> str:
        path = self.api.path(ref("v1", "ServiceAccount", name, namespace)) + "/token"
        request = {"spec": {"expirationSeconds": 7 * 24 * 3600}}
        return str(self.api.request("POST", path, request).json["status"]["token"])

    def limited_kubeconfig(self, namespace: str, rules: list[Json]) -> Path:
        """Of an account with only those rights, which must include listing DaemonSets."""
        account = self.api.create(ref("v1", "ServiceAccount", "reader", namespace)).json
        role = objects.role("reader", namespace) | {"rules": rules}
        self.api.create(role)
        self.api.create(objects.binding(role, account))
        token = self.service_account_token(namespace, "reader")
        with closing(self.connect(token)) as api:
            daemonsets = api.collection_path("apps/v1", "DaemonSet", namespace)
            wait_for("the binding", lambda: api.request("GET", daemonsets, check=False).ok)
        path = self.kubeconfig("reader")
        path.write_text(self.kubeconfig().read_text().replace(self.token("admin"), token))
        return path

    def connect(self, token: str) -> Api:
        return Api(self.address, self.ca_file, token)

    def env(self, user: str = "admin") -> dict[str, str]:
        """An environment in which kubectl and helm act as `user`."""
        return _env(self.directory) | {"KUBECONFIG": str(self.kubeconfig(user))}

    def kubectl(
        self, *args: str | Path, user: str = "admin", stdin: str | Json = "", check: bool = True
    ) -> Completed:
        text = stdin if isinstance(stdin, str) else json.dumps(stdin)
        return programs.run("kubectl", *args, env=self.env(user), stdin=text, check=check)

    def helm(self, *args: str | Path, stdin: str = "", check: bool = True) -> Completed:
        return programs.run("helm", *args, env=self.env(), stdin=stdin, check=check)

    def install_crd(self, crd: Json) -> None:
        def established() -> bool:
            conditions = self.api.get(crd).get("status", {}).get("conditions") or []
            return any(c["type"] == "Established" and c["status"] == "True" for c in conditions)

        self.api.apply(crd)
        wait_for(f"CRD {crd['metadata']['name']}", established)

    def restart(self, program: str = "kube-apiserver") -> None:
        """Kills one program and starts it again; returns once the API server is ready."""
        programs.run(SCRIPT, "restart", self.directory, program, env=_env(self.directory))

    def compact(self, revision: int) -> None:
        """Makes etcd forget its history before that revision."""
        self._ask_etcd("compaction", {"revision": revision})

    def restore(self, obj: Json) -> None:
        """Stores an object as from a backup of etcd. Unlike a create, that keeps its UID,
        generation, managedFields and status."""
        group, metadata = obj["apiVersion"].rpartition("/")[0], obj["metadata"]
        plural = self.api.collection_path(obj["apiVersion"], obj["kind"]).rpartition("/")[2]
        crd = ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}")
        folder = f"{group}/{plural}" if self.api.exists(crd) else plural
        parts = [{"nodes": "minions"}.get(folder, folder), metadata.get("namespace")]
        key = "/".join(filter(None, ["/registry", *parts, metadata["name"]]))
        entry = {"key": key, "value": json.dumps(obj)}
        self._ask_etcd("put", {k: base64.b64encode(v.encode()).decode() for k, v in entry.items()})

    def _ask_etcd(self, verb: str, request: Json) -> None:
        with closing(
            http.client.HTTPConnection("127.0.0.1", self.port + 1, timeout=PATIENCE_S)
        ) as etcd:
            etcd.request("POST", f"/v3/kv/{verb}", json.dumps(request))
            answer = etcd.getresponse()
            if answer.status != 200:
                raise RuntimeError(f"etcd refused a {verb}: {answer.read().decode()}")

    def audit_log(self) -> list[Json]:
        """The requests of the `audited_user` that have been answered."""
        lines = (self.directory / "audit.log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines]

    def freeze(self, program: str) -> None:
        """Stops one program from doing anything more, until it is restarted."""
        os.kill(int((self.directory / f"{program}.pid").read_text()), signal.SIGSTOP)

    def write_pod_credentials(self, directory: Path, namespace: str, name: str) -> dict[str, str]:
        """Writes what a pod of that ServiceAccount has mounted, and returns the environment
        that leads Holdfast to it. A second call rotates the token."""
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "ca.crt").write_bytes(self.ca_file.read_bytes())
        (directory / "namespace").write_text(namespace)
        (directory / "token.new").write_text(self.service_account_token(namespace, name))
        (directory / "token.new").replace(directory / "token")
        return {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self.port),
            "HOLDFAST_SERVICE_ACCOUNT_DIR": str(directory),
        }


def _env(directory: Path) -> dict[str, str]:
    env = programs.isolated_env(directory) | {"PATH": programs.search_path()}
    if (directory / "flags").exists():
        flags = (directory / "flags").read_text()
        env["APISERVER_FLAGS"] = f"{env.get('APISERVER_FLAGS', '')} {flags}"
    return env


@contextmanager
def running(
    directory: Path, audited_user: str | None = None, flags: str = ""
) -> Iterator[ControlPlane]:
    """`flags` are for the API server."""
    directory.mkdir(parents=True, exist_ok=True)
    if audited_user:
        rule = {"level": "Metadata", "users": [audited_user], "omitStages": ["RequestReceived"]}
        policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]}
        (directory / "audit-policy.json").write_text(json.dumps(policy))
        flags += " --audit-policy-file=audit-policy.json --audit-log-path=audit.log"
    (directory / "flags").write_text(flags)
    try:
        programs.run(SCRIPT, "up", directory, env=_env(directory))
        yield ControlPlane(directory)
    finally:
        programs.run(SCRIPT, "down", directory)
