"""No name of a release is gone. tests/cluster has those that need Helm or a cluster."""

import json

import pytest

from harness import commands, objects, programs, recorded_review, released
from harness.api import ref
from harness.server import plain_get

DRIFTED = objects.daemonset("agent", "scan")
CLEAN = objects.daemonset("agent", "scan", tolerations=[objects.CATCH_ALL])
OWNER = {"apiVersion": "example.com/v1", "kind": "Agent", "metadata": {"name": "a", "uid": "u"}}


@pytest.fixture(params=released.FOLDERS, ids=lambda folder: folder.name)
def names(request):
    return released.read(request.param, "names")


@pytest.fixture
def run(binary, tmp_path):
    env = programs.isolated_env(tmp_path)
    return lambda *args, stdin="": programs.run(binary, *args, env=env, stdin=stdin, check=False)


def test_commands_and_flags(names, run):
    """Flags are read in order, so the help is reached only past those that are known."""
    assert run("--version").returncode == 0
    for command, flags in names["commands"].items():
        words = [word for flag in flags if flag not in ("-h", "--help") for word in flag.split()]
        # A command that read none of its flags would pass too.
        assert run(command, *words, "--no-such-flag", "--help").returncode != 0
        for ask in "-h", "--help":
            done = run(command, *words, ask)
            assert (done.returncode, done.stderr) == (0, ""), command
            assert f"Usage: holdfast {command}" in done.stdout


def test_values_of_flags(names, run):
    for output in names["outputFormats"]:
        assert run("check", "-o", output, "-", stdin=json.dumps(CLEAN)).returncode == 0, output
    for shell in names["shells"]:
        assert run("completion", shell).returncode == 0, shell
    for level in names["logLevels"]:
        # With no certificate it does not start, whatever the level.
        assert "--log-level" not in run("serve", "--log-level", level).stderr
    assert "--log-level" in run("serve", "--log-level", "no-such-level").stderr


def test_exit_codes(names, run):
    inputs = {"clean": json.dumps(CLEAN), "violation": json.dumps(DRIFTED), "error": "{"}
    found = {name: run("check", "-", stdin=text).returncode for name, text in inputs.items()}
    assert found == names["exitCodes"]


def test_routes(names, server):
    review = recorded_review("daemonset-create-dry-run")
    for method, path in map(str.split, names["routes"]["listen"]):
        assert server.request(method, path, review if method == "POST" else None).ok, path
    for _, path in map(str.split, names["routes"]["metrics-listen"]):
        assert plain_get(server.metrics_address, path).ok, path
    assert server.post("/no-such-route", review).status == 404


def test_config_keys(names, run, tmp_path):
    def read(config):
        (tmp_path / "config.yaml").write_text(json.dumps(config))
        return run("profiles", "--config", tmp_path / "config.yaml")

    for profile in released.samples(names["profileKeys"]):
        assert read({"operators": [profile]}).stderr == ""
        assert read({"operators": [profile | {"noSuchKey": 1}]}).returncode != 0
    for config in released.samples(names["configKeys"]):
        assert read(config).stderr == ""
        assert read(config | {"noSuchKey": 1}).returncode != 0


def test_rules(names, run):
    sarif = json.loads(run("check", "-o", "sarif", "-", stdin=json.dumps(CLEAN)).stdout)
    assert set(names["rules"]) <= {
        rule["id"] for rule in sarif["runs"][0]["tool"]["driver"]["rules"]
    }


def test_the_servers_metrics(names, server):
    text = plain_get(server.metrics_address, "/metrics").text
    assert released.missing_metrics(names["serverMetrics"], text) == []


def test_the_keys_of_checks_output(names, binary, tmp_path):
    owner = ref("example.com/v1", "Agent", "a", "scan") | {"spec": {"nodeSelector": {"pool": "b"}}}
    moved = objects.owned_by(OWNER, objects.daemonset("agent", "scan", nodeSelector={"pool": "a"}))
    nodes = [objects.node(pool, {"pool": pool}) for pool in "ab"]
    (tmp_path / "objects.json").write_text("\n".join(map(json.dumps, [owner, moved, *nodes])))
    (tmp_path / "review.json").write_text(json.dumps(recorded_review("daemonset-create-dry-run")))
    (tmp_path / "broken.yaml").write_text("a: [\n")
    found = released.key_paths(commands.report(binary, "check", tmp_path).document)
    assert set(names["jsonKeys"]["check"]) - found == set()


def test_the_keys_of_an_admission_log_line(names, serve):
    server = serve(flags=["--log-level=debug"])
    server.post("/mutate", recorded_review("daemonset-create-dry-run"))
    assert set(names["jsonKeys"]["admissionLog"]) - set(server.wait_for_log("admission")) == set()
