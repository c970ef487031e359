"""The values of docs/platforms.md, on a control plane where the tests play each platform's part."""

import base64
import json
import re

import pytest
import yaml

from harness import ROOT, chart, control_plane, objects
from harness.api import ref
from harness.server import make_certificates
from harness.wait import wait_for

CRITICAL = ["system-node-critical", "system-cluster-critical"]


@pytest.fixture(scope="module")
def cluster(kubernetes_programs, tmp_path_factory):
    """It limits the critical priority classes, as GKE does."""
    directory = tmp_path_factory.mktemp("platforms")
    version = {"apiVersion": "apiserver.config.k8s.io/v1"}
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": CRITICAL}
    quota = version | {
        "kind": "ResourceQuotaConfiguration",
        "limitedResources": [{"resource": "pods", "matchScopes": [scope]}],
    }
    plugins = [{"name": "ResourceQuota", "configuration": quota}]
    admission = version | {"kind": "AdmissionConfiguration", "plugins": plugins}
    (directory / "admission.json").write_text(json.dumps(admission))
    flags = "--admission-control-config-file=admission.json"
    with control_plane.running(directory, flags=flags) as started:
        yield started


@pytest.fixture
def crds():
    """These tests need none."""


def documented(heading):
    page = (ROOT / "docs/platforms.md").read_text()
    return yaml.safe_load(re.search(rf"# {heading}\n.*?```yaml\n(.*?)```", page, re.S)[1])


def rewrite_webhooks(cluster, manager, change):
    for configuration in chart.CONFIGURATIONS:
        stored = cluster.api.get(configuration)
        for webhook in stored["webhooks"]:
            change(stored, webhook)
        cluster.api.request("PUT", f"{cluster.api.path(stored)}?fieldManager={manager}", stored)


def exclude(webhook, key, value):
    expressions = webhook["namespaceSelector"].setdefault("matchExpressions", [])
    expressions.append({"key": key, "operator": "NotIn", "values": [value]})


def enforce_as_aks(configuration, webhook):
    if "admissions.enforcer/disabled" not in configuration["metadata"]["annotations"]:
        exclude(webhook, "control-plane", "true")


def enforce_as_autopilot(configuration, webhook):
    exclude(webhook, "kubernetes.io/metadata.name", "gke-managed-cim")


def is_injected(cluster, namespace, labels=None):
    cluster.api.apply(objects.labelled(labels or {}, ref("v1", "Namespace", namespace)))
    return "Exists" in cluster.api.create(objects.daemonset("agent", namespace), dry_run=True).text


def test_on_aks_an_upgrade_works_and_the_platforms_namespaces_are_spared(cluster, install):
    release = install({"webhooks": {"annotations": {"admissions.enforcer/disabled": None}}})
    rewrite_webhooks(cluster, "admissionsenforcer", enforce_as_aks)
    with pytest.raises(Exception, match='conflicts with "admissionsenforcer"'):
        release.upgrade()
    release.upgrade({}, "--force-conflicts")
    rewrite_webhooks(cluster, "admissionsenforcer", enforce_as_aks)
    release.upgrade()
    release.wait_until_called()
    assert not is_injected(cluster, "app-routing-system", {"kubernetes.azure.com/managedby": "aks"})
    assert is_injected(cluster, "team")


def test_values_reused_from_a_chart_that_had_no_annotations_opt_out_of_aks_too(cluster):
    rendered = cluster.helm("template", chart.CHART, "--set", "webhooks.annotations=null").stdout
    assert rendered.count('admissions.enforcer/disabled: "true"') == len(chart.CONFIGURATIONS)


def test_on_autopilot_an_upgrade_works_and_excluded_namespaces_cause_no_call(cluster, install):
    values = documented("Autopilot")
    values["webhooks"]["failurePolicy"] = "Fail"
    release = install(values)
    rewrite_webhooks(cluster, "autopilot", enforce_as_autopilot)
    release.upgrade(values | {"config": {"excludeNamespaces": ["kube-system", "spared"]}})
    for configuration in chart.CONFIGURATIONS:
        for webhook in cluster.api.get(configuration)["webhooks"]:
            assert "gke-managed-cim" in json.dumps(webhook["namespaceSelector"])
            assert not [rule for rule in webhook["rules"] if {"*", "nodes"} & {*rule["resources"]}]
    assert is_injected(cluster, "team")
    role = cluster.api.create(objects.role("cluster-scoped")).json
    assert cluster.api.delete(role, dry_run=True).ok

    # Under Fail and with no server, only a write that causes no call can pass.
    release.stop()
    for namespace in ("kube-system", "spared"):
        assert not is_injected(cluster, namespace)
    assert not cluster.api.create(objects.daemonset("agent", "team"), dry_run=True, check=False).ok
    assert not cluster.api.delete(role, dry_run=True, check=False).ok


def test_on_gke_pods_of_a_critical_class_need_the_charts_quota(cluster, install):
    values = {"priorityClassName": CRITICAL[1]}
    release = install(values | {"priorityQuota": False}, start=False)
    template = release.get("apps/v1", "Deployment")["spec"]["template"]
    pod = ref("v1", "Pod", "trial", chart.NAMESPACE) | {"spec": template["spec"]}

    def create():
        return cluster.api.create(pod, dry_run=True, check=False)

    assert "insufficient quota to match these scopes" in create().text
    release.upgrade(values)
    wait_for("the quota to count", lambda: create().ok)


def test_on_openshift_the_defaults_reach_the_platform_and_the_overrides_spare_it(cluster, install):
    guarded = {"holdfast.dev/managed-by": "dns"}
    role = cluster.api.create(objects.labelled(guarded, objects.role("openshift-dns"))).json
    alice = cluster.connect(cluster.token("alice"))

    def guards_the_platform():
        keeps_role = not alice.patch(role, {"rules": []}, dry_run=True, check=False).ok
        return is_injected(cluster, "openshift-ingress-canary"), keeps_role

    release = install()
    assert guards_the_platform() == (True, True)
    release.stop()
    release.upgrade(documented("Leave the platform alone"))
    release.start()
    assert guards_the_platform() == (False, False)
    assert is_injected(cluster, "team")
    alice.close()


def test_openshifts_service_ca_supplies_the_certificates(cluster, install, binary, tmp_path):
    values = documented("Use the service CA")
    release = install(values, start=False)
    annotations = release.get("v1", "Service")["metadata"]["annotations"]
    name = annotations["service.beta.openshift.io/serving-cert-secret-name"]
    tls = make_certificates(binary, tmp_path / "service-ca", chart.SERVER_NAME)
    pems = {file: (tls / file).read_text() for file in ("tls.crt", "tls.key")}
    cluster.api.create(ref("v1", "Secret", name, chart.NAMESPACE) | {"stringData": pems})
    authority = (tls / "ca.crt").read_bytes()

    def inject(configuration, webhook):
        assert configuration["metadata"]["annotations"]["service.beta.openshift.io/inject-cabundle"]
        webhook["clientConfig"]["caBundle"] = base64.b64encode(authority).decode()

    rewrite_webhooks(cluster, "service-ca-operator", inject)
    release.upgrade(values)
    assert set(release.bundles()) == {authority}
    release.start()
    assert is_injected(cluster, "team")


@pytest.mark.parametrize(
    ("webhooks", "cause"),
    [
        ({"excludeBy": "condition", "tolerationOptIn": True}, "namespaceLabels"),
        ({"annotations": {"service.beta.openshift.io/inject-cabundle": "true"}}, "existingSecret"),
    ],
)
def test_values_that_cannot_work_together_are_refused(cluster, webhooks, cause):
    values = json.dumps({"webhooks": webhooks})
    done = cluster.helm("template", chart.CHART, "--values", "-", stdin=values, check=False)
    assert done.returncode != 0 and cause in done.stderr
