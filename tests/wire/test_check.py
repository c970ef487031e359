"""holdfast check, on files as people keep them."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest
import yaml

from harness import commands, objects, programs
from harness.api import ref

MANIFESTS = """\
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: aide-main
  namespace: scan
  ownerReferences: [{apiVersion: example.com/v1, kind: Agent, name: main}]
spec:
  template:
    spec:
      nodeSelector:
        pool: café
---
apiVersion: example.com/v1
kind: Agent
metadata: {name: main, namespace: scan}
spec: {nodeSelector: {pool: b}}
"""
DOCUMENTS = list(yaml.safe_load_all(MANIFESTS))
FOUND = [
    ("toleration", "violation", "/spec/template/spec/tolerations"),
    ("placement", "violation", "/spec/template/spec/nodeSelector/pool"),
]
ON_LINK = {"from": "/spec/on", "to": "nodeSelector"}
LIST = {"apiVersion": "v1", "kind": "List", "items": DOCUMENTS}
MERGED = MANIFESTS.replace("spec:\n  template:", "x: &x {pool: café}\nspec:\n  template:").replace(
    "        pool: café", "        <<: *x"
)
FORMS = {
    "plain": MANIFESTS.encode(),
    "bom": MANIFESTS.encode("utf-8-sig"),
    "crlf": MANIFESTS.replace("\n", "\r\n").encode(),
    "powershell": MANIFESTS.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": MANIFESTS.rstrip().encode(),
    "empty documents": f"# a\n---\n---\n# b\n---\n{MANIFESTS}---\n...\n".encode(),
    "merge keys": MERGED.encode(),
    "helm values beside": f"replicas: 2\n---\n{MANIFESTS}".encode(),
    "yaml list": yaml.safe_dump(LIST).encode(),
    "json list": json.dumps(LIST, indent="\t").encode(),
    "json from powershell": json.dumps(LIST).encode("utf-16"),
    "json with a surrogate pair": json.dumps(LIST | {"note": "😀"}).encode(),
    "json back to back": "\n".join(map(json.dumps, DOCUMENTS)).encode(),
    "typed list": yaml.safe_dump_all(
        [
            {
                "apiVersion": "apps/v1",
                "kind": "DaemonSetList",
                "items": [{key: DOCUMENTS[0][key] for key in ("metadata", "spec")}],
            },
            DOCUMENTS[1],
        ]
    ).encode(),
}


@pytest.fixture
def check(binary):
    return lambda *args, stdin="": commands.report(binary, "check", *args, stdin=stdin)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_findings(check, tmp_path, form):
    (tmp_path / "in.YAML").write_bytes(FORMS[form])
    report = check(tmp_path)
    assert (report.status, report.brief("rule", "result", "path")) == (1, FOUND)
    assert '"pool" is "café"' in report.findings[1]["message"]


def test_a_finding_has_its_object_file_and_line(check):
    assert check("-", stdin=MANIFESTS).brief("kind", "namespace", "name", "file", "line") == [
        ("DaemonSet", "scan", "aide-main", "<stdin>", 9),
        ("DaemonSet", "scan", "aide-main", "<stdin>", 11),
    ]


def test_folders_are_read_at_any_depth_but_for_hidden_and_other_files(check, tmp_path):
    for name, text in (
        ("a/b/ds.yml", yaml.dump(DOCUMENTS[0])),
        ("owner.json", json.dumps(DOCUMENTS[1])),
        (".git/x.yaml", "{"),
        ("notes.txt", "{"),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "a/loop").symlink_to(tmp_path)
    report = check(tmp_path)
    assert (report.status, report.brief("rule", "result", "path")) == (1, FOUND)


def test_an_owner_that_is_not_in_the_input_is_unknown(check):
    alone = json.dumps(DOCUMENTS[0])
    report = check("-", stdin=alone)
    assert (report.status, report.brief("result")) == (0, [("unknown",), ("unknown",)])
    assert "not in the input" in report.findings[0]["message"]
    assert check("-", "--strict", stdin=alone).status == 1


@pytest.mark.parametrize(
    ("name", "rules"), [("agent-two", ["placement"]), ("agent-one", []), ("other", [])]
)
@pytest.mark.parametrize(
    "keys",
    [
        {"daemonSets": ["agent-*"], "nodeSelector": "/spec/on"},
        {"links": [ON_LINK]},
        {"links": [ON_LINK | {"names": ["agent-{owner}"]}]},
    ],
)
def test_a_profile_finds_the_owner_with_no_reference(check, tmp_path, keys, name, rules):
    profile = {"name": "a", "owner": {"kind": "Agent"}} | keys
    (tmp_path / "config").write_text(json.dumps({"operators": [profile]}))
    owners = [
        ref("example.com/v1", "Agent", n) | {"spec": {"on": {"pool": n}}} for n in ("one", "two")
    ]
    daemonset = objects.daemonset(
        name, None, nodeSelector={"pool": "one"}, tolerations=[objects.CATCH_ALL]
    )
    report = check("-", "--config", tmp_path / "config", stdin=yaml.dump_all([daemonset, *owners]))
    assert [finding["rule"] for finding in report.findings] == rules


@pytest.mark.parametrize(
    ("kind", "name", "link", "is_found"),
    [
        ("Deployment", "main-web", {"names": ["{owner}-web"]}, True),
        ("Deployment", "main-operator", {"names": ["{owner}-web"]}, False),
        ("Deployment", "main-operator", {"kinds": ["Deployment"]}, False),
        ("DaemonSet", "speaker", {"names": ["speaker"]}, True),
        ("DaemonSet", "speaker", {}, False),
        ("DaemonSet", "main-agent", {"kinds": ["Deployment"]}, False),
        ("DaemonSet", "main-agent", {"tentative": True, "seen": {"main": {"pool": "a"}}}, False),
    ],
)
def test_a_link_finds_only_the_workloads_that_it_is_about(
    check, tmp_path, kind, name, link, is_found
):
    profile = {"name": "a", "owner": {"kind": "Agent"}, "links": [ON_LINK | link]}
    (tmp_path / "config").write_text(json.dumps({"operators": [profile]}))
    owner = ref("example.com/v1", "Agent", "main") | {"spec": {"on": {"pool": "b"}}}
    workload = objects.daemonset(
        name, None, nodeSelector={"pool": "a"}, tolerations=[objects.CATCH_ALL]
    ) | {"kind": kind}
    report = check("-", "--config", tmp_path / "config", stdin=yaml.dump_all([workload, owner]))
    assert report.brief("rule", "basis") == ([("placement", "profile")] if is_found else [])


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (
            "kind: A\nmetadata:\n  name: {{ .Release.Name }}\n",
            3,
            "template that was never rendered",
        ),
        ("{{- if .Values.on }}\nkind: A\n{{- end }}\n", 1, "template that was never rendered"),
        (
            'kind: A\nmetadata:\n  labels:\n    {{- include "x" . }}\n  name: a\n',
            4,
            "never rendered",
        ),
        (MANIFESTS.replace("aide-main", "'{{ name }}'"), 1, "template that was never rendered"),
        ("kind: A\nmetadata:\n\tname: a\n", 3, "cannot start any token"),
        ('{"kind": "A",\n "x": [1,\n}', 3, "did not find expected"),
        (
            MANIFESTS.replace("café", "yes"),
            11,
            "nodeSelector/pool is a boolean, but must be a string",
        ),
        (
            MANIFESTS.replace("apps/v1", "extensions/v1beta1"),
            1,
            "serves no DaemonSet in extensions",
        ),
        (MANIFESTS.replace("apiVersion: apps/v1\n", ""), 1, "has no apiVersion"),
        ("Error: chart not found\nin the repository", 2, "could not find expected ':'"),
        (MANIFESTS.replace("DaemonSet", "DeamonSet"), 1, "serves no DeamonSet in apps/v1"),
        ("hello\n", 1, "plain text"),
        ("[" * 300, 1, "limit of 200"),
    ],
)
def test_a_broken_file_is_named_and_the_others_are_still_checked(
    check, tmp_path, text, line, cause
):
    (tmp_path / "a.yaml").write_text(text)
    (tmp_path / "b.yaml").write_text(MANIFESTS)
    report = check(tmp_path)
    [error] = report.document["errors"]
    assert (report.status, error["line"]) == (2, line)
    assert cause in error["message"]
    assert f"{tmp_path}/a.yaml:{line}: {error['message']}" in report.stderr
    assert report.brief("rule", "result", "path") == FOUND


def test_empty_standard_input_is_an_error(check):
    report = check("-")
    assert report.status == 2
    assert "it is empty" in report.document["errors"][0]["message"]


def test_json_that_is_not_utf_8_is_an_error(check, tmp_path):
    (tmp_path / "a.json").write_bytes(json.dumps(LIST, ensure_ascii=False).encode("latin-1"))
    report = check(tmp_path / "a.json")
    assert report.status == 2
    assert "save the file as UTF-8" in report.document["errors"][0]["message"]


def test_with_no_namespace_an_owner_must_be_the_only_one_of_its_name(check):
    anywhere = MANIFESTS.replace("  namespace: scan\n", "")
    assert check("-", stdin=anywhere).brief("rule", "result", "path") == FOUND
    twin = yaml.dump(DOCUMENTS[1]).replace("scan", "other")
    assert check("-", stdin=f"{anywhere}---\n{twin}").brief("result") == [("unknown",)] * 2


def test_a_missing_file_and_an_empty_folder_are_errors(check, tmp_path):
    report = check(tmp_path / "missing.yaml", tmp_path)
    assert report.status == 2
    assert "missing.yaml: No such file" in report.stderr
    assert "holds no .yaml" in report.stderr


def test_fix_prints_corrected_manifests_and_changes_nothing_else(binary, check, tmp_path):
    texts = [
        "on",
        "010",
        "1e3",
        "",
        "null",
        "12:30",
        "2026-01-01",
        ".inf",
        "<<",
        "a: b",
        " a\n\nb\n",
        "é\x1b",
    ]
    other = ref("v1", "ConfigMap", "c") | {
        "data": {text: text for text in texts},
        "x": [1, 1.5, True, None, {}],
    }
    source = MANIFESTS + "---\n" + json.dumps(other)
    (tmp_path / "in.yaml").write_text(source)
    fixed = programs.run(binary, "check", "--fix", tmp_path / "in.yaml").stdout
    daemonset, *rest = yaml.safe_load_all(fixed)
    assert objects.pod_spec(daemonset) == {
        "nodeSelector": {"pool": "b"},
        "tolerations": [objects.CATCH_ALL],
    }
    assert rest == [DOCUMENTS[1], other]
    assert (tmp_path / "in.yaml").read_text() == source
    assert check("-", stdin=fixed).findings == []


def test_fix_prints_nothing_if_a_part_is_unreadable(binary):
    done = programs.run(binary, "check", "--fix", "-", stdin=MANIFESTS + "---\n[", check=False)
    assert (done.returncode, done.stdout) == (2, "")


def test_a_review_gets_the_answer_that_the_webhook_gives(check, server, review, review_names):
    for name in review_names:
        [answers] = check("-", stdin=json.dumps(review(name))).document["reviews"]
        assert answers["mutate"] == server.post("/mutate", review(name)).json
        assert answers["validate"] == server.post("/validate", review(name)).json


def test_a_review_in_text_shows_the_patch_or_the_denial(binary, review):
    denied = review("clusterrole-update-rules-emptied")
    denied["request"]["oldObject"]["metadata"]["labels"]["olm.owner"] = "agent"
    both = yaml.dump_all([review("daemonset-create-dry-run"), denied])
    done = programs.run(binary, "check", "-", stdin=both, check=False)
    assert done.returncode == 1
    assert 'patch: [{"op":"add"' in done.stdout
    assert "/validate: denied: ClusterRole c1: rules" in done.stdout


def test_sarif_points_at_the_line(binary, tmp_path):
    (tmp_path / "my app#1.yaml").write_text(MANIFESTS)
    [run] = json.loads(programs.run(binary, "check", "-o", "sarif", tmp_path, check=False).stdout)[
        "runs"
    ]
    result = run["results"][1]
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert (result["ruleId"], result["level"]) == ("placement", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": (tmp_path / "my app#1.yaml").as_uri()},
        "region": {"startLine": 11},
    }


@pytest.mark.parametrize(
    ("terminal", "no_color", "coloured"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_is_only_for_terminals(binary, terminal, no_color, coloured):
    reader, writer = pty.openpty() if terminal else os.pipe()
    source = MANIFESTS.replace("aide-main", '"\\e[2J"').encode()
    subprocess.run(
        [binary, "check", "-"],
        input=source,
        stdout=writer,
        env={"NO_COLOR": no_color, "TERM": "xterm"},
        check=False,
    )
    os.close(writer)
    output = b""
    with suppress(OSError):  # How a terminal reports its end.
        while chunk := os.read(reader, 65536):
            output += chunk
    os.close(reader)
    assert b"Checked 1 object: 2 violations, 0 unknown." in output
    assert (b"\x1b" in output) == coloured
    assert output.count(b"DaemonSet scan/\\x1b[2J") == 1


def test_bash_completes_commands_and_flags(binary):
    script = programs.run(binary, "completion", "bash").stdout
    for words, offered in {
        "au": "audit",
        "check --fi": "--fix",
        "completion z": "zsh",
        "audit -o ''": "text json sarif html",
        "why --output ''": "text json",
    }.items():
        ask = f"COMP_WORDS=(holdfast {words}); COMP_CWORD={len(words.split())}; "
        ask += '_holdfast; echo "${COMPREPLY[@]}"'
        assert programs.run("bash", "-c", script + ask).stdout.split() == offered.split()


def test_the_manual_has_every_flag_of_the_help(binary):
    manual = programs.run(binary, "manual").stdout.replace("\\-", "-")
    for command in "serve", "check", "audit", "controller", "certs":
        flags = [
            w for w in programs.run(binary, command, "--help").stdout.split() if w.startswith("--")
        ]
        assert flags and all(flag.rstrip(".,") in manual for flag in flags if flag != "--help")


def test_profiles_lists_built_in_and_own(binary, tmp_path):
    (tmp_path / "config").write_text("operators: [{name: mine, rbac: {names: [a]}}]")
    rows = [
        row.split()
        for row in programs.run(
            binary, "profiles", "--config", tmp_path / "config"
        ).stdout.splitlines()
    ]
    assert rows[1] == ["mine", "-", "-", "config", "rbac"]
    assert ["file-integrity-operator", "FileIntegrity"] in [row[:2] for row in rows]
