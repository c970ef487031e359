"""The way out that a denial prints really works."""

import re

import pytest

from harness import objects, programs
from operators import MANAGED, create_owner, owned_daemonset, pool


@pytest.mark.parametrize("rule", ["rbac", "placement"])
def test_the_flags_in_the_denial_get_a_person_through(cluster, holdfast, operator, namespace, rule):
    if rule == "rbac":
        target = objects.labelled(MANAGED, objects.role("agent", namespace))
        patch = '{"rules": []}'
    else:
        owner = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))
        target = owned_daemonset(owner, namespace, pool("a"))
        patch = '{"spec": {"template": {"spec": {"nodeSelector": {"pool": "b"}}}}}'
    operator.create(target)
    command = f"kubectl patch {target['kind']} agent -n {namespace} -p '{patch}'"

    def shell(line):
        return programs.run("sh", "-c", line, env=cluster.env("alice"), check=False)

    denial = shell(command)
    assert denial.returncode == 1
    flags = re.findall(r"--as(?:-group)?[= ](?:'[^']*'|[\w:@-]+)", denial.stderr)
    assert flags, denial.stderr

    logged = len(holdfast.server.logs())
    forced = shell(" ".join([command, *flags]))
    assert forced.returncode == 0, forced.stderr
    assert "patched" in forced.stdout
    assert "Warning" in forced.stderr
    assert "break-glass" in forced.stderr
    assert any("break-glass" in str(entry) for entry in holdfast.server.logs()[logged:])
