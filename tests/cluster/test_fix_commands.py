"""A property of `audit`: each object has one fix command, whose patch clears all its findings."""

import json
import shlex

import jsonpatch

from harness import commands, objects, samples


def test_one_fix_clears_all_findings_of_its_object(binary, cluster, namespace, tmp_path):
    sampler, stored = samples.Sampler(namespace), {}
    config = tmp_path / "config.json"
    config.write_text(json.dumps(samples.CONFIG))
    for kind in samples.KINDS:
        cluster.install_crd(objects.crd(samples.GROUP, kind, kind.lower() + "es"))
    for number in range(20):
        owner = cluster.api.create(sampler.owner(number)).json
        workload = cluster.api.create(sampler.daemonset(owner, sampler.spec(owner["spec"]))).json
        stored[workload["metadata"]["name"]] = (owner, workload)
    flags = ("--config", config, "--kubeconfig", cluster.kubeconfig(), "-n", namespace)
    findings = commands.report(binary, "audit", *flags).findings
    assert {finding["rule"] for finding in findings} == {"toleration", "placement", "rollout"}

    fixes = [finding for finding in findings if "fix" in finding]
    assert sorted(fix["name"] for fix in fixes) == sorted({each["name"] for each in findings})
    for finding in fixes:
        owner, workload = stored[finding["name"]]
        fixed = jsonpatch.apply_patch(workload, json.loads(shlex.split(finding["fix"])[-1]))
        text = json.dumps([owner, fixed])
        left = commands.report(binary, "check", "--config", config, "-", stdin=text).findings
        # The samples also select operating systems that do not exist.
        assert [each for each in left if "it is parked" not in each["message"]] == []
