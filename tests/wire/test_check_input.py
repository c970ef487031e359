"""holdfast check, on input that is easy to misread or too large."""

import json

import pytest
import yaml

from harness import ROOT, commands, objects, programs
from harness.api import ref

NBSP, BOM = "\u00a0", "\ufeff"
DAEMONSET = """\
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: scan
  ownerReferences: [{apiVersion: example.com/v1, kind: Agent, name: main}]
spec:
  template:
    spec:
      tolerations:
      - operator: Exists
      nodeSelector:
        pool: a
"""
OWNER = """\
apiVersion: example.com/v1
kind: Agent
metadata: {name: main, namespace: scan}
spec:
  nodeSelector:
    pool: b
"""
BOTH = f"{OWNER}---\n{DAEMONSET}"
LIST = {"apiVersion": "v1", "items": list(yaml.safe_load_all(BOTH)), "kind": "List"}
YAML_LIST, JSON_LIST = yaml.dump(LIST), json.dumps(LIST, indent=4)
SPACE = "a non-breaking space (U+00A0)"


def owner_with(spec: str) -> str:
    return BOTH.replace("  nodeSelector:\n    pool: b", f"  {spec}")


def line_of(text: str, part: str) -> int:
    return text[: text.rindex(part)].count("\n") + 1


@pytest.fixture
def check(binary):
    return lambda *args, stdin="": commands.report(binary, "check", *args, stdin=stdin)


# The input, the last place of a text that stands on the faulty line, and the cause.
REFUSED = {
    "no separator": (OWNER + DAEMONSET, "apiVersion: apps", "add the missing ---"),
    "no separator between twins": (YAML_LIST * 2, "apiVersion: v1", "add the missing ---"),
    "no separator after an end": (f"{OWNER}...\n{DAEMONSET}", "apiVersion: apps", "--- missing"),
    "no dash in a list": (
        YAML_LIST.replace("- apiVersion: apps", "  apiVersion: apps"),
        "apiVersion: apps",
        '"apiVersion" is repeated',
    ),
    "a key twice": (BOTH + "      nodeSelector: {}\n", "nodeSelector", "is repeated"),
    "a key twice after a merge": (
        owner_with("nodeSelector: {<<: {a: b}, pool: a, pool: b}"),
        "<<",
        '"pool" is repeated',
    ),
    "a key twice in an object's own items": (
        OWNER + "items:\n- {a: 1, a: 2}\n",
        "a: 2",
        '"a" is repeated',
    ),
    "a key twice in json": (
        JSON_LIST.replace('"pool": "a"', '"pool": "\\ud83d\\ude00",\n"p\\u006fol": "b"'),
        "u006f",
        '"pool" is repeated',
    ),
    "nbsp as indentation": (BOTH.replace("    pool: b", NBSP * 4 + "pool: b"), NBSP, SPACE),
    "nbsp after indentation": (BOTH.replace(" pool: b", NBSP + "pool: b"), NBSP, SPACE),
    "nbsp after a colon": (BOTH.replace("pool: b", f"pool:{NBSP}b"), NBSP, SPACE),
    "nbsp before a colon": (BOTH.replace("pool: b", f"pool{NBSP}: b"), NBSP, SPACE),
    "nbsp after a dash": (BOTH.replace("- op", f"-{NBSP}op"), NBSP, SPACE),
    "nbsp in an item": (owner_with(f"tolerations:\n  - key:{NBSP}a"), NBSP, SPACE),
    "nbsp between brackets": (BOTH.replace("main, ", f"main,{NBSP}"), NBSP, SPACE),
    "nbsp on an empty line": (BOTH.replace("spec:\n  node", f"{NBSP}\nspec:\n  node"), NBSP, SPACE),
    "nbsp at the end of a line": (BOTH.replace("template:", f"template:{NBSP}"), NBSP, SPACE),
    "nbsp in json": (JSON_LIST.replace(' "items"', f'{NBSP}"items"'), NBSP, SPACE),
    "a tab as indentation": ("kind: A\nmetadata:\n\tname: a\n", "\t", "it is a tab"),
    "a code fence": (f"```yaml\n{BOTH}", "```", "remove the code fence"),
    "a wide space": (BOTH.replace("  pool: b", "\u3000pool: b"), "\u3000", "U+3000"),
    "a zero-width space": (BOTH.replace("pool: b", "\u200bpool: b"), "\u200b", "U+200B"),
    "an owner's boolean": (
        BOTH.replace("pool: b", "pool: true"),
        "true",
        "/spec/nodeSelector/pool is a boolean, but must be a string; put it in quotes",
    ),
    "an owner's null": (BOTH.replace("pool: b", "pool: ~"), "~", "pool is null"),
    "an owner's number": (owner_with("a: [{podNodeSelector: {b: 1.20}}]"), "1.20", "b is a number"),
    "an owner's toleration": (owner_with("tolerations: [{value: yes}]"), "yes", "0/value is a"),
    "an owner's label selector": (
        owner_with("nodeSelector: {matchLabels: {a: off}}"),
        "off",
        "matchLabels/a is a",
    ),
    "an owner's tag": (owner_with("image: {tag: 1.20}"), "1.20", "tag is a number"),
    "an owner's name": (BOTH.replace("{name: main", "{name: 7"), "7", "name is a number"),
    "a workload's affinity": (
        BOTH + "      affinity: {nodeAffinity: {a: [{values: [true]}]}}\n",
        "true",
        "values/0 is a boolean",
    ),
    "a node's label": (
        "apiVersion: v1\nkind: Node\nmetadata:\n  labels: {gpu: true}\n",
        "true",
        "gpu is a boolean",
    ),
    "a node's taint": (
        "apiVersion: v1\nkind: Node\nspec:\n  taints: [{value: 8}]\n",
        "8",
        "value is a number",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_would_be_misread_is_an_error_with_its_line(binary, check, case):
    text, faulty, cause = REFUSED[case]
    report = check("-", stdin=text)
    [error] = report.document["errors"]
    assert (report.status, error["line"]) == (2, line_of(text, faulty))
    assert cause in error["message"]
    assert programs.run(binary, "check", "--fix", "-", stdin=text, check=False).stdout == ""


STRANGER = "---\napiVersion: example.com/v1\nkind: Other\nmetadata: {name: other}\n"
READ = {
    "a mark after the separator": f"{OWNER}---\n{BOM}{DAEMONSET}",
    "a mark before the separator": f"{BOM}{OWNER}{BOM}---\n{DAEMONSET}",
    "a mark between json values": "".join(BOM + json.dumps(each) for each in LIST["items"]),
    "a comment at the separator": f"{OWNER}---# comment\n{DAEMONSET}",
    "nbsp at the separator": f"{OWNER}---{NBSP}\r\n{DAEMONSET}",
    "a yaml list": YAML_LIST,
    "a json list": JSON_LIST,
    "a bare list": json.dumps(LIST["items"], indent=1),
    "a label twice": BOTH.replace("pool: b", "pool: b\n    pool: b"),
    "a key twice in values": f"a: 1\na: 2\n---\n{BOTH}",
    "a merged key replaced": owner_with("nodeSelector: {<<: {pool: c}, pool: b}"),
    "an owner given twice": OWNER.replace("pool: b", "pool: a") + f"---\n{BOTH}",
    "nbsp in text": BOTH
    + STRANGER
    + f'a: {NBSP}b:{NBSP}c\n"{NBSP}d": |\n  {NBSP}{NBSP}e:{NBSP}f\n'
    + f"g:\n- Note:{NBSP}h\n- {NBSP}i # j{NBSP}k\nl:\n  m{NBSP}n\no:\n  Note:{NBSP}p q\n",
    "an empty label selector": BOTH.replace(
        "spec:\n  node", "spec:\n  a: {nodeSelector: {matchLabels: null}}\n  node"
    ),
    "a boolean in what owns nothing": BOTH + STRANGER + "spec: {nodeSelector: {a: true}}\n",
    "booleans and numbers that are meant": BOTH.replace(
        "spec:\n  node",
        "spec:\n  useNodeSelector: true\n  a: {nodeSelector: {enabled: true, labels: {}}}\n"
        "  b: {affinity: {weight: 1}, image: {pull: true}}\n  node",
    ),
}


@pytest.mark.parametrize("case", READ)
def test_what_is_legitimate_is_read(check, case):
    text = READ[case]
    report = check("-", stdin=text)
    line = line_of(text, '"pool": "a"' if '"pool": "a"' in text else "pool: a")
    assert (report.status, report.brief("rule", "line")) == (1, [("placement", line)])


def test_a_field_that_only_a_profile_names_needs_quotes_too(check, tmp_path):
    profile = {"name": "a", "owner": {"kind": "Agent"}, "nodeSelector": "/spec/runOn"}
    (tmp_path / "config").write_text(json.dumps({"operators": [profile]}))
    report = check("-", "--config", tmp_path / "config", stdin=owner_with("runOn: {pool: 1}"))
    assert "/spec/runOn/pool is a number" in report.document["errors"][0]["message"]


def test_an_object_that_is_no_list_keeps_its_items(binary):
    basket = ref("example.com/v1", "Basket", "b") | {"items": [1, None, LIST["items"][0]]}
    fixed = programs.run(binary, "check", "--fix", "-", stdin=yaml.dump(basket)).stdout
    assert yaml.safe_load(fixed) == basket


def test_the_aliases_of_all_files_share_one_limit(check, tmp_path):
    for number in range(4):
        (tmp_path / f"{number}.yaml").write_text(f"a: &a [{'1,' * 999}]\nb: [{'*a,' * 200}]\n")
    errors = check(tmp_path).document["errors"]
    assert [error["file"] for error in errors] == [f"{tmp_path}/2.yaml", f"{tmp_path}/3.yaml"]
    assert "the aliases of all the input expand to more than the limit" in errors[0]["message"]


def test_each_item_of_a_list_has_its_own_limit_on_aliases(check):
    items = f"- &a [{'1,' * 999}]\n" + f"- [{'*a,' * 130}]\n" * 2
    assert check("-", stdin=f"items:\n{items}kind: List\n").status == 0


@pytest.fixture
def within():
    """Runs a shell command, in which $0 is the binary, with this many MiB to allocate. That is
    always the release build, since a sanitizer needs more."""
    binary = ROOT / "build/holdfast"

    def run(limit_mib, command, *args):
        script = f"ulimit -c 0; ulimit -d {limit_mib * 1024}; {command}"
        return programs.run("bash", "-c", script, binary, *args, check=False)

    return run


def test_too_little_memory_is_an_error_and_not_a_crash(within, tmp_path):
    with (tmp_path / "huge.yaml").open("w") as huge:
        huge.truncate(600 * 2**20)
    (tmp_path / "dense.json").write_text(json.dumps({"a": [{}] * 100000}))
    for command, cause in (
        ('"$0" check "$1"/huge.yaml', "huge.yaml: larger than the limit"),
        ('"$0" check - <"$1"/huge.yaml', "<stdin>: larger than the limit"),
        ('cat "$1"/huge.yaml | "$0" check -', "<stdin>: too large for the memory"),
        ('"$0" check "$1"/dense.json', "out of memory"),
    ):
        done = within(32, command, tmp_path)
        assert done.returncode == 2
        assert cause in done.stderr


@pytest.mark.parametrize("start", ["", "# YAML\n"])
def test_a_list_is_never_one_tree(within, tmp_path, start):
    items = [
        objects.daemonset(f"a{i}", "scan", tolerations=[objects.CATCH_ALL]) for i in range(4000)
    ]
    (tmp_path / "list").write_text(start + json.dumps(LIST | {"items": items}))
    done = within(32, '"$0" check "$1"/list', tmp_path)
    assert "Checked 4000 objects: 0 violations" in done.stdout


@pytest.mark.parametrize("kind", ["LIST", "list"])
def test_a_list_in_the_wrong_case_does_not_pass_for_clean(binary, kind):
    listed = {"apiVersion": "v1", "kind": kind, "items": [objects.daemonset("agent", "app")]}
    done = programs.run(binary, "check", "-", stdin=json.dumps(listed), check=False)
    assert done.returncode == 2 and f"Kubernetes serves no {kind} in v1" in done.stderr
