"""The alerts and the dashboard, against promtool and the metrics that real processes give."""

import json
import os
import re

import pytest
import yaml

from harness import chart, objects, programs
from harness.server import plain_get

DASHBOARD = json.loads((chart.CHART / "dashboards/holdfast.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
SERVER = f'namespace="{chart.NAMESPACE}",job="{chart.NAME}"'
CONTROLLER = f'namespace="{chart.NAMESPACE}",job="{chart.CONTROLLER}"'


@pytest.fixture
def promtool(tmp_path):
    if programs.missing(["promtool"]):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no promtool")
    env = programs.isolated_env(tmp_path) | {"PATH": programs.search_path()}
    return lambda *args, stdin="": programs.run("promtool", *args, env=env, stdin=stdin)


@pytest.fixture(scope="module")
def alerts(cluster):
    text = cluster.helm(
        *("template", chart.NAME, chart.CHART, "--namespace", chart.NAMESPACE),
        *("--set=monitoring.prometheusRule.enabled=true", "--show-only=templates/monitoring.yaml"),
    ).stdout
    return yaml.safe_load(text)["spec"]


@pytest.fixture
def assert_firing(promtool, alerts, tmp_path):
    """assert_firing(series, names): after 40 minutes of those values, just those alerts fire."""

    def check(series, names):
        healthy = {f"up{{{job}}}": "1x40" for job in (SERVER, CONTROLLER)}
        expected = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names]
        query = 'group by (alertname) (ALERTS{alertstate="firing"})'
        case = {
            "interval": "1m",
            "input_series": [{"series": k, "values": v} for k, v in (healthy | series).items()],
            "promql_expr_test": [{"expr": query, "eval_time": "40m", "exp_samples": expected}],
        }
        (tmp_path / "rules.json").write_text(json.dumps(alerts))
        (tmp_path / "test.json").write_text(
            json.dumps({"rule_files": ["rules.json"], "tests": [case]})
        )
        promtool("test", "rules", tmp_path / "test.json")

    return check


@pytest.mark.parametrize(
    ("alert", "series", "bad", "good"),
    [
        ("Down", f"up{{{SERVER}}}", "1x30 0x9", "1x38 0 0"),
        ("ControllerDown", f"up{{{CONTROLLER}}}", "1x10", "1x35 0x4"),
        ("OwnersUnreadable", f"holdfast_unreadable_owners{{{CONTROLLER}}}", "2x40", "0x30 2x9"),
        (
            "CertificateExpiring",
            f'holdfast_certificate_expiry_timestamp_seconds{{{SERVER},certificate="ca"}}',
            "86400x40",
            "2592000x40",
        ),
        (
            "CertificateErrors",
            f"holdfast_certificate_errors_total{{{CONTROLLER}}}",
            "0+1x40",
            "0x35 1x4",
        ),
        (
            "LookupsFailing",
            f'holdfast_lookups_total{{{SERVER},result="failed"}}',
            "0+1x40",
            "3x40",
        ),
        (
            "BreakGlassUsed",
            f'holdfast_admission_requests_total{{{SERVER},result="break_glass"}}',
            "0x35 1x4",
            "1x40",
        ),
    ],
)
def test_each_alert_fires_only_for_its_cause(assert_firing, alert, series, bad, good):
    assert_firing({series: bad}, [f"Holdfast{alert}"])
    assert_firing({series: good}, [])


def test_only_findings_that_are_more_than_low_raise_an_alert(assert_firing):
    def open_findings(severity):
        labels = f'{CONTROLLER},rule="placement"'
        return {
            f'holdfast_findings{{{labels},result="violation"}}': "1x40",
            f'holdfast_violations{{{labels},severity="{severity}"}}': "1x40",
        }

    assert_firing(open_findings("low"), [])
    for severity in "medium", "high":
        assert_firing(open_findings(severity), ["HoldfastDriftOpen"])


@pytest.mark.parametrize(("policy", "metric"), [("Ignore", "fail_open"), ("Fail", "rejection")])
def test_an_alert_fires_when_the_api_server_cannot_call_holdfast(
    cluster, install, alice, namespace, assert_firing, policy, metric
):
    def counts():
        text = cluster.api.request("GET", "/metrics").text
        return dict(re.findall(r"^(apiserver_admission_webhook_\w+_count\{.*\}) (.*)", text, re.M))

    def risen_since(before):
        return [series for series, value in counts().items() if before.get(series) != value]

    release = install({"webhooks": {"failurePolicy": policy}})
    before = counts()
    release.wait_until_called()
    denials = risen_since(before)
    assert any("rejection_count" in series for series in denials)
    assert_firing(dict.fromkeys(denials, "0+1x40"), [])

    release.stop()
    before = counts()
    alice.create(objects.daemonset("agent", namespace), dry_run=True, check=False)
    failures = [series for series in risen_since(before) if f"_{metric}_count" in series]
    assert failures
    for values in ("0+1x40", "_x37 1x3"):
        assert_firing(dict.fromkeys(failures, values), ["HoldfastUnreachable"])
    assert_firing(dict.fromkeys(failures, "7x40"), [])


def test_both_processes_give_valid_metrics_with_all_that_is_queried(install, promtool, alerts):
    release = install()
    address = release.controller.wait_for_log("started")["metrics"]
    texts = [plain_get(a, "/metrics").text for a in (release.server.metrics_address, address)]
    for text in texts:
        promtool("check", "metrics", stdin=text)
    exported = set(re.findall(r"^\w+", "".join(texts), re.M))
    queries = " ".join([*QUERIES, *(rule["expr"] for rule in alerts["groups"][0]["rules"])])
    used = set(re.findall(r"\b(?:holdfast|process)_\w+", queries))
    assert "holdfast_build_info" in used
    assert used <= exported


def test_the_dashboards_queries_parse(promtool, tmp_path):
    rules = [
        {"record": f"query{index}", "expr": query.replace("$__rate_interval", "5m")}
        for index, query in enumerate(QUERIES)
    ]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "g", "rules": rules}]}))
    assert f"{len(rules)} rules found" in promtool("check", "rules", tmp_path / "rules.json").stdout
