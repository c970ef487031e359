"""No chart value of a release is gone. These need Helm but no cluster."""

import json
from functools import cache

import pytest

from harness import programs, released
from harness.chart import CHART

PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
ALL_ON = {
    "config.rules.rbac.repair": True,
    "networkPolicy.enabled": True,
    "monitoring.serviceMonitor.enabled": True,
    "monitoring.prometheusRule.enabled": True,
    "monitoring.dashboard.enabled": True,
}
EXISTING = {
    "certificates.mode": "existingSecret",
    "certificates.secretName": "tls",
    "certificates.caBundle": PEM,
}
# What else a value needs to have an effect.
NEEDS = {
    "certificates.secretName": EXISTING,
    "certificates.caBundle": EXISTING,
    "certificates.issuerRef": {"certificates.mode": "certManager"},
    "controller.enabled": EXISTING,
    "priorityQuota": {"priorityClassName": "system-cluster-critical"},
}


@pytest.fixture(params=released.FOLDERS, ids=lambda folder: folder.name)
def names(request):
    return released.read(request.param, "names")


@pytest.fixture
def render(kubernetes_programs, tmp_path):
    env = programs.isolated_env(tmp_path) | {"PATH": programs.search_path()}

    @cache
    def template(text):
        command = ("helm", "template", "holdfast", CHART, "--namespace=guard", "--values=-")
        return programs.run(*command, env=env, stdin=text).stdout

    return lambda values: template(json.dumps(values))


def test_each_value_has_an_effect(names, render):
    def has_effect(path, value):
        base = ALL_ON | NEEDS.get(path, {})
        return render(released.nested(base | {path: value})) != render(released.nested(base))

    assert [
        path for path, value in names["chartValues"].items() if not has_effect(path, value)
    ] == []


def test_what_a_parent_chart_passes_is_accepted(names, render):
    assert render(names["parentChartValues"]) == render({})


def test_each_config_key_reaches_the_config_file(names, render):
    for config in released.samples(names["configKeys"]):
        text = render({"config": config})
        assert [key for key in config if f"\n    {key}:" not in text] == []
