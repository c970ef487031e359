"""No output passes on a character that steers a terminal or hides, and no error shows a secret."""

import json

import pytest
import yaml

from families import child, owner, workload
from harness import programs
from harness.api import ref

HIDDEN = "\x1b\x7f\x85\x9b\xad\u061c\u200b\u200f\u2028\u202e\u2066\ufeff\U000e0041"
ODD = f"é{HIDDEN}z"


def run(binary, *words, stdin=""):
    done = programs.run(binary, *words, env={}, stdin=stdin, check=False)
    return done.stdout + done.stderr


def strings(value):
    if isinstance(value, dict):
        value = list(value.items())
    return "".join(map(strings, value)) if isinstance(value, list | tuple) else str(value)


@pytest.fixture
def odd_files(tmp_path):
    """Flags and a file, with the characters wherever a manifest or a config has free text."""
    parent = owner({"nodeSelector": {ODD: ODD}, ODD: {"replicas": 3}}, f"Store{ODD}", ODD)
    agent = workload(ODD, "DaemonSet", parent=parent, nodeSelector={ODD: "b"})
    agent["metadata"]["annotations"] = {"meta.helm.sh/release-name": ODD}
    healthy = workload("ok", "DaemonSet", parent=parent, nodeSelector={ODD: ODD})
    exempt = child("Deployment", "x", parent, annotations={"holdfast.dev/ignore": ODD})
    nodes = [ref("v1", "Node", ODD + value) for value in (ODD, "b")]
    for node, value in zip(nodes, (ODD, "b"), strict=True):
        node["metadata"]["labels"] = {ODD: value, "kubernetes.io/os": ODD}
        node |= {"spec": {"taints": [{"key": ODD, "value": ODD, "effect": "NoExecute"}]}}
        node |= {"status": {"nodeInfo": {"kubeletVersion": "v1.34.0"}}}
    config = {
        "operators": [{"name": ODD, "owner": {"group": "example.com", "kind": parent["kind"]}}],
        "overrides": [{"match": {"names": [ODD]}, "rules": {"rbac": {"mode": "warn"}}}],
    }
    config["overrides"][0]["reason"] = ODD
    everything = [parent, agent, healthy, exempt, child(f"Part{ODD}", ODD, parent), *nodes]
    (tmp_path / f"{ODD}.json").write_text(json.dumps(everything))
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    return ["--config", tmp_path / "config", tmp_path / f"{ODD}.json"]


@pytest.mark.parametrize(
    "command",
    [
        "check --show-low",
        "check --fix",
        "check -o json",
        "check -o sarif",
        "check -o html",
        "coverage",
        "coverage -o json",
        "learn --values",
        "why ds/ok",
        "why -o json ds/ok",
        f"why ds/gone{ODD}",
    ],
    ids=ascii,
)
def test_hidden_characters_are_spelt_out(binary, odd_files, command):
    printed = run(binary, *command.split(" "), *odd_files)
    assert "u202e" in printed.lower() and not set(printed) & set(HIDDEN)
    if command.endswith("html"):
        printed = printed.partition('id="report">')[2].partition("</script>")[0]
    if "-o" in command:
        assert not set(strings(json.loads(printed))) & set(HIDDEN)


def test_profiles_are_listed_as_text(binary, odd_files):
    printed = run(binary, "profiles", *odd_files[:2])
    assert "é\\x1b" in printed and not set(printed) & set(HIDDEN)


def test_fixed_manifests_keep_their_meaning(binary, odd_files):
    fixed = programs.run(binary, "check", "--fix", *odd_files, check=False).stdout
    assert next(yaml.safe_load_all(fixed))["spec"]["nodeSelector"] == {ODD: ODD}


@pytest.mark.parametrize(
    "value", ["*hunter2", "!!binary hunter2", "{hunter2", "[hunter2}", '"hunter2\\q"', "@hunter2"]
)
def test_a_syntax_error_does_not_quote_the_value(binary, tmp_path, value):
    secret = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData:\n  key: {value}\n"
    (tmp_path / "file").write_text(secret)
    for words in ["check"], ["audit", "--kubeconfig"], ["audit", "--config"]:
        printed = run(binary, *words, tmp_path / "file")
        assert "file" in printed and "hunter2" not in printed


def test_a_remote_base_is_named_without_its_password(binary, tmp_path):
    (tmp_path / "kustomization.yaml").write_text("resources: ['https://me:hunter2@localhost/a']")
    assert "kustomization of https://localhost/a," in run(binary, "check", "-ojson", tmp_path)
