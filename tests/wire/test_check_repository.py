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


def transformed(kind, **fields):
    transformer = ref("builtin", kind, "it") | fields
    return {"app/more/t.yaml": transformer} | kustomized({"transformers": ["more/t.yaml"]})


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
    "a transformer's patch": (transformed("PatchTransformer", path="in/it.yaml"), "kustomizePatch"),
    "a transformer's patches": (
        transformed("PatchStrategicMergeTransformer", paths=["in/it.yaml"]),
        "kustomizePatch",
    ),
    "a transformer in place": (
        kustomized({"transformers": ["kind: PatchTransformer\npath: in/it.yaml"]}),
        "kustomizePatch",
    ),
    "a transformer in a folder": (
        {"app/more/kustomization.yaml": {"resources": ["t.yaml"]}}
        | transformed("PatchTransformer", path="in/it.yaml")
        | kustomized({"transformers": ["more"]}),
        "kustomizePatch",
    ),
    "a remote base": (
        {"app/kustomization.yaml": {"resources": ["https://git.invalid/a"]}},
        "kustomization",
    ),
    "a kustomization's chart": (
        {"app/kustomization.yaml": {"helmCharts": [{"name": "a"}]}},
        "kustomization",
    ),
    "a chart of dependencies": (
        {"app/Chart.yaml": CHART | {"dependencies": [{"name": "a"}]}},
        "helmChart",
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


def test_an_overlay_is_passed_over_unless_its_base_is_checked(check):
    files = kustomized({"resources": ["in/it.yaml"]}, objects.role("any"))
    report = check(files | {"o/kustomization.yaml": {"resources": ["../app"]}}, "--strict", "o")
    assert (report.status, passed_over(report)) == (1, [("kustomization", "o/kustomization.yaml")])
    assert passed_over(check({}, "o", "app")) == []


def test_values_without_their_templates_are_passed_over(check):
    files = charted("templates/a.yaml", TEMPLATE) | {"app/values.yaml": {}}
    report = check(files, "--strict", "app/values.yaml")
    assert (report.status, passed_over(report)) == (1, [("helmChart", "app/values.yaml")])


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


def test_exclude_does_not_match_above_the_operand(check, tmp_path, monkeypatch):
    write(tmp_path, {"top/a/x.yaml": DRIFTED, "top/a/old/x.yaml": DRIFTED})
    monkeypatch.chdir(tmp_path / "top")
    for operand in str(tmp_path / "top/a"), "../top/a":
        for pattern in "a/old", f"{operand}/old":
            report = check({}, operand, "--exclude=top", "--exclude", pattern)
            assert report.brief("file") == [(f"{operand}/x.yaml",)]


@pytest.mark.parametrize("pattern", ["a", "*.yaml"])
def test_an_operand_that_is_wholly_excluded_is_passed_over(check, pattern):
    report = check({"a/x.yaml": DRIFTED}, "--strict", "a", "--exclude", pattern)
    assert (report.status, passed_over(report)) == (1, [("excluded", "a")])


ENVIRONMENTS = {
    f"env/{pool}/{kind.__name__}.yaml": kind(pool) for pool in "abc" for kind in (owned, owner)
}


def test_each_environment_is_held_to_its_own_owner(check):
    assert check(ENVIRONMENTS, "env").findings == []
    assert check({"env/b/owner.yaml": owner("c")}, "env").brief("file") == [("env/b/owned.yaml",)]


def test_environments_are_matched_by_folder_names_anywhere(check):
    files = {f"apps/{pool}/a.yaml": owned(pool) for pool in "abc"}
    files |= {f"infra/{pool}/crs/a.yaml": owner(pool) for pool in "abc"}
    assert check(files, ".").findings == []
    report = check({"infra/a/crs/a.yaml": owner("z")}, "--related", ".", "infra/a/crs/a.yaml")
    assert (report.status, report.brief("file")) == (1, [("./apps/a/a.yaml",)])


def test_equally_near_owners_that_differ_make_an_unknown(check):
    files = {"a/x.yaml": owned("a"), "b/x.yaml": owner("a"), "c/x.yaml": owner("a")}
    assert check(files, ".").findings == []
    for operands in ["."], ["--related", ".", "./b/x.yaml"]:
        [finding] = check({"c/x.yaml": owner("c")}, *operands).findings
        assert finding["result"] == "unknown"
        assert "./b/x.yaml and ./c/x.yaml differ" in finding["message"]
    one_file = yaml.dump_all([owner("c"), owner("a")])
    assert check({"c/x.yaml": one_file}, ".").findings == []


def namespace(tier):
    return objects.labelled({"tier": tier}, ref("v1", "Namespace", "scan"))


def by_tier(mode, otherwise):
    override = {"match": {"namespaceLabels": {"tier": "a"}}, "reason": "A trial"}
    return {
        "rules": {"toleration": {"mode": otherwise}},
        "overrides": [override | {"rules": {"toleration": {"mode": mode}}}],
    }


def test_other_equally_near_copies_make_an_unknown_only_if_it_matters(check):
    files = {"a/x.yaml": DRIFTED, "b/x.yaml": namespace("a"), "c/x.yaml": namespace("c")}
    assert check(files, ".").brief("result") == [("violation",)]
    [finding] = check({"config": by_tier("ignore", "warn")}, ".", "--config=config").findings
    assert (finding["rule"], finding["result"]) == ("toleration", "unknown")
    assert "./b/x.yaml and ./c/x.yaml differ" in finding["message"]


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


def test_the_hook_leaves_old_faults_of_what_reads_a_changed_file(hook, tmp_path):
    assert hook({"node.yaml": objects.node("a", {})}).findings == []
    assert hook({"namespace.yaml": namespace("a")}).findings == []
    intolerant = owned("b")
    del objects.pod_spec(intolerant)["tolerations"]
    write(tmp_path, {"own/owned.yaml": intolerant})
    assert hook({"own/owner.yaml": owner("b")}).findings == []
    assert hook({"own/owner.yaml": owner("z")}).brief("rule") == [("placement",)]


def test_the_hook_sees_a_fault_that_a_namespace_causes(hook, tmp_path):
    write(tmp_path, {"config": by_tier("warn", "ignore")})
    assert hook({"namespace.yaml": namespace("b")}, "--config=config").findings == []
    assert hook({"namespace.yaml": namespace("a")}, "--config=config").brief("name") == [
        ("drifted",)
    ]


def test_the_hook_sees_a_new_taint_where_nodes_stand_in_for_the_catch_all(hook, tmp_path):
    def nodes(key):
        linux = objects.node("a", {}, [{"key": key, "effect": "NoSchedule"}])
        taints = [{"key": "os", "effect": "NoSchedule"}]
        return {
            "nodes.yaml": yaml.dump_all(
                [linux, objects.node("b", {"kubernetes.io/os": "windows"}, taints)]
            )
        }

    tolerations = [
        {"operator": "Exists", "effect": "NoExecute"},
        {"key": "a", "operator": "Exists"},
    ]
    write(tmp_path, {"scoped.yaml": objects.daemonset("scoped", "scan", tolerations=tolerations)})
    assert ("scoped",) not in hook(nodes("a")).brief("name")
    assert ("scoped",) in hook(nodes("b")).brief("name")


def test_the_hook_sees_a_fault_that_a_node_causes(hook, tmp_path):
    write(tmp_path, {"config": {"rules": {"toleration": {"taints": ["pool/*"]}}}})
    assert hook({"node.yaml": objects.node("a", {})}, "--config=config").findings == []
    tainted = objects.node("a", {}, [{"key": "pool/a", "effect": "NoExecute"}])
    report = hook({"node.yaml": tainted}, "--config=config")
    assert report.brief("name", "result") == [("drifted", "violation")]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--related", "nowhere"], "nowhere is not a folder"),
        (["--related", ".", "--fix"], "cannot take --related"),
        (["--helm-arg=--debug"], "need --render"),
        (["--render-timeout=soon"], "--render-timeout"),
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


@pytest.fixture
def render_with(binary, tmp_path, monkeypatch):
    """render_with(script, files, *args) has that script for kubectl, and no helm."""
    monkeypatch.chdir(tmp_path)

    def run(script, files, *args):
        write(tmp_path, files | {"bin/kubectl": f"#!/bin/sh\n{script}\n"})
        (tmp_path / "bin/kubectl").chmod(0o755)
        return commands.report(binary, "check", "--render", *args, path=str(tmp_path / "bin"))

    return run


@pytest.mark.parametrize("redirection", ["", ">&-"])
def test_a_renderer_has_a_time_limit(render_with, redirection):
    script = f"exec /bin/sleep 60 {redirection}"
    report = render_with(script, kustomized({}), "app", "--render-timeout=100ms")
    assert report.status == 2
    assert "kubectl: was stopped at its time limit; --render-timeout sets it" in report.stderr


@pytest.mark.parametrize(
    "operands",
    [["app"], ["app/charts/agent/values.yaml"], ["--related=app", "app/charts/agent/values.yaml"]],
)
def test_a_vendored_chart_is_rendered_only_by_its_kustomization(render_with, operands):
    files = {
        "app/kustomization.yaml": {"helmCharts": [{"name": "agent"}]},
        "app/charts/agent/Chart.yaml": CHART,
        "app/charts/agent/values.yaml": {},
        "app/charts/agent/templates/a.yaml": TEMPLATE,
    }
    report = render_with(f"echo {shlex.quote(json.dumps(DRIFTED))}", files, *operands)
    assert (report.status, report.brief("file")) == (1, [("app/kustomization.yaml",)])
    assert passed_over(report) == []


def test_a_runtime_class_and_a_namespace_among_the_files_say_where_a_pod_belongs(check):
    taints = [{"key": "master", "effect": "NoSchedule"}]
    lasting = [{"operator": "Exists", "effect": "NoExecute"}]
    namespace = ref("v1", "Namespace", "scan")
    namespace["metadata"]["annotations"] = {"openshift.io/node-selector": "role=worker"}
    kata = ref("node.k8s.io/v1", "RuntimeClass", "kata")
    kata["scheduling"] = {"nodeSelector": {"role": "worker"}}
    in_kata = {"runtimeClassName": "kata", "nodeSelector": {"kubernetes.io/os": "linux"}}
    files = {
        "node.yaml": objects.node("master", {}, taints),
        "plain.yaml": objects.daemonset("plain", "scan", tolerations=lasting),
        "boxed.yaml": objects.daemonset("boxed", "other", tolerations=lasting, **in_kata),
    }
    found = check(files, ".").findings
    assert {each["name"]: each["result"] for each in found} == {
        "plain": "violation",
        "boxed": "unknown",
    }
    assert check({"namespace.yaml": namespace, "kata.yaml": kata}, ".").findings == []


def test_no_fix_is_offered_while_the_runtime_class_is_unknown(check):
    drifted = owned("a")
    objects.pod_spec(drifted)["runtimeClassName"] = "kata"
    node = objects.node("b", {"pool": "b"})
    [finding] = check({"a.yaml": drifted, "owner.yaml": owner("b"), "b.yaml": node}, ".").findings
    assert finding["severity"] == "medium" and "RuntimeClass cannot be read" in json.dumps(finding)

    [finding] = check({"kata.yaml": ref("node.k8s.io/v1", "RuntimeClass", "kata")}, ".").findings
    assert finding["severity"] == "high" and "RuntimeClass" not in json.dumps(finding)
