"""What a team needs to switch holdfast check on: its config, chosen rules, a baseline, SARIF."""

import json

import pytest
import yaml

from harness import commands, objects, programs
from harness.chart import CHART
from harness.repository import owned, owner, write

INTOLERANT = objects.daemonset("intolerant", "scan")
FILES = {"app/a.yaml": INTOLERANT, "app/b.yaml": yaml.dump_all([owner("a"), owned("b")])}
NO_TOLERATION = {"rules": {"toleration": {"mode": "ignore"}}}


@pytest.fixture
def check(binary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, FILES)
    return lambda *args: commands.report(binary, "check", "app", *args)


@pytest.fixture
def refusal(binary, check):
    def run(*args):
        done = programs.run(binary, "check", "app", *args, check=False)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    return run


def test_config_takes_the_charts_values(check, tmp_path):
    write(tmp_path, {"values.yaml": {"replicaCount": 3, "newKey": 1, "config": NO_TOLERATION}})
    assert check("--config", "values.yaml").brief("rule") == [("placement",)]
    assert check("--config", CHART / "values.yaml").findings == check().findings


def test_values_with_no_config_mean_the_defaults(check, tmp_path):
    """A key that the chart gains goes in policy/config/chart_values.c too."""
    keys = json.loads((CHART / "values.schema.json").read_text())["properties"]
    write(tmp_path, {"values.yaml": {key: {} for key in keys if key != "config"}})
    assert check("--config", "values.yaml").findings == check().findings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("logLevel: info\nconfig:\n  rule: {}\n", "line 3: rule: unknown key"),
        ("config: {}\nrules: {}\n", "line 2: rules: in the chart's values, this key belongs under"),
        ("logLevel: info\nconfg: {}\n", 'the nearest in the chart\'s values is "config"'),
        ("rules: {}\nlogLevel: info\n", "line 2: logLevel: unknown key"),
        ("repair: true\n", "line 1: repair: unknown key"),
        ("config: [a]\n", "expected a map"),
    ],
)
def test_a_slip_in_values_or_a_config_is_named(refusal, tmp_path, text, cause):
    write(tmp_path, {"values.yaml": text})
    assert cause in refusal("--config", "values.yaml")


def test_rule_chooses_what_runs(check):
    assert check("--rule", "placement").brief("rule") == [("placement",)]
    assert check("--rule", "rbac").status == 0
    assert check("--rule=rbac,placement", "--rule=toleration").findings == check().findings


def test_rule_chooses_what_is_fixed(binary, check):
    fixed = programs.run(binary, "check", "--fix", "--rule", "placement", "app").stdout
    assert list(yaml.safe_load_all(fixed)) == [INTOLERANT, owner("a"), owned("a")]


def test_a_rule_that_cannot_run_is_refused(refusal, tmp_path):
    assert '"tolerations" is not one of toleration, ' in refusal("--rule", "tolerations")
    assert '"" is not one of' in refusal("--rule=")
    write(tmp_path, {"config.yaml": NO_TOLERATION})
    assert "to ignore" in refusal("--rule", "toleration", "--config", "config.yaml")


@pytest.fixture
def baselined(check, tmp_path):
    """baselined(files) changes the files after the baseline was written, and checks again."""
    write(tmp_path, {"app/baseline.json": check().document})

    def run(files, *args):
        write(tmp_path, files)
        return check("--baseline", "app/baseline.json", *args)

    return run


def test_a_baseline_survives_lines_and_files_that_move(baselined, tmp_path):
    (tmp_path / "app/a.yaml").rename(tmp_path / "app/z.yaml")
    report = baselined({"app/b.yaml": "# New.\n" + yaml.dump_all([owned("b"), owner("a")])})
    assert (report.status, report.brief("inBaseline")) == (0, [(True,), (True,)])


def test_a_baseline_lets_a_new_finding_fail(binary, baselined):
    report = baselined({"app/c.yaml": objects.daemonset("new", "scan")})
    assert (report.status, report.brief("inBaseline")) == (1, [(True,), (True,), (False,)])
    text = programs.run(binary, "check", "app", "--baseline=app/baseline.json", check=False).stdout
    assert "scan/new" in text and "intolerant" not in text
    assert "1 violation, 0 unknown, 2 more in the baseline." in text


def test_a_baseline_does_not_excuse_the_same_object_elsewhere(baselined):
    report = baselined({"app/a.yaml": "", "app/0/a.yaml": INTOLERANT})
    assert report.brief("file", "inBaseline") == [("app/0/a.yaml", False), ("app/b.yaml", True)]


@pytest.mark.parametrize("start", ["", "/another/checkout/"])
def test_a_baseline_holds_to_its_files_in_another_folder(
    binary, check, tmp_path, monkeypatch, start
):
    findings = [finding | {"file": start + finding["file"]} for finding in check().findings]
    baseline = {"formatVersion": 1, "findings": findings}
    write(tmp_path, {"ci/baseline.json": baseline, "other/a.yaml": INTOLERANT})
    for folder, status in ("app", 0), ("other", 1):
        monkeypatch.chdir(tmp_path / folder)
        report = commands.report(binary, "check", ".", "--baseline=../ci/baseline.json")
        assert (report.status, report.stderr) == (status, "")


def test_a_baseline_whose_files_are_all_gone_says_so(baselined, tmp_path):
    for name in "ab":
        (tmp_path / f"app/{name}.yaml").rename(tmp_path / f"app/{name}.yml")
    report = baselined({})
    assert report.status == 0 and "they count as moved" in report.stderr


def test_a_baseline_excuses_each_finding_once(baselined):
    report = baselined({"app/a.yaml": yaml.dump_all([INTOLERANT, INTOLERANT])})
    assert report.brief("inBaseline") == [(True,), (False,), (True,)]


def test_a_baseline_excuses_no_error(baselined):
    assert baselined({"app/c.yaml": "a: ["}).status == 2


def test_the_output_with_a_baseline_is_a_baseline(baselined):
    document = baselined({}).document
    assert document["formatVersion"] == 1
    assert baselined({"app/baseline.json": document}).status == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"formatVersion": 2, "findings": []}', "its formatVersion is 2"),
        ('{"runs": []}', "no list of findings"),
        ('{"findings": []}', "it has no formatVersion"),
        ('{"formatVersion": 1, "findings": [{"rule": "rbac"}]}', "finding 1 has no result"),
        ("Checked 1 object", "not the output of -o json"),
        ("", "it is empty"),
    ],
)
def test_a_baseline_that_cannot_be_used_is_refused(refusal, tmp_path, text, cause):
    write(tmp_path, {"baseline": text})
    assert cause in refusal("--baseline", "baseline")


def sarif(binary, *args, stdin=""):
    done = programs.run(binary, "check", "-o", "sarif", *args, stdin=stdin, check=False)
    return json.loads(done.stdout)["runs"][0]


def test_sarif_has_what_code_scanning_requires(binary, baselined, tmp_path):
    write(tmp_path, {"app/c.yaml": objects.daemonset("new", "scan")})
    (tmp_path / "link").symlink_to("app")
    run = sarif(binary, tmp_path / "link", "--baseline", "app/baseline.json")
    for rule in run["tool"]["driver"]["rules"]:
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
    assert [
        (r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], r["baselineState"])
        for r in run["results"]
    ] == [("app/a.yaml", "unchanged"), ("app/b.yaml", "unchanged"), ("app/c.yaml", "new")]
    assert [result["level"] for result in run["results"]] == ["note", "note", "error"]


def test_sarif_has_a_lasting_fingerprint_where_no_file_can_give_one(binary):
    def fingerprints(start):
        results = sarif(binary, "-", stdin=start + FILES["app/b.yaml"])["results"]
        return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results]

    intolerant, misplaced = fingerprints(yaml.dump(INTOLERANT) + "---\n")
    assert [intolerant] != fingerprints("") == [misplaced]
