"""holdfast check --render. These need Helm and kubectl but no cluster."""

import json

import pytest
import yaml

from harness import commands, objects, programs
from harness.repository import CHART, owned, owner, patch, write

TEMPLATE = """\
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Chart.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  template:
    spec:
      tolerations: {{ toJson .Values.tolerations }}
"""
CHARTS = {
    "my chart;/Chart.yaml": CHART,
    "my chart;/templates/agent.yaml": TEMPLATE,
    "my chart;/templates/plain.yaml": objects.daemonset("plain", "scan"),
    "my chart;/values.yaml": {"inner": {"tolerations": [objects.CATCH_ALL]}},
    "my chart;/charts/inner/Chart.yaml": CHART | {"name": "inner"},
    "my chart;/charts/inner/templates/agent.yaml": TEMPLATE,
    "library/Chart.yaml": CHART | {"type": "library"},
}
COMPONENT = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
INTOLERANT = owned("a")
del objects.pod_spec(INTOLERANT)["tolerations"]
OVERLAYS = {
    "base/kustomization.yaml": {"resources": ["agent.yaml", "owner.yaml"]},
    "base/agent.yaml": INTOLERANT,
    "base/owner.yaml": owner("a"),
    "tolerant/kustomization.yaml": COMPONENT | {"patches": [{"path": "patch.yaml"}]},
    "tolerant/patch.yaml": patch(tolerations=[objects.CATCH_ALL]),
    "staging/kustomization.yaml": {"resources": ["../base"], "components": ["../tolerant"]},
    "production/kustomization.yaml": {
        "resources": ["../base"],
        "components": ["../tolerant"],
        "patches": [{"path": "owner.yaml"}],
    },
    "production/owner.yaml": owner("b"),
}


@pytest.fixture
def render(kubernetes_programs, binary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *args):
        write(tmp_path, files)
        return commands.report(binary, "check", "--render", *args, path=programs.search_path())

    return run


@pytest.mark.parametrize("helm", [programs.search_path, programs.helm_3])
def test_a_chart_is_rendered_once_with_its_subcharts(kubernetes_programs, binary, tmp_path, helm):
    path = str(helm()).removesuffix("/helm")
    if helm is programs.helm_3 and not helm().exists():
        pytest.skip("no Helm 3")
    write(tmp_path, CHARTS)
    report = commands.report(binary, "check", "--render", tmp_path, path=path)
    assert (report.status, sorted(report.document)) == (1, ["findings", "formatVersion"])
    assert report.brief("namespace", "name", "file", "line") == [
        ("default", "agent", f"{tmp_path}/my chart;/templates/agent.yaml", None),
        ("scan", "plain", f"{tmp_path}/my chart;/templates/plain.yaml", None),
    ]


def test_helm_gets_the_users_arguments(render):
    files = CHARTS | {"mine": {"tolerations": [objects.CATCH_ALL]}}
    assert render(files, ".", "--helm-arg=--values=mine").brief("name") == [("plain",)]


def test_only_overlays_are_rendered_and_each_keeps_its_owner(render):
    report = render(OVERLAYS | {"loose.yaml": objects.daemonset("loose", "scan")}, ".")
    assert "passedOver" not in report.document
    assert report.brief("rule", "file") == [
        ("toleration", "./loose.yaml"),
        ("placement", "./production/kustomization.yaml"),
    ]
    assert render({}, "staging", "production").brief("file") == [("production/kustomization.yaml",)]


def test_the_hook_follows_a_changed_file_to_what_is_rendered_from_it(render):
    def affected(name):
        return render(OVERLAYS | CHARTS, "--related", ".", name).brief("name")

    assert affected("staging/kustomization.yaml") == []
    assert affected("base/owner.yaml") == [("main",)]
    assert affected("my chart;/values.yaml") == [("agent",), ("plain",)]


def test_a_named_file_renders_what_reads_it(render):
    assert render(CHARTS, "my chart;/values.yaml").brief("name") == [("agent",), ("plain",)]
    report = render(OVERLAYS, "production/owner.yaml")
    assert report.brief("rule", "file") == [("placement", "production/kustomization.yaml")]


def test_exclude_drops_what_comes_of_a_template(render):
    assert render(CHARTS, ".", "--exclude=plain.yaml").brief("name") == [("agent",)]
    report = render({}, "my chart;", "--strict", "--exclude=templates")
    assert (report.status, [e["reason"] for e in report.document["passedOver"]]) == (
        1,
        ["excluded"],
    )


def test_a_baseline_of_the_other_mode_is_named_as_such(render, binary, tmp_path):
    rendered = render(OVERLAYS, "base").document
    write(tmp_path, {"rendered": json.dumps(rendered)})
    plain = commands.report(binary, "check", "base", "--baseline=rendered")
    assert plain.status == 1 and "was written with --render" in plain.stderr
    report = render({"plain": json.dumps(plain.document)}, "base", "--baseline=plain")
    assert report.status == 1 and "written without --render" in report.stderr
    report = render({}, "--related=base", "base/agent.yaml", "--baseline=rendered")
    assert (report.status, report.brief("inBaseline"), report.stderr) == (0, [(True,)], "")


def test_kubectl_gets_the_users_arguments(render):
    files = OVERLAYS | {"outside/kustomization.yaml": {"resources": ["../base/agent.yaml"]}}
    assert "kubectl: exited with 1" in render(files, "outside").stderr
    report = render({}, "outside", "--kustomize-arg=--load-restrictor=LoadRestrictionsNone")
    assert (report.status, report.brief("result")) == (0, [("unknown",), ("unknown",)])


def test_what_cannot_be_rendered_is_an_error_in_the_programs_words(render):
    files = {
        "a/Chart.yaml": CHART,
        "a/templates/a.yaml": '{{ required "name a pool" .Values.pool }}',
        "b/Chart.yaml": CHART,
        "b/templates/a.yaml": TEMPLATE.replace("toJson .Values.tolerations", "true"),
        "c/kustomization.yaml": {"resources": ["../d"]},
        "d/kustomization.yaml": {"resources": ["../c"]},
    }
    causes = {
        "./a/Chart.yaml": "name a pool",
        "./b/templates/a.yaml": "in what was rendered: /spec/template/spec/tolerations is a",
        "./c/kustomization.yaml": "cycle detected",
        "./d/kustomization.yaml": "cycle detected",
    }
    report = render(files, ".")
    assert (report.status, [e["file"] for e in report.document["errors"]]) == (2, [*causes])
    for error in report.document["errors"]:
        assert causes[error["file"]] in error["message"]


def test_fix_and_sarif_of_what_was_rendered(kubernetes_programs, binary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, OVERLAYS)
    env = programs.isolated_env(tmp_path) | {"PATH": programs.search_path()}
    command = (binary, "check", "--render", "production")
    fixed = programs.run(*command, "--fix", env=env).stdout
    assert list(yaml.safe_load_all(fixed)) == [owned("b"), owner("b")]
    log = json.loads(programs.run(*command, "-o", "sarif", env=env, check=False).stdout)
    [result] = log["runs"][0]["results"]
    assert result["partialFingerprints"]["primaryLocationLineHash"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "production/kustomization.yaml"},
        "region": {"startLine": 1},
    }


def test_a_programs_error_is_not_quoted_where_it_echoes_a_secret(render):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  key: "
    files = {}
    for n, value in enumerate(["*hunter2", "{{hunter2}}", "!!int hunter2", "{[hunter2]: 1}"]):
        files |= {f"c{n}/Chart.yaml": CHART, f"c{n}/templates/s.yaml": secret + value}
        files |= {f"k{n}/kustomization.yaml": {"resources": ["s"]}, f"k{n}/s": secret + value}
    files["g/kustomization.yaml"] = {"secretGenerator": [{"name": "s", "literals": ["hunter2"]}]}
    files["p/kustomization.yaml"] = {"patches": [{"patch": secret + "a: hunter2"}]}
    for n, value in enumerate(["{{ $hunter2 }}", "{{ urlParse .Values.p }}", "{{ eq . . }}"]):
        files |= {f"d{n}/Chart.yaml": CHART, f"d{n}/templates/s.yaml": secret + value}
        files[f"d{n}/values.yaml"] = {"p": "%hunter2"}
    files["f/kustomization.yaml"] = {"secretGenerator": [{"name": "s", "files": ["a=b=hunter2"]}]}
    files |= {"s/kustomization.yaml": {"resources": ["s"]}, "s/s": secret + "a\n--- hunter2\n"}
    report = render(files, ".")
    assert report.stderr.count("exited with 1") == 15 and "templates/s.yaml" in report.stderr
    assert "hunter2" not in report.stderr + json.dumps(report.document)
