"""What scripts/release makes from a clone, unpacked and run outside the checkout."""

import json
import os
import platform
import shutil
import tarfile

import pytest
import yaml

from harness import ROOT, programs, recorded_review
from harness.server import Server, make_certificates

NATIVE, FOREIGN = ("arm64", "amd64") if platform.machine() == "aarch64" else ("amd64", "arm64")
EMULATORS = {"amd64": "qemu-x86_64", "arm64": "qemu-aarch64"}
CHART = yaml.safe_load((ROOT / "charts/holdfast/Chart.yaml").read_text())
VERSION = CHART["appVersion"]
MANIFEST = (ROOT / "examples/node-agent.yaml").read_text()
NAMES = ["--repository", "someone/guard", "--image", "example.com/someone/guard"]


@pytest.fixture(scope="module")
def clone(need, tmp_path_factory):
    """clone() gives a new clone, by URL, of a repository that holds the checkout as it is now."""
    need("dpkg", "git", "helm")
    origin = tmp_path_factory.mktemp("origin")
    programs.run("git", "init", "--quiet", "--bare", origin)
    git = ["git", "--git-dir", origin, "--work-tree", ROOT, "-C", ROOT]
    programs.run(*git, "add", "--all")
    programs.run(*git, "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qm", "T")

    def make():
        folder = tmp_path_factory.mktemp("clone")
        programs.run("git", "clone", "--quiet", origin.as_uri(), folder)
        (ROOT / ".tools").mkdir(exist_ok=True)
        (folder / ".tools").symlink_to(ROOT / ".tools")
        return folder

    return make


def release(source, *flags):
    # Beside all the other tests it gets a small share of a core.
    programs.run(source / "scripts/release", *NAMES, *flags, timeout=3000)
    return source / "dist"


@pytest.fixture(scope="module")
def dist(clone, tmp_path_factory):
    source = clone()
    kept = shutil.move(release(source), tmp_path_factory.mktemp("artifacts") / "dist")
    shutil.rmtree(source)
    return kept


@pytest.fixture(scope="module")
def second_source(clone):
    source = clone()
    release(source, "--native")
    return source


def assert_it_works(command, directory, certificates="tls"):
    """`certificates` is how the program finds `directory`/tls."""
    done = programs.run(*command, "check", "-", "-o", "json", stdin=MANIFEST, check=False)
    assert done.returncode == 1, done.stderr
    assert [finding["rule"] for finding in json.loads(done.stdout)["findings"]] == ["toleration"]

    tls = make_certificates(programs.holdfast_binary(), directory / "tls", "127.0.0.1")
    for path in [tls, *tls.iterdir()]:
        path.chmod(0o755)
    flags = [f"--tls-cert={certificates}/tls.crt", f"--tls-key={certificates}/tls.key"]
    server = Server([*command, "serve", "--listen=127.0.0.1:0", *flags], directory, tls / "ca.crt")
    try:
        answer = server.post("/mutate", recorded_review("daemonset-create-generate-name"))
    finally:
        server.stop()
    assert answer.json["response"]["patchType"] == "JSONPatch"


def inside(root, user="65532:65532"):
    if os.geteuid() == 0:
        return ["chroot", f"--userspec={user}", "--groups=", root]
    uid, gid = user.split(":")
    return ["unshare", f"--map-user={uid}", f"--map-group={gid}", f"--root={root}"]


def unpack_archive(dist, architecture, folder):
    name = f"holdfast-{VERSION}-linux-{architecture}"
    programs.run("tar", "-xf", dist / f"{name}.tar.gz", "-C", folder)
    return folder / name


def unpack_image(dist, architecture, folder):
    """Returns its root filesystem and its config."""
    source, layout = f"oci-archive:{dist}/holdfast-{VERSION}-image.tar", f"{folder}/layout:one"
    skopeo = ["skopeo", "--insecure-policy", "--override-arch", architecture]
    programs.run(*skopeo, "copy", "--quiet", source, f"oci:{layout}")
    programs.run("umoci", "raw", "unpack", "--rootless", "--image", layout, folder / "root")
    (folder / "root").chmod(0o755)
    config = json.loads(programs.run(*skopeo, "inspect", "--config", f"oci:{layout}").stdout)
    assert config["architecture"] == architecture
    return folder / "root", config["config"]


def test_the_checksums_cover_every_file(dist):
    checked = programs.run("env", "-C", dist, "sha256sum", "--check", "SHA256SUMS").stdout
    others = {path.name for path in dist.iterdir()} - {"SHA256SUMS"}
    assert {line.removesuffix(": OK") for line in checked.splitlines()} == others


def test_the_image_runs_as_its_own_user_and_has_no_shell(need, dist, tmp_path):
    need("skopeo")
    root, config = unpack_image(dist, NATIVE, tmp_path)
    files = [path for path in root.rglob("*") if path.is_file()]
    runnable = [path for path in files if path.stat().st_mode & 0o111 and ".so" not in path.name]
    assert [f"/{path.relative_to(root)}" for path in runnable] == config["Entrypoint"]
    assert not config["User"].startswith("0")
    assert_it_works([*inside(root, config["User"]), *config["Entrypoint"]], root, "/tls")


def test_the_other_processors_image_runs_and_its_sbom_lists_each_package(need, dist, tmp_path):
    need("skopeo", EMULATORS[FOREIGN])
    root, _ = unpack_image(dist, FOREIGN, tmp_path)
    assert_it_works([EMULATORS[FOREIGN], "-L", root, root / "usr/bin/holdfast"], tmp_path)
    sbom = (dist / f"holdfast-{VERSION}-linux-{FOREIGN}.spdx.json").read_text()
    assert sbom == (root / "usr/share/doc/holdfast/sbom.spdx.json").read_text()
    recorded = {path.name for path in (root / "var/lib/dpkg/status.d").iterdir()}
    assert {package["name"] for package in json.loads(sbom)["packages"]} == recorded | {"holdfast"}
    assert {"libc6", "libgnutls30", "libjson-c5"} <= recorded and f"arch={FOREIGN}" in sbom


def test_the_archive_needs_nothing_but_a_shell(need, dist, tmp_path):
    """Here the system is a static BusyBox, with no C library at all."""
    need("busybox")
    root = tmp_path / "root"
    (root / "bin").mkdir(parents=True)
    for name in ("sh", "dirname", "readlink"):
        shutil.copy(shutil.which("busybox"), root / "bin" / name)
    (root / "my tools").mkdir()
    folder = unpack_archive(dist, NATIVE, root / "my tools")
    (root / "bin/kubectl-holdfast").symlink_to(f"/{folder.relative_to(root)}/holdfast")
    assert_it_works([*inside(root), "/bin/kubectl-holdfast"], root, "/tls")


def test_the_other_processors_archive_runs(need, dist, tmp_path):
    need(EMULATORS[FOREIGN])
    lib = unpack_archive(dist, FOREIGN, tmp_path) / "lib"
    loader = [EMULATORS[FOREIGN], lib / "ld.so", "--library-path", lib]
    assert_it_works([*loader, lib / "holdfast"], tmp_path)


def test_as_krew_lays_it_out_it_audits_a_cluster(dist, cluster, namespace, tmp_path):
    spec = yaml.safe_load((dist / "holdfast.yaml").read_text())["spec"]
    sums = (dist / "SHA256SUMS").read_text()
    platforms = {entry["selector"]["matchLabels"]["arch"]: entry for entry in spec["platforms"]}
    assert set(platforms) == {NATIVE, FOREIGN} and spec["version"] == f"v{VERSION}"
    for entry in platforms.values():
        url, _, name = entry["uri"].rpartition("/")
        assert url.endswith(f"/someone/guard/releases/download/v{VERSION}")
        assert f"{entry['sha256']}  {name}\n" in sums
        with tarfile.open(dist / name) as archive:
            assert all(member.isfile() or member.isdir() for member in archive)

    unpack_archive(dist, NATIVE, tmp_path)
    (tmp_path / "store").mkdir()
    for path in list(tmp_path.glob(platforms[NATIVE]["files"][0]["from"])):
        shutil.move(path, tmp_path / "store")
    (tmp_path / "kubectl-holdfast").symlink_to(tmp_path / "store" / platforms[NATIVE]["bin"])
    cluster.kubectl("apply", "-f", "-", stdin=MANIFEST.replace("default", namespace))
    env = cluster.env() | {"PATH": f"{tmp_path}:{programs.search_path()}"}
    done = programs.run("kubectl", "holdfast", "audit", "-n", namespace, env=env, check=False)
    assert "Checked 1 object: 1 violation" in done.stdout, done.stderr


def test_the_deb_installs_on_this_system(dist, tmp_path):
    (deb,) = dist.glob("*.deb")
    # This fails if a package that it depends on cannot be had.
    assert "Inst holdfast" in programs.run("apt-get", "install", "--simulate", deb).stdout
    assert "libmicrohttpd" in programs.run("dpkg-deb", "--field", deb, "Depends").stdout
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    dpkg = [
        "dpkg",
        f"--root={tmp_path}",
        f"--log={tmp_path}/log",
        "--force-not-root,depends,bad-path",
    ]
    programs.run(*dpkg, "--install", deb)
    assert (tmp_path / "usr/share/man/man1/holdfast.1").exists()
    assert_it_works([tmp_path / "usr/bin/kubectl-holdfast"], tmp_path)


def test_the_packaged_chart_is_the_chart_with_the_images_name(dist):
    def render(chart, *flags):
        env = {"PATH": programs.search_path()}
        return programs.run("helm", "template", chart, *flags, env=env).stdout

    packaged = render(dist / f"holdfast-{VERSION}.tgz")
    assert packaged == render(ROOT / "charts/holdfast", "--set", f"image.repository={NAMES[3]}")
    assert f'image: "{NAMES[3]}:{VERSION}"' in packaged
    index = programs.run("tar", "-xOf", dist / f"holdfast-{VERSION}-image.tar", "index.json").stdout
    assert f'"{NAMES[3]}:{VERSION}"' in index


def test_dockers_reader_finds_the_image_by_the_charts_name(need, dist):
    need("skopeo")
    archive = f"docker-archive:{dist}/holdfast-{VERSION}-image.tar:{NAMES[3]}:{VERSION}"
    for suffix, architecture in ("", "amd64"), ("-arm64", "arm64"):
        config = json.loads(programs.run("skopeo", "inspect", "--config", archive + suffix).stdout)
        assert config["architecture"] == architecture


def test_the_images_name_is_written_as_runtimes_look_it_up(need, tmp_path):
    """skopeo completes a name by the rules that containerd uses, and writes it into an archive."""
    need("skopeo", "umoci")
    programs.run("umoci", "init", "--layout", tmp_path / "empty")
    programs.run("umoci", "new", "--image", f"{tmp_path}/empty:1")
    script = f'source {ROOT}/scripts/lib/artifacts.sh && full_image_name "$0"'
    for number, name in enumerate(["holdfast", "a.b", "me/x", "localhost/x", "a:1/x", "a.b/c/x"]):
        archive = tmp_path / f"{number}.tar"
        target = f"docker-archive:{archive}:{name}:1"
        programs.run("skopeo", "--insecure-policy", "copy", f"oci:{tmp_path}/empty:1", target)
        [entry] = json.loads(programs.run("tar", "-xOf", archive, "manifest.json").stdout)
        assert entry["RepoTags"] == [programs.run("bash", "-c", script, name).stdout.strip() + ":1"]


def test_a_build_from_a_git_url_installs(second_source, tmp_path):
    programs.run(
        "cmake", "--install", second_source / "build-release" / NATIVE, "--prefix", tmp_path
    )
    assert_it_works([tmp_path / "bin/holdfast"], tmp_path)


def test_another_clone_gives_the_same_bytes(need, dist, second_source):
    need("skopeo")
    again = second_source / "dist"

    def manifest(folder):
        image = f"oci-archive:{folder}/holdfast-{VERSION}-image.tar"
        index = json.loads(programs.run("skopeo", "inspect", "--raw", image).stdout)
        return [m for m in index["manifests"] if m["platform"]["architecture"] == NATIVE]

    assert manifest(again) == manifest(dist) != []
    same = [*again.glob("*.deb"), *again.glob("*.tgz"), *again.glob("*-linux-*")]
    assert len(same) == 4
    assert [p.name for p in same if p.read_bytes() != (dist / p.name).read_bytes()] == []


def test_it_overwrites_nothing(tmp_path):
    (tmp_path / "mine").touch()
    done = programs.run(ROOT / "scripts/release", "--out", tmp_path, check=False)
    assert done.returncode == 2 and "is not empty" in done.stderr
