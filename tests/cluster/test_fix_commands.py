"""A property of `audit`: the patch in each fix command applies, and clears its finding."""

import json
import shlex

import jsonpatch

from harness import commands, objects, samples


def test_each_fix_applies_independently_and_clears_its_finding(
    binary, cluster, namespace, tmp_path
):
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

    for finding in findings:
        owner, workload = stored[finding["name"]]
        fixed = jsonpatch.apply_patch(workload, json.loads(shlex.split(finding["fix"])[-1]))
        text = json.dumps([owner, fixed])
        left = commands.report(binary, "check", "--config", config, "-", stdin=text)
        assert (finding["rule"], finding["path"]) not in left.brief("rule", "path")
