"""A wrong override is refused with its line, and by Helm where the schema can tell."""

import pytest

from harness import chart, programs

RULES = "rules: {toleration: {mode: ignore}}"
# The entry's three lines, the wrong one, what the binary says, and what Helm says if it can.
WRONG = {
    "unknown key": (["match: {names: [a]}", RULES, "untill: x"], 3, '"until"', "untill"),
    "unknown match": (["match: {name: [a]}", RULES, "reason: x"], 1, '"names"', "name"),
    "unknown rule key": (
        ["match: {names: [a]}", "rules: {rbac: {taints: [a]}}"],
        2,
        "taints",
        "taints",
    ),
    "a taint for a key": (
        ["match: {names: [a]}", "rules: {toleration: {taints: ['*', '!pci=true']}}"],
        2,
        'item 2: "!pci=true" is not a taint key',
        "taints",
    ),
    "bad date": (["match: {names: [a]}", RULES, "until: '2027-02-30'"], 3, "not a date", "until"),
    "words for a date": (["match: {names: [a]}", RULES, "until: soon"], 3, "not a date", "until"),
    "empty match": (["match: {}", RULES], 1, "it is empty", "match"),
    "empty list": (["match: {names: []}", RULES], 1, "it is empty", "names"),
    "no rule": (["match: {names: [a]}", "rules: {}"], 2, "changes nothing", "rules"),
    "misspelt kind": (["match: {kinds: [Daemonset]}", RULES], 1, '"DaemonSet"', None),
    "unknown profile": (["match: {operators: [gpu-operater]}", RULES], 1, "the nearest is", None),
}


@pytest.mark.parametrize(("lines", "wrong", "said", "helm_said"), WRONG.values(), ids=WRONG)
def test_it_is_refused(kubernetes_programs, binary, tmp_path, lines, wrong, said, helm_said):
    entry = "\n    ".join(lines)
    config = tmp_path / "config.yaml"
    config.write_text(f"overrides:\n  - {entry}\n")
    done = programs.run(binary, "check", "--config", config, "-", stdin="{}", check=False)
    assert done.returncode == 2
    assert f"line {1 + wrong}" in done.stderr
    assert said in done.stderr

    env = programs.isolated_env(tmp_path) | {"PATH": programs.search_path()}
    values = f"config:\n overrides:\n  - {entry}\n"
    for helm in ("helm", programs.helm_3()) if helm_said else ():
        done = programs.run(
            helm, "template", chart.CHART, "--values", "-", env=env, stdin=values, check=False
        )
        assert done.returncode != 0
        assert "schema" in done.stderr
        assert helm_said in done.stderr
