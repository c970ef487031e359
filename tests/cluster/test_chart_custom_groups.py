"""Which API groups the chart opens to the controller. These need Helm but no cluster."""

import pytest
import yaml

from harness import programs
from harness.chart import CHART

OPERATORS = [
    "cluster.x-k8s.io/v1beta1",
    "gateway.networking.k8s.io/v1/Gateway",
    "monitoring.coreos.com/v1",
    "monitoring.coreos.com/v1/Prometheus",
    "notcattle.io/v1",
    "operator.openshift.io/v1",
]
WITHHELD = [
    "v1/Secret",
    "apps/v1",
    "metrics.k8s.io/v1beta1",
    "oauth.openshift.io/v1",
    "route.openshift.io/v1",
    "image.openshift.io/v1",
    "management.cattle.io/v3",
    "dex.coreos.com/v1",
    "external-secrets.io/v1",
    "search.karmada.io/v1alpha1",
    "subresources.kubevirt.io/v1",
    "unheard.example.com/v1/AccessToken",
    "unheard.example.com/v1/Widget",
]


@pytest.fixture(params=["helm", programs.helm_3()], ids=["helm", "helm3"])
def gained(request, kubernetes_programs, tmp_path):
    """The rules that each role gains from those API versions, given as Argo CD gives them."""
    if programs.missing([str(request.param)]):
        pytest.skip("no Helm 3")
    env = programs.isolated_env(tmp_path) | {"PATH": programs.search_path()}

    def rules(*flags):
        text = programs.run(request.param, "template", "holdfast", CHART, *flags, env=env).stdout
        return [
            (obj["metadata"]["name"], rule)
            for obj in filter(None, yaml.safe_load_all(text))
            for rule in obj.get("rules", [])
        ]

    without = rules("--set=controller.readCustomResources=false")
    return lambda versions, *flags: [
        each
        for each in rules(*(f"--api-versions={v}" for v in versions), *flags)
        if each not in without
    ]


def test_only_the_controller_gets_only_groups_with_no_credentials(gained):
    served = [*OPERATORS, *WITHHELD, "argoproj.io/v1alpha1"]
    [(role, by_name), (same_role, whole)] = gained(served)
    assert role == same_role == "holdfast-audit"
    assert whole == {
        "apiGroups": sorted({version.partition("/")[0] for version in OPERATORS}),
        "resources": ["*"],
        "verbs": ["list", "watch"],
    }
    assert (by_name["apiGroups"], by_name["verbs"]) == (["argoproj.io"], ["list", "watch"])
    assert "argocds" in by_name["resources"]
    assert not {"*", "applications", "workflows"} & set(by_name["resources"])
    assert gained(WITHHELD) == []
    assert gained(served, "--set=controller.readCustomResources=false") == []
