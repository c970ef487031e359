"""An operator with guarded roles is installed, upgraded and uninstalled while Holdfast enforces."""

import json
import re

import pytest

from harness import objects, programs
from harness.api import ref
from operators import assert_denied, assert_silent

# A built-in profile guards what has this label, while this ServiceAccount exists.
GUARDED, ACCOUNT = {"k8s-app": "hostpath-provisioner"}, "hostpath-provisioner-operator"


def manifests(namespace, verb, suffix=""):
    account = ref("v1", "ServiceAccount", ACCOUNT, namespace)
    role = objects.role(namespace + suffix)
    role["rules"][0]["verbs"] = [verb]
    deployment = objects.daemonset("operator", namespace, serviceAccountName=ACCOUNT)
    guarded = [objects.labelled(GUARDED, obj) for obj in (role, objects.binding(role, account))]
    return [account, *guarded, deployment | {"kind": "Deployment"}]


@pytest.fixture
def alice_runs(cluster):
    return lambda *words, **options: programs.run(*words, env=cluster.env("alice"), **options)


def assert_gone(cluster, namespace, suffix=""):
    assert not any(cluster.api.exists(obj) for obj in manifests(namespace, "get", suffix))


@pytest.mark.parametrize("version", [3, 4])
def test_by_helm(cluster, holdfast, namespace, alice, alice_runs, tmp_path, version):
    helm = (programs.helm_3() if version == 3 else "helm", "-n", namespace)
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: operator, version: 1.0.0}")

    def upgrade(verb, suffix=""):
        for number, obj in enumerate(manifests(namespace, verb, suffix)):
            (tmp_path / f"templates/{number}.yaml").write_text(json.dumps(obj))
        alice_runs(*helm, "upgrade", "--install", "operator", tmp_path)

    upgrade("get")
    upgrade("list")
    role = objects.role(namespace)
    assert cluster.api.get(role)["rules"][0]["verbs"] == ["list"]
    assert_denied(alice.patch(role, {"rules": []}, check=False))
    upgrade("list", "-renamed")
    assert not cluster.api.exists(role)
    operand = objects.daemonset("operand", namespace, serviceAccountName=ACCOUNT)
    cluster.api.create(operand)
    alice_runs(*helm, "uninstall", "operator")
    assert_gone(cluster, namespace, "-renamed")


def test_by_kubectl_apply(cluster, holdfast, namespace, alice_runs):
    def kubectl(command, verb, **options):
        stdin = json.dumps(
            {"apiVersion": "v1", "kind": "List", "items": manifests(namespace, verb)}
        )
        return alice_runs("kubectl", *command.split(), "-f", "-", stdin=stdin, **options)

    kubectl("apply", "get")
    denial = kubectl("apply", "list", check=False).stderr
    [unlock] = re.findall(r"first run: (kubectl annotate .*?') ", denial)
    alice_runs("sh", "-c", unlock.replace("YOUR REASON", "version 2"))
    assert "allowed by break-glass (version 2)" in kubectl("apply", "list").stderr
    assert any(
        "(version 2)" in line.get("detail", "") for line in holdfast.server.logs("admission")
    )

    kubectl("delete", "list")
    assert_gone(cluster, namespace)


def test_by_a_gitops_account(cluster, holdfast, namespace, automation):
    api = automation("gitops")
    for verb in "get", "list":
        for obj in manifests(namespace, verb):
            obj["metadata"]["annotations"] = {"argocd.argoproj.io/tracking-id": "operator:x"}
            assert api.apply(obj, "gitops").warnings == []
    for obj in manifests(namespace, "list"):
        api.delete(obj)
    assert_gone(cluster, namespace)


HELM = {"meta.helm.sh/release-name": "operator"}
ARGO_CD = {"argocd.argoproj.io/tracking-id": "operator:x"}


@pytest.mark.parametrize(
    ("annotations", "installs", "upgrades"),
    [
        (HELM, "?terraform-provider-helm_v2.16.1_x5", "?terraform-provider-helm_v2.17.0_x5"),
        (HELM, "?pulumi-resource-kubernetes", "?pulumi-resource-kubernetes"),
        (HELM, "?helm", "?terraform-provider-helm_v2.17.0_x5"),
        (ARGO_CD, "?argocd-controller", "argocd-application-controller/v0.0.0"),
        ({}, "argocd-application-controller/v0.0.0", "?argocd-controller"),
        ({}, "HashiCorp/1.0 Terraform/1.9.0", "HashiCorp/1.0 Terraform/1.10.0"),
    ],
)
def test_by_a_tool_with_a_persons_credentials(
    holdfast, namespace, alice, annotations, installs, upgrades
):
    """A client names its field manager in the query ("?"), or else has only its user agent."""

    def send(client, method, obj):
        path = alice.path(obj) if method == "PUT" else alice.path(obj).rpartition("/")[0]
        if client.startswith("?"):
            return alice.request(method, f"{path}?fieldManager={client[1:]}", obj, check=False)
        return alice.request(method, path, obj, headers={"User-Agent": client}, check=False)

    def role(verb):
        made = manifests(namespace, verb)[1]
        made["metadata"]["annotations"] = annotations
        return made

    account, _, _, deployment = manifests(namespace, "get")
    for obj in account, deployment:
        alice.create(obj)
    assert send(installs, "POST", role("get")).ok
    for other in "?kubectl-replace", "?dashboard", "curl/8.5.0":
        assert_denied(send(other, "PUT", role("list")))
    assert_silent(send(upgrades, "PUT", role("list")))


def test_system_admin_is_a_program_only_on_hosted_openshift(cluster, holdfast, namespace):
    role = cluster.api.create(
        objects.labelled({"olm.owner": "csv"}, objects.role("olm", namespace))
    ).json
    headers = {"Impersonate-User": "system:admin", "Impersonate-Group": "system:masters"}

    def narrow():
        narrowed = role | {"rules": [role["rules"][0] | {"verbs": ["get"]}]}
        return cluster.api.replace(narrowed, headers=headers, dry_run=True, check=False)

    assert_denied(narrow())
    crd = objects.crd("config.openshift.io", "Infrastructure", "infrastructures", "Cluster")
    cluster.install_crd(crd)
    infrastructure = ref("config.openshift.io/v1", "Infrastructure", "cluster")
    cluster.api.create(infrastructure | {"status": {"controlPlaneTopology": "External"}})
    assert narrow().ok
    cluster.api.patch(infrastructure, {"status": {"controlPlaneTopology": "HighlyAvailable"}})
    assert_denied(narrow())
