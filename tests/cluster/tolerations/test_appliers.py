"""Tools that compare what is stored with what they applied."""

import json

import pytest

import tools
from harness import objects, programs
from site_of_agents import CATCH_ALL, GPU, taint, tolerations

OWN = [{"key": "own", "operator": "Exists"}]
TERM = {"matchExpressions": [{"key": "zone", "operator": "DoesNotExist"}]}
REQUIRED = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [TERM]}}
SHAPES = {
    "bare": {},
    "empty": {"tolerations": []},
    "listed": {"tolerations": OWN},
    "affine": {"affinity": {"nodeAffinity": REQUIRED}},
}
# Each pair is a DaemonSet's first shape and its second.
CHANGES = [(shape, shape) for shape in SHAPES] + [
    ("bare", "listed"),
    ("bare", "affine"),
    ("listed", "bare"),
]


def manifests(site, version, changes=CHANGES):
    made = [site.manifest("-".join(pair), **SHAPES[pair[version]]) for pair in changes]
    for manifest in made:
        objects.pod_spec(manifest)["containers"][0]["args"] = [f"--version={version}"]
        # Without one, Terraform's provider cannot update a DaemonSet at all.
        manifest["metadata"]["annotations"] = {"version": str(version)}
    return made


def is_in_sync(site, manifest):
    """As Argo CD judges that: the manifest, laid over the stored object, changes nothing."""
    stored = site.api.get(manifest)
    patch = ("patch", "--local", "-f", "-", "-o", "json", "-p", json.dumps(manifest))
    merged = json.loads(site.kubectl(*patch, stdin=stored).stdout)
    return all(
        (objects.pod_spec(merged).get(field) or None) == objects.pod_spec(stored).get(field)
        for field in ("tolerations", "affinity")
    )


def test_argo_cd_stays_in_sync(site):
    site.add_nodes({"worker": ({}, [])})
    for version in 0, 1:
        for manifest in manifests(site, version):
            tools.argo_cd(site, manifest)
            assert is_in_sync(site, manifest), manifest
    assert tolerations(site.get("bare-bare")) == [CATCH_ALL]
    found = {finding["name"]: finding for finding in site.audit().findings}
    assert "add it to the tolerations in its manifest" in found["listed-listed"]["message"]
    assert "fix" not in found["listed-listed"]

    site.add_nodes({"gpu": ({}, [taint(GPU)])})
    site.configure("gpu")
    tools.argo_cd(site, site.manifest("asked", tolerations=OWN))
    site.expect_nodes(["worker", "gpu"], "asked")


@pytest.fixture
def tofu(site, tmp_path):
    """Runs OpenTofu in a folder of its own, with the provider that scripts/test installed."""
    program, provider = programs.open_tofu()
    settings = tmp_path / "tofurc"
    overrides = f'dev_overrides {{ "hashicorp/kubernetes" = "{provider}" }}'
    settings.write_text(f"provider_installation {{\n{overrides}\n}}\n")
    env = site.cluster.env() | {
        "TF_CLI_CONFIG_FILE": str(settings),
        "KUBE_CONFIG_PATH": str(site.cluster.kubeconfig()),
    }
    return lambda *args: programs.run(program, f"-chdir={tmp_path}", *args, "-no-color", env=env)


def test_terraform_applies_cleanly(site, tofu, tmp_path):
    site.add_nodes({"worker": ({}, [])})
    labels = {"app": "typed"}
    container = {"name": "c", "image": "example.com/c"}
    typed = {
        "metadata": {"name": "typed", "namespace": site.namespace},
        "wait_for_rollout": False,
        "spec": {
            "selector": {"match_labels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"container": container}},
        },
    }
    # By itself, the provider fails on an empty list and cannot remove one.
    changes = [pair for pair in CHANGES if "empty" not in pair and pair != ("listed", "bare")]
    uids = []
    for version in 0, 1:
        each = {m["metadata"]["name"]: {"manifest": m} for m in manifests(site, version, changes)}
        resources = {"kubernetes_manifest": each, "kubernetes_daemon_set_v1": {"typed": typed}}
        (tmp_path / "main.tf.json").write_text(json.dumps({"resource": resources}))
        tofu("apply", "-auto-approve")
        stored = site.api.items("apps/v1", "DaemonSet", site.namespace)
        uids.append([daemonset["metadata"]["uid"] for daemonset in stored])
    tofu("plan", "-detailed-exitcode")
    assert uids[0] == uids[1]
    assert tolerations(site.get("bare-listed")) == OWN
    [finding] = [finding for finding in site.audit().findings if finding["name"] == "bare-bare"]
    assert "Terraform may take that for drift" in finding["message"]
