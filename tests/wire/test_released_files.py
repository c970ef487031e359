"""What a release's commands wrote still does its job. tests/released/record.py made the inputs."""

import json
import shutil

import pytest

from harness import commands, objects, released
from harness.api import ref

CHECK = ("check", "--config", "config.json", "--baseline", "baseline.json", "drifted.json")


@pytest.fixture(params=released.having("commands"), ids=lambda folder: folder.name)
def folder(request, tmp_path, monkeypatch):
    """The release's. The test runs in a copy of its files."""
    shutil.copytree(request.param / "commands", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return request.param


def add_document(path, document):
    with path.open("a") as file:
        file.write(json.dumps(document) + "\n")


def test_a_baseline_excuses_each_of_its_findings_and_no_other(folder, binary, tmp_path):
    known = released.read(tmp_path, "baseline")["findings"]
    report = commands.report(binary, *CHECK)
    assert (report.status, report.stderr) == (0, "")
    assert sorted(report.brief("rule", "name", "inBaseline")) == sorted(
        (finding["rule"], finding["name"], True) for finding in known
    )

    add_document(tmp_path / "drifted.json", objects.daemonset("new", "shop"))
    report = commands.report(binary, *CHECK)
    assert report.status == 1
    assert [name for name, old in report.brief("name", "inBaseline") if not old] == ["new"]


@pytest.mark.parametrize("config", ["learned.yaml", "learned-values.yaml"])
def test_what_learn_printed_judges_as_it_did(folder, binary, tmp_path, config):
    report = commands.report(binary, "check", "--config", config, "drifted.json", "reviews.json")
    assert released.verdicts(report) == released.read(tmp_path, "verdicts")
    healthy = commands.report(binary, "check", "--config", config, "healthy.json")
    assert (healthy.status, healthy.findings, healthy.stderr) == (0, [], "")


def test_the_keys_that_flags_add_to_checks_output(folder, binary, tmp_path):
    override = {"match": {"names": ["bare"]}, "rules": {"rbac": {"mode": "warn"}}}
    config = {"overrides": [override | {"reason": "a", "until": "2999-01-01"}]}
    (tmp_path / "config.json").write_text(json.dumps(config))
    exempt = objects.daemonset("exempt", "shop")
    exempt["metadata"]["annotations"] = {"holdfast.dev/ignore": "toleration"}
    add_document(tmp_path / "drifted.json", exempt)
    add_document(tmp_path / "drifted.json", ref("argoproj.io/v1alpha1", "Application", "a"))
    report = commands.report(binary, *CHECK, "--rule=toleration,rbac")
    wanted = released.read(folder, "names")["jsonKeys"]["checkWithFlags"]
    assert set(wanted) - released.key_paths(report.document) == set()


def test_the_keys_of_coverages_output(folder, binary):
    report = commands.report(binary, "coverage", "--config", "learned.yaml", "healthy.json")
    wanted = released.read(folder, "names")["jsonKeys"]["coverage"]
    assert set(wanted) - released.key_paths(report.document) == set()
