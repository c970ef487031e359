"""The image's root filesystem, staged from the release build and run in a chroot."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import ROOT, chart, programs, recorded_review
from harness.server import Server, make_certificates
from harness.traffic import misplaced_daemonset

DOCKERFILE = (ROOT / "Dockerfile").read_text()
USER = re.search(r"^USER (\d+:\d+)$", DOCKERFILE, re.M)[1]
(ENTRYPOINT,) = json.loads(re.search(r"^ENTRYPOINT (.*)$", DOCKERFILE, re.M)[1])


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    staged = tmp_path_factory.mktemp("image") / "root"
    programs.run(ROOT / "scripts/stage-image", ROOT / "build/holdfast", staged)
    return staged


def enter(root):
    """A command prefix that runs a program of the image, as its user."""
    uid, gid = USER.split(":")
    if os.geteuid() == 0:
        prefix = ["chroot", f"--userspec={USER}", "--groups=", root]
    else:
        prefix = ["unshare", f"--map-user={uid}", f"--map-group={gid}", f"--root={root}"]
    done = programs.run(*prefix, ENTRYPOINT, "--version", check=False)
    if re.search("(unshare failed|uid_map|cannot change root).*not permitted", done.stderr):
        pytest.skip(f"no chroot here: {done.stderr}")
    assert done.returncode == 0, done.stderr
    return prefix


def test_it_is_small_and_holds_one_program(root):
    files = [path for path in root.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 30_000_000
    runnable = [path for path in files if path.stat().st_mode & 0o111 and ".so" not in path.name]
    assert runnable == [root / ENTRYPOINT[1:]]
    assert not [path for path in root.rglob("*") if path.stat().st_mode & 0o6022]
    assert {"libnss_dns.so.2", "libresolv.so.2", "nsswitch.conf"} <= {path.name for path in files}
    assert not USER.startswith("0:")
    assert f":{USER}:" in (root / "etc/passwd").read_text()


def test_the_binary_is_hardened(root):
    elf = programs.run("readelf", "-W", "-l", "-d", "--dyn-syms", root / ENTRYPOINT[1:]).stdout
    assert re.search(r"FLAGS_1.*\bPIE\b", elf)
    assert "GNU_RELRO" in elf and "BIND_NOW" in elf
    assert re.search(r"GNU_STACK.* RW +0x", elf)
    assert "__stack_chk_fail" in elf
    assert re.search(r"__\w*printf_chk", elf)
    assert not re.search("RPATH|RUNPATH|TEXTREL", elf)


def test_the_dockerfile_installs_what_the_build_needs():
    setup = (ROOT / "scripts/lib/setup.sh").read_text()
    needed = set(re.search(r'need_packages (gcc [^"]*)"', setup)[1].split())
    needed |= set(re.search(r"LIBRARY_PACKAGES=\((.*)\)", setup)[1].split())
    assert needed <= set(DOCKERFILE.split())


def test_it_answers_a_review_with_a_lookup(root, cluster, install, binary, tmp_path):
    root = shutil.copytree(root, tmp_path / "root")
    prefix = enter(root)
    install()
    mounts = root / "mnt"
    make_certificates(binary, mounts, "127.0.0.1")
    env = cluster.write_pod_credentials(mounts / "account", chart.NAMESPACE, chart.NAME)
    for path in [mounts, *mounts.rglob("*")]:
        path.chmod(0o755)
    # The API server's certificate has this name, and only the resolver can find its address.
    (root / "etc/hosts").write_text("127.0.0.1 kubernetes.default.svc\n")
    env |= {
        "KUBERNETES_SERVICE_HOST": "kubernetes.default.svc",
        "HOLDFAST_SERVICE_ACCOUNT_DIR": "/mnt/account",
    }
    daemonset = misplaced_daemonset(cluster)
    review = recorded_review("daemonset-create-dry-run")
    review["request"] |= {"object": daemonset, "namespace": chart.PROBE_NAMESPACE}

    flags = ["--listen=127.0.0.1:0", "--tls-cert=/mnt/tls.crt", "--tls-key=/mnt/tls.key"]
    server = Server([*prefix, ENTRYPOINT, "serve", *flags], tmp_path, mounts / "ca.crt", env)
    try:
        process = Path(f"/proc/{server.process.pid}")
        assert (process / "root").resolve() == root.resolve()
        assert not re.search(r"^Uid:\s+0\s", (process / "status").read_text(), re.M)
        response = server.post("/validate", review).json["response"]
    finally:
        server.stop()
    assert not response["allowed"], response
    assert 'wants "a"' in response["status"]["message"]
