"""holdfast check in a GitOps repository. tests/cluster has the tests that render."""

import json
import shlex

import pytest
import yaml

from harness import ROOT, commands, objects, programs
from harness.api import ref
from harness.repository import CHART, owned, owner, patch, write

DRIFTED = objects.daemonset("drifted", "scan")
PATCH = patch(priorityClassName="high")
TEMPLATE = "kind: DaemonSet\nmetadata:\n  name: {{ .Release.Name }}\n"
RELEASE = ref("helm.toolkit.fluxcd.io/v2", "HelmRelease", "agent", "scan")
TSCONFIG = '// Strict.\n{\n\t"a": "http://b/*", /* c: d */\n\t"e": [1,],\n} // The end'


@pytest.fixture
def check(binary, tmp_path, monkeypatch):
    """check(files, *args) writes the files, and runs among them."""
    monkeypatch.chdir(tmp_path)

    def run(files, *args):
        write(tmp_path, files)
        return commands.report(binary, "check", *args)

    return run


def passed_over(report):
    return [(entry["reason"], entry["file"]) for entry in report.document.get("passedOver", [])]


def kustomized(kustomization, content=PATCH, name="kustomization.yaml"):
    return {f"app/{name}": kustomization, "app/in/it.yaml": content}


def charted(name, content):
    return {"app/Chart.yaml": CHART, f"app/{name}": content}


# The files, of which the last is passed over, and why.
PASSED = {
    "patches": (kustomized({"patches": [{"path": "in/it.yaml"}]}), "kustomizePatch"),
    "patches of old": (kustomized({"patches": ["./in/it.yaml"]}), "kustomizePatch"),
    "a merge": (kustomized({"patchesStrategicMerge": ["a: b", "in/it.yaml"]}), "kustomizePatch"),
    "operations": (
        kustomized({"patchesJson6902": [{"path": "in/it.yaml"}]}, [{"op": "remove"}]),
        "kustomizePatch",
    ),
    "a component": (
        kustomized(
            {"kind": "Component", "patches": [{"path": "in/it.yaml"}]}, name="Kustomization"
        ),
        "kustomizePatch",
    ),
    "a generator's file": (
        kustomized({"configMapGenerator": [{"files": ["a=in/it.yaml"]}]}, "a: {{ b }}"),
        "kustomizeData",
    ),
    "a template": (charted("templates/a/b.yaml", TEMPLATE), "helmTemplate"),
    "a chart's file": (charted("files/a.yaml", TEMPLATE), "helmTemplate"),
    "a release": ({"app/a.yaml": RELEASE}, "helmRelease"),
    "an application": (
        {"app/a.yaml": ref("argoproj.io/v1alpha1", "Application", "a")},
        "application",
    ),
    "flux's kustomization": (
        {"app/kustomization.yaml": ref("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "a")},
        "application",
    ),
    "comments": ({"app/tsconfig.json": TSCONFIG}, "commentedJson"),
    "comments after a mark": ({"app/tsconfig.json": "\ufeff" + TSCONFIG}, "commentedJson"),
}


@pytest.mark.parametrize("case", PASSED)
def test_what_is_no_whole_manifest_is_passed_over_in_a_folder_or_alone(check, case):
    files, reason = PASSED[case]
    *_, name = files
    for operand in "app", name:
        report = check(files, operand)
        assert (report.status, report.findings, passed_over(report)) == (0, [], [(reason, name)])


CHECKED = {
    "a resource": kustomized({"resources": ["in/it.yaml"]}, DRIFTED),
    "a file that no kustomization names": kustomized({"patches": [{"path": "other"}]}, DRIFTED),
    "a patch that is a resource too": kustomized({"patches": [{"path": "in/it.yaml"}]}, DRIFTED)
    | {"app/in/kustomization.yaml": {"resources": ["it.yaml"]}},
    "a template with no action": charted("templates/a.yaml", DRIFTED),
    "a chart's example": charted("examples/a.yaml", yaml.dump(DRIFTED) + "# {{ a }}\n"),
    "values that have a kind": charted("values-a.yaml", PATCH) | {"app/a.yaml": DRIFTED},
    "slashes in a string": {"app/a.json": DRIFTED | {"note": '"// /* \\'}},
}


@pytest.mark.parametrize("case", CHECKED)
def test_a_whole_manifest_is_still_checked(check, case):
    report = check(CHECKED[case], "app")
    assert (report.status, report.brief("name"), passed_over(report)) == (1, [("drifted",)], [])


BROKEN = {
    "a resource": (kustomized({"resources": ["in/it.yaml"]}, "a: ["), "did not find"),
    "a patch": (kustomized({"patches": [{"path": "in/it.yaml"}]}, "a: ["), "did not find"),
    "a kustomization": ({"app/kustomization.yaml": "patches: ["}, "did not find"),
    "values": (charted("values.yaml", "a: ["), "did not find"),
    "a template with no action": (charted("templates/a.yaml", "a: ["), "did not find"),
    "a template with no chart": ({"app/templates/a.yaml": TEMPLATE}, "never rendered"),
    "a manifest with a comment": ({"app/a.json": f"/* a */ {json.dumps(DRIFTED)}"}, "comments"),
    "a manifest after a value": ({"app/a.json": f"{{}} // a\n{json.dumps(DRIFTED)}"}, "did not"),
    "json that is cut short": ({"app/a.json": '{"kind": "A", /* a */'}, "did not find"),
}


@pytest.mark.parametrize("case", BROKEN)
def test_what_is_broken_is_still_an_error(check, case):
    files, cause = BROKEN[case]
    report = check(files, "app")
    [error] = report.document["errors"]
    assert (report.status, error["file"], passed_over(report)) == (2, [*files][-1], [])
    assert cause in error["message"]


def test_the_text_says_what_was_passed_over(binary, tmp_path):
    write(tmp_path, {f"{number}.yaml": RELEASE for number in range(5)})
    text = programs.run(binary, "check", tmp_path).stdout
    assert text.startswith("Passed over:\n  5 Helm releases (")
    assert f"    {tmp_path}/2.yaml\n    and 2 more" in text
    assert "5 Helm releases" in programs.run(binary, "coverage", tmp_path).stderr


def test_strict_refuses_a_run_that_passed_over_everything(check):
    assert check({"app/tsconfig.json": TSCONFIG}, "--strict", "app").status == 0
    assert check({"app/a.yaml": RELEASE}, "--strict", "app").status == 1
    assert check({"app/b.yaml": objects.role("any")}, "--strict", "app").status == 0


@pytest.mark.parametrize("case", ["patches", "a template"])
def test_fix_prints_no_part_of_what_needs_rendering(binary, tmp_path, case):
    write(tmp_path, PASSED[case][0] | {"a.yaml": DRIFTED})
    done = programs.run(binary, "check", "--fix", tmp_path, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "add --render" in done.stderr


def test_exclude_matches_whole_names(check):
    files = dict.fromkeys(("a/old/x.yaml", "a/older/x.yaml", "a/x.tmp.yaml", "old.yml"), DRIFTED)
    report = check(files, "a", "old.yml", "--exclude=old/", "--exclude=*.tmp.yaml")
    assert report.brief("file") == [("a/older/x.yaml",), ("old.yml",)]
    assert check({}, "a", "old.yml", "--exclude=./a/*", "--exclude=old.yml").status == 0


ENVIRONMENTS = {
    f"env/{pool}/{kind.__name__}.yaml": kind(pool) for pool in "abc" for kind in (owned, owner)
}


def test_each_environment_is_held_to_its_own_owner(check):
    assert check(ENVIRONMENTS, "env").findings == []
    assert check({"env/b/owner.yaml": owner("c")}, "env").brief("file") == [("env/b/owned.yaml",)]


def test_a_later_operand_replaces_an_earlier_ones_owner(check):
    assert check(ENVIRONMENTS, "env/a", "env/b/owner.yaml").brief("file") == [("env/a/owned.yaml",)]


@pytest.fixture
def hook(check):
    """hook(changed, *names) runs what pre-commit would, on a repository with old faults."""
    [definition] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    _, _, *flags = shlex.split(definition["entry"])
    old = {"old/drifted.yaml": DRIFTED, "old/broken.yaml": "a: [", "old/release.yaml": RELEASE}
    return lambda changed, *more: check(ENVIRONMENTS | old | changed, *flags, *more, *changed)


def test_the_hook_sees_an_owners_edit_against_an_unchanged_daemonset(hook):
    report = hook({"env/b/owner.yaml": owner("z")})
    assert (report.status, report.brief("rule", "file")) == (
        1,
        [("placement", "./env/b/owned.yaml")],
    )
    assert passed_over(report) == [("unreadable", "./old/broken.yaml")]


def test_the_hook_sees_a_daemonsets_edit_against_an_unchanged_owner(hook):
    assert hook({"env/a/owned.yaml": owned("z")}).brief("result") == [("violation",)]


def test_the_hook_passes_a_commit_that_is_in_order(hook):
    both = {"env/a/owner.yaml": owner("z"), "env/a/owned.yaml": owned("z")}
    assert hook(both | {"env/b/owner.yaml": owner("b")}, "--strict").status == 0
    assert hook({"new.yaml": RELEASE}, "--strict").status == 0


def test_the_hook_fails_on_a_changed_file_that_is_broken(hook):
    assert hook({"old/broken.yaml": "b: ["}).status == 2


def test_a_named_node_affects_every_daemonset(hook):
    assert hook({"node.yaml": objects.node("a", {})}).brief("name") == [("drifted",)]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--related", "nowhere"], "nowhere is not a folder"),
        (["--related", ".", "--fix"], "cannot take --related"),
        (["--helm-arg=--debug"], "need --render"),
    ],
)
def test_flags_that_cannot_work_are_refused(binary, flags, cause):
    done = programs.run(binary, "check", "-", *flags, check=False)
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_renderer_that_is_missing_is_an_error(binary, tmp_path):
    write(tmp_path, charted("templates/a.yaml", TEMPLATE))
    report = commands.report(binary, "check", "--render", tmp_path, path=str(tmp_path))
    assert report.status == 2
    assert "Chart.yaml: helm: cannot be run: No such file" in report.stderr
