"""scripts/demo, with a control plane and without, and the installed binary."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, objects, programs, server
from harness.wait import wait_for


@pytest.fixture
def demo_env(binary, tmp_path):
    """The demo keeps its files in TMPDIR."""
    (tmp_path / "tmp").mkdir()
    extra = {"HOLDFAST_BINARY": str(binary), "TMPDIR": str(tmp_path / "tmp")}
    return programs.isolated_env(tmp_path) | extra


def assert_shows_the_decisions(output):
    assert re.search(r'\{"operator": ?"Exists"\}', output)
    assert re.search(r'denied.*DaemonSet demo/agent.*"green".*Agent demo/main wants "blue"', output)
    assert re.search(r"denied.*ClusterRole agent", output)
    assert re.search(r"StatefulSet demo/orders-storage\n.*Database demo/orders wants", output)
    assert "(the link is inferred)" in output


def assert_left_nothing(demo_env):
    folder = demo_env["TMPDIR"]
    assert os.listdir(folder) == []
    working_folders = programs.run(
        "find", *Path("/proc").glob("*/cwd"), "-lname", f"{folder}/*", check=False
    )
    assert working_folders.stdout == ""


def test_the_demo_stays_up_on_request_and_then_cleans_up(kubernetes_programs, demo_env, tmp_path):
    log = tmp_path / "output"
    with log.open("w") as output:
        command = [ROOT / "scripts/demo", "--keep"]
        demo = subprocess.Popen(
            command, env=demo_env, stdout=output, stderr=output, start_new_session=True
        )
    try:
        wait_for("the demo", lambda: "YOUR-" in log.read_text() or demo.poll() is not None, 180)
        assert "$ kubectl patch clusterrole agent --dry-run=server" in log.read_text()
        assert_shows_the_decisions(log.read_text())

        invitation = log.read_text().partition("In another terminal:\n")[2]
        script = invitation.replace("YOUR-MANIFEST.yaml", str(ROOT / "examples/node-agent.yaml"))
        assert "- operator: Exists" in programs.run("sh", "-c", script, env=demo_env).stdout
    finally:
        os.killpg(demo.pid, signal.SIGINT)  # As a terminal does.
        demo.wait(60)
    assert demo.returncode == 0, log.read_text()
    assert log.read_text().endswith("Cleaned up.\n")
    assert_left_nothing(demo_env)


def test_with_no_kubernetes_programs_the_demo_says_so_and_uses_a_stand_in(demo_env, tmp_path):
    checkout = tmp_path / "checkout"  # It has no .tools/.
    for folder in ("scripts", "examples", "tests/harness"):
        shutil.copytree(ROOT / folder, checkout / folder)
    (tmp_path / "bin").mkdir()
    for name in ("bash", "dirname", "realpath", "openssl"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    env = demo_env | {"PATH": str(tmp_path / "bin"), "KUBEBUILDER_ASSETS": ""}

    done = programs.run(checkout / "scripts/demo", env=env)
    assert "no micromamba, mamba or conda" in done.stderr
    assert "No control plane: etcd, kube-apiserver, kubectl, helm not found" in done.stdout
    assert_shows_the_decisions(done.stdout)
    assert_left_nothing(demo_env)


def test_an_installed_binary_runs_outside_the_checkout(binary, tmp_path):
    programs.run("cmake", "--install", binary.parent, "--prefix", tmp_path / "prefix")
    installed = server.serve(tmp_path / "prefix/bin/holdfast", tmp_path)
    role = {"metadata": {"name": "a", "labels": {"k8s-app": "hostpath-provisioner"}}}
    request = {
        "uid": "1",
        "kind": {"group": "rbac.authorization.k8s.io", "version": "v1", "kind": "ClusterRole"},
        "operation": "UPDATE",
        "userInfo": {"username": "alice"},
        "oldObject": objects.role("a") | role,
        "object": objects.role("a") | role | {"rules": []},
    }
    try:
        review = {
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "request": request,
        }
        # Only a built-in profile guards this role, so the profiles came along.
        assert installed.post("/validate", review).json["response"]["allowed"] is False
    finally:
        installed.stop()
