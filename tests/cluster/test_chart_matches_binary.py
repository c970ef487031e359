"""Lists that both the chart and the binary hold. These need Helm but no cluster."""

import json
import re

from harness import cases, commands, objects, programs
from harness.chart import CHART


def test_both_know_the_same_kubernetes_controllers(kubernetes_programs, binary, tmp_path):
    env = programs.isolated_env(tmp_path) | {"PATH": programs.search_path()}
    command = ("helm", "template", CHART, "--namespace=guard", "--set=webhooks.failurePolicy=Fail")
    rendered = programs.run(*command, env=env).stdout
    lists = re.findall(r"request\.userInfo\.username in \[(.*?)\]", rendered, re.S)
    [in_chart] = {frozenset(re.findall(r"'(.*?)'", text)) for text in lists}

    # With no other automation, only such a controller may delete a guarded role.
    (tmp_path / "config.yaml").write_text("automation: [nobody]")
    role = objects.labelled({"holdfast.dev/managed-by": "test"}, objects.role("guarded"))

    def passes(user):
        review = json.dumps(cases.review({"old": role, "user": user}))
        flags = ("--config", tmp_path / "config.yaml", "-")
        return commands.report(binary, "check", *flags, stdin=review).status == 0

    mentioned = {name.decode() for name in re.findall(rb"system:[a-z:-]+", binary.read_bytes())}
    assert set(filter(passes, mentioned | in_chart)) == in_chart


def test_both_know_the_same_rules(binary):
    schema = json.loads((CHART / "values.schema.json").read_text())
    role = json.dumps(objects.role("any"))
    sarif = json.loads(programs.run(binary, "check", "-o", "sarif", "-", stdin=role).stdout)
    in_binary = {rule["id"] for rule in sarif["runs"][0]["tool"]["driver"]["rules"]}
    assert set(schema["definitions"]["rules"]["properties"]) == in_binary
