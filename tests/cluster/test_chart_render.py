"""What the chart renders, and which values it refuses. These need Helm but no cluster."""

import json
import re

import pytest
import yaml

from harness import ROOT, programs
from harness.chart import CHART

PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
EXISTING = {"mode": "existingSecret", "secretName": "tls", "caBundle": PEM}
EVERYTHING = {
    "config": {"rules": {"rbac": {"repair": True}}, "secretNamespaces": ["apps"]},
    "repair": {"restoreNames": ["agent"]},
    "networkPolicy": {"enabled": True},
    "monitoring": {
        name: {"enabled": True} for name in ("serviceMonitor", "prometheusRule", "dashboard")
    },
}
DEFAULT_VALUES = yaml.safe_load((CHART / "values.yaml").read_text())


@pytest.fixture
def helm(kubernetes_programs, tmp_path):
    env = programs.isolated_env(tmp_path) | {"PATH": programs.search_path()}

    def run(*args, values=None, check=True):
        (tmp_path / "values.json").write_text(json.dumps(values or {}))
        flags = ("--namespace", "guard", "--values", tmp_path / "values.json")
        return programs.run("helm", *args, CHART, *flags, env=env, check=check)

    return run


@pytest.fixture
def render(helm):
    """render(values) maps each kind to its object named holdfast, and KIND/NAME to any."""

    def objects_by_kind(values=None):
        text = helm("template", "holdfast", values=values).stdout
        return {
            f"{obj['kind']}/{obj['metadata']['name']}".removesuffix("/holdfast"): obj
            for obj in filter(None, yaml.safe_load_all(text))
        }

    return objects_by_kind


def readable(rendered):
    rules = rendered["ClusterRole"]["rules"]
    return {(rule["apiGroups"][0], name) for rule in rules for name in rule["resources"]}


def profile(name, **owner):
    return {"config": {"operators": [{"name": name, "owner": owner}]}}


def built_in_profiles():
    files = sorted(CHART.glob("profiles/*.yaml"))
    return [entry for file in files for entry in yaml.safe_load(file.read_text())["operators"]]


def grant_for(owner):
    return owner["group"], owner.get("resource", "*")


def test_it_passes_helm_lint_and_renders_the_same_bytes_twice(helm):
    helm("lint", "--strict")
    helm("lint", "--strict", values=EVERYTHING)
    assert helm("template", "holdfast").stdout == helm("template", "holdfast").stdout


def test_its_version_is_the_programs(binary):
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert version in programs.run(binary, "--version").stdout.split()


def test_read_rights_are_those_of_the_built_in_profiles(render):
    owners = {grant_for(entry["owner"]) for entry in built_in_profiles() if "owner" in entry}
    assert ("fileintegrity.openshift.io", "fileintegrities") in owners
    assert readable(render()) == owners | {
        ("", "namespaces"),
        ("", "nodes"),
        ("", "pods"),
        ("karpenter.sh", "nodepools"),
        ("node.k8s.io", "runtimeclasses"),
        ("config.openshift.io", "infrastructures"),
        ("rbac.authorization.k8s.io", "rolebindings"),
        ("rbac.authorization.k8s.io", "clusterrolebindings"),
        ("apiextensions.k8s.io", "customresourcedefinitions"),
        ("", "serviceaccounts"),
        ("operators.coreos.com", "clusterserviceversions"),
    }


def test_a_profile_replaces_the_rights_of_its_built_in_namesake(render):
    replaced = next(entry for entry in built_in_profiles() if "owner" in entry)
    values = profile(replaced["name"], group="example.com", kind="Agent", resource="agents")
    changed = readable(render(values)) ^ readable(render())
    assert changed == {grant_for(replaced["owner"]), ("example.com", "agents")}


@pytest.mark.parametrize(
    ("group", "granted"),
    [
        ("example.com", True),
        ("cluster.x-k8s.io", True),
        ("", False),
        ("apps", False),
        ("rbac.authorization.k8s.io", False),
    ],
)
def test_an_owner_with_no_resource_opens_only_a_custom_group(render, group, granted):
    added = readable(render(profile("agent", group=group, kind="Agent"))) - readable(render())
    assert added == ({(group, "*")} if granted else set())


@pytest.mark.parametrize(
    ("patterns", "names"),
    [
        (None, ["guard", "kube-system"]),
        ([], ["guard"]),
        (["a", "b-*", "123"], ["123", "a", "guard"]),
        (["a", "ab", "guard", "!*b", "!guard"], ["a", "guard"]),
    ],
)
def test_all_webhooks_skip_the_plainly_excluded_namespaces(render, patterns, names):
    rendered = render({"config": {"excludeNamespaces": patterns}})
    kinds = "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"
    for webhook in (webhook for kind in kinds for webhook in rendered[kind]["webhooks"]):
        assert webhook["namespaceSelector"]["matchExpressions"][0]["values"] == names
        settings = (webhook["failurePolicy"], webhook["timeoutSeconds"], webhook["sideEffects"])
        assert settings == ("Ignore", 5, "None")


def test_a_config_change_replaces_the_pods(render):
    def template(values):
        return render(values)["Deployment"]["spec"]["template"]

    assert template({"config": {"rules": {"rbac": {"mode": "warn"}}}}) != template({})
    assert template({"webhooks": {"timeoutSeconds": 9}}) == template({})


def test_pod_values_reach_the_pod(render):
    digest = "sha256:" + "0" * 64
    passed_on = {
        "imagePullSecrets": [{"name": "pull"}],
        "tolerations": [{"key": "infra", "operator": "Exists"}],
        "priorityClassName": "system-cluster-critical",
        "affinity": {"nodeAffinity": {}},
    }
    values = passed_on | {
        "image": {"repository": "example.com/holdfast", "tag": "1", "digest": digest},
        "podLabels": {"team": "a"},
        "podAnnotations": {"note": "b"},
    }
    template = render(values)["Deployment"]["spec"]["template"]
    assert {key: template["spec"][key] for key in passed_on} == passed_on
    assert template["spec"]["containers"][0]["image"] == f"example.com/holdfast@{digest}"
    assert template["metadata"]["labels"]["team"] == "a"
    assert template["metadata"]["annotations"]["note"] == "b"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"image": {"repository": ""}}, "image.repository is required"),
        ({"certificates": EXISTING | {"secretName": ""}}, "holdfast.guard.svc"),
        ({"certificates": EXISTING | {"caBundle": ""}}, "--set-file certificates.caBundle"),
        ({"certificates": EXISTING | {"caBundle": PEM + "PRIVATE KEY"}}, "no key"),
        ({"certificates": {"secretName": "tls"}}, "mode=existingSecret"),
        ({"certificates": {"issuerRef": {"name": "ours"}}}, "mode=certManager"),
        ({"certificates": {"tlsLifetime": "90 days"}}, "tlsLifetime"),
        ({"controller": {"enabled": False}}, "another certificates.mode"),
        ({"tls": {"clientCA": "ca.crt"}}, "--set-file tls.clientCA"),
        ({"config": {"rules": {"placment": {"mode": "warn"}}}}, "placment"),
        ({"config": {"rules": {"rbac": {"mode": "deny"}}}}, "enforce"),
        ({"config": {"rules": {"rbac": {"mod": "warn"}}}}, "mod"),
        ({"config": {"excludeNamespace": []}}, "excludeNamespace"),
        ({"config": {"operators": [{"catchAll": "never"}]}}, "name"),
        ({"webhooks": {"failurePolicy": "fail"}}, "failurePolicy"),
        ({"webhooks": {"timeoutSeconds": 2}}, "timeoutSeconds"),
        ({"extraOwners": [{"group": "", "resource": "*"}]}, "wildcard"),
        (profile("agent", group="*", kind="Agent"), "wildcard"),
    ],
)
def test_bad_values_are_refused_with_their_cause(helm, values, cause):
    done = helm("template", "holdfast", values=values, check=False)
    assert done.returncode != 0
    assert cause in done.stderr


def test_the_manual_describes_every_value():
    described = set(re.findall(r"`([\w.]+)`", (ROOT / "docs/chart.md").read_text()))
    for key, value in DEFAULT_VALUES.items():
        children = {f"{key}.{child}" for child in value} if isinstance(value, dict) else set()
        assert key in described or (children and children <= described), key


def test_only_an_existing_secret_puts_a_bundle_in_the_manifest(render):
    for certificates in ({}, {"mode": "certManager"}):
        rendered = render({"certificates": certificates})
        assert "caBundle" not in json.dumps(rendered)
        assert not any(obj["kind"] == "Secret" for obj in rendered.values())


def test_cert_managers_objects_lead_from_an_issuer_to_the_pods_and_webhooks(render):
    def named(kind, name):
        return rendered[f"{kind}/{name}".removesuffix("/holdfast")]["spec"]

    rendered = render({"certificates": {"mode": "certManager"}})
    leaf, ca = named("Certificate", "holdfast"), named("Certificate", "holdfast-ca")
    assert leaf["dnsNames"] == ["holdfast.guard.svc"]
    assert named(**leaf["issuerRef"])["ca"]["secretName"] == ca["secretName"]
    assert named(**ca["issuerRef"]) == {"selfSigned": {}}
    volume = named("Deployment", "holdfast")["template"]["spec"]["volumes"][-1]
    assert volume["secret"]["secretName"] == leaf["secretName"]
    for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
        annotations = rendered[kind]["metadata"]["annotations"]
        assert annotations["cert-manager.io/inject-ca-from"] == "guard/holdfast"
    assert "Role/holdfast-controller" not in rendered

    ours = {"kind": "ClusterIssuer", "name": "ours"}
    rendered = render({"certificates": {"mode": "certManager", "issuerRef": ours}})
    assert named("Certificate", "holdfast")["issuerRef"] == ours
    assert "Issuer" not in rendered


def test_each_selector_picks_the_pods_that_it_is_for(render):
    rendered = render(EVERYTHING)

    def picked(selector, labels_of):
        return [
            name
            for name, labels in labels_of.items()
            if selector["matchLabels"].items() <= labels.items()
        ]

    suffixes = {"server": "", "controller": "/holdfast-controller"}
    templates = {k: rendered[f"Deployment{v}"]["spec"]["template"] for k, v in suffixes.items()}
    pods = {name: template["metadata"]["labels"] for name, template in templates.items()}
    services = {k: rendered[f"Service{v}"]["metadata"]["labels"] for k, v in suffixes.items()}
    assert picked(rendered["PodDisruptionBudget"]["spec"]["selector"], pods) == ["server"]
    spread = templates["server"]["spec"]["topologySpreadConstraints"]
    assert [picked(each["labelSelector"], pods) for each in spread] == [["server"]] * 2
    assert picked(rendered["NetworkPolicy"]["spec"]["podSelector"], pods) == list(suffixes)
    assert picked(rendered["ServiceMonitor"]["spec"]["selector"], services) == list(suffixes)
    dashboard = json.loads(rendered["ConfigMap/holdfast-dashboard"]["data"]["holdfast.json"])
    assert dashboard == json.loads((CHART / "dashboards/holdfast.json").read_text())


def test_the_security_page_lists_every_right(render):
    """A table row names who has the right, then its resource and verbs. Owner kinds share a row."""
    rows = [
        set(re.findall(r"`([\w.-]+)`", row)) | {row.split("|")[1].strip()}
        for row in (ROOT / "SECURITY.md").read_text().splitlines()
        if row.startswith("|")
    ]
    owners = {grant_for(entry["owner"]) for entry in built_in_profiles() if "owner" in entry}
    rendered = render(EVERYTHING)
    for binding in (obj for obj in rendered.values() if obj["kind"].endswith("RoleBinding")):
        (subject,) = binding["subjects"]
        who = "Server" if subject["name"] == "holdfast" else "Controller"
        role = "{kind}/{name}".format(**binding["roleRef"]).removesuffix("/holdfast")
        if role not in rendered:
            assert any({who, binding["roleRef"]["name"]} <= row for row in rows), role
        for rule in rendered.get(role, {}).get("rules", []):
            for resource in rule["resources"]:
                names = (
                    {resource}
                    if (rule["apiGroups"][0], resource) not in owners
                    else {"extraOwners"}
                )
                assert any({who, *names, *rule["verbs"]} <= row for row in rows), (who, rule)


@pytest.mark.parametrize(
    "keys", [{"statefulSets": ["db"]}, {"links": [{"from": "/spec/affinity", "to": "affinity"}]}]
)
def test_a_profile_that_places_other_kinds_widens_the_webhook_and_repair(render, keys):
    profile = {"name": "db", "owner": {"group": "example.com", "kind": "Database"}, **keys}
    config = {"rules": {"placement": {"repair": True}}, "operators": [profile]}
    rendered = render({"config": config, "webhooks": {"failurePolicy": "Fail"}})
    webhooks = rendered["ValidatingWebhookConfiguration"]["webhooks"]
    [webhook] = [each for each in webhooks if each["name"] == "deployments.holdfast.dev"]
    assert webhook["failurePolicy"] == "Fail"
    assert webhook["rules"][0]["operations"] == ["CREATE", "UPDATE"]
    rules = rendered["ClusterRole/holdfast-audit"]["rules"]
    assert any("statefulsets" in rule["resources"] and "patch" in rule["verbs"] for rule in rules)


def test_a_tentative_link_widens_neither(render):
    def rendered_with(keys):
        profile = {"name": "db", "owner": {"group": "example.com", "kind": "Database"}, **keys}
        config = {"rules": {"placement": {"repair": True}}, "operators": [profile]}
        rendered = render({"config": config, "webhooks": {"failurePolicy": "Fail"}})
        webhooks = rendered["ValidatingWebhookConfiguration"]["webhooks"]
        calls = [(each["name"], each["failurePolicy"], each["rules"]) for each in webhooks]
        return calls, rendered["ClusterRole/holdfast-audit"]["rules"]

    link = {"from": "/spec/class", "to": "priorityClassName", "seen": {"a/b": "high"}}
    assert rendered_with({"links": [link | {"tentative": True}]}) == rendered_with({})
    assert rendered_with({"links": [link]}) != rendered_with({})


@pytest.mark.parametrize(
    ("repair", "names", "writes"),
    [
        (None, ["agent"], {}),
        ("placement", ["agent"], {"daemonsets": {"patch"}}),
        ("rbac", [], {kind: {"patch"} for kind in ("daemonsets", "deployments", "statefulsets")}),
    ],
)
def test_write_rights_come_only_with_what_is_switched_on(render, repair, names, writes):
    rules = {repair: {"repair": True}} if repair else {}
    rendered = render({"config": {"rules": rules}, "repair": {"restoreNames": names}})
    granted = {
        resource: verbs
        for rule in rendered["ClusterRole/holdfast-audit"]["rules"]
        for resource in rule["resources"]
        if (verbs := set(rule["verbs"]) - {"get", "list", "watch"})
    }
    reports = {"create", "patch", "delete"}
    assert granted == writes | {
        "events": {"create"},
        "policyreports": reports,
        "clusterpolicyreports": reports,
        "reports": reports,
        "clusterreports": reports,
    }


def test_the_webhook_on_taints_heeds_the_config(render):
    def conditions(config):
        webhooks = render({"config": config})["ValidatingWebhookConfiguration"]["webhooks"]
        return [w["matchConditions"] for w in webhooks if w["name"] == "taints.holdfast.dev"]

    [[condition]] = conditions({"automation": ["bot-*", "!system:x"]})
    assert '"^(system:.*|eks:.*|aksService|bot-.*)$"' in condition["expression"]
    assert conditions({"rules": {"toleration": {"mode": "ignore"}}}) == []
