"""The demo with a real control plane, the chart and kubectl."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import chart, control_plane, objects, programs
from harness.api import ref
from harness.control_plane import ControlPlane
from harness.programs import Completed
from harness.wait import wait_for
from tour import scenes


@contextmanager
def show(binary: Path, directory: Path) -> Iterator[str]:
    """Shows the decisions, then yields how to go on by hand."""
    print("Starting a control plane on loopback.")
    with control_plane.running(directory / "cluster") as cluster:
        version = cluster.api.request("GET", "/version").json["gitVersion"]
        print(f"Installing the chart into Kubernetes {version}.")
        print("There is no kubelet, so its two Deployments run as local processes.")
        cluster.install_crd(scenes.CRD)
        cluster.install_crd(scenes.UNSEEN_CRD)
        cluster.api.create(ref("v1", "Namespace", scenes.NAMESPACE))
        with chart.installed(cluster, binary, directory, scenes.VALUES):
            _show_injection(cluster)
            for denial in scenes.denials(cluster.api.create(scenes.AGENT).json):
                _show_denial(cluster, denial)
            _show_repair(cluster)
            _show_unseen(cluster, binary)
            yield _invitation(cluster)


def _kubectl(cluster: ControlPlane, *args: str) -> Completed:
    print(f"$ kubectl {shlex.join(args)}")
    done = cluster.kubectl(*args, user="alice", check=False)
    print((done.stderr + done.stdout).strip())
    return done


def _show_injection(cluster: ControlPlane) -> None:
    print(f"\n{scenes.INJECTION_TITLE}")
    output = "jsonpath={.spec.template.spec.tolerations}"
    done = _kubectl(
        cluster, "create", "--dry-run=server", "-f", scenes.NODE_AGENT_FILE, "-o", output
    )
    scenes.expect(objects.CATCH_ALL in json.loads(done.stdout or "[]"), "a catch-all toleration")


def _show_denial(cluster: ControlPlane, denial: scenes.Denial) -> None:
    print(f"\n{denial.title}")
    cluster.api.create(denial.target)
    metadata = denial.target["metadata"]
    target = [denial.target["kind"].lower(), metadata["name"]]
    if "namespace" in metadata:
        target += ["-n", metadata["namespace"]]
    done = _kubectl(cluster, "patch", *target, "--dry-run=server", "-p", json.dumps(denial.patch))
    scenes.expect(done.returncode != 0 and denial.evidence in done.stderr, "a denial")


def _show_repair(cluster: ControlPlane) -> None:
    print(
        "\n4. The owner moves to another pool, its operator does nothing, and Holdfast repairs it."
    )
    scope = ("-n", scenes.NAMESPACE)
    move = json.dumps({"spec": {"nodeSelector": {"pool": "green"}}})
    _kubectl(cluster, "patch", "agent", "main", *scope, "--type=merge", "-p", move)
    events = ("get", "events", *scope, "--field-selector", "source=holdfast", "--no-headers")
    wait_for("the repair", lambda: "Repaired" in cluster.kubectl(*events).stdout, 30)
    columns = "custom-columns=:.reason,:.involvedObject.kind,:.message"
    _kubectl(cluster, *events, "--sort-by=.reason", "-o", columns)
    output = "jsonpath={.spec.template.spec.nodeSelector.pool}"
    done = _kubectl(cluster, "get", "daemonset", "agent", *scope, "-o", output)
    scenes.expect(done.stdout == "green", "the DaemonSet to follow its owner")


def _show_unseen(cluster: ControlPlane, binary: Path) -> None:
    print(f"\n5. {scenes.UNSEEN_TITLE}")
    cluster.api.create(scenes.stale_statefulset(cluster.api.create(scenes.DATABASE).json))
    scenes.show_unseen(binary, "audit", "-n", scenes.NAMESPACE, env=cluster.env("alice"))
    scenes.show_why(binary, env=cluster.env("alice"))


def _invitation(cluster: ControlPlane) -> str:
    kubectl = shutil.which("kubectl", path=programs.search_path()) or "kubectl"
    return (
        f"  export KUBECONFIG={shlex.quote(str(cluster.kubeconfig('alice')))}\n"
        f"  export PATH=$PATH:{shlex.quote(os.path.dirname(kubectl))}\n"
        "  kubectl apply --dry-run=server -o yaml -f YOUR-MANIFEST.yaml"
    )
