"""Several contexts in one audit. Two lead to the control plane, as users with other rights."""

import json
import re
import shlex
import socket
from contextlib import closing
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from harness import commands, objects, programs
from harness.api import ref
from harness.server import make_certificates
from wire.fake_api import FakeApi, kubeconfig


@pytest.fixture
def fleet(cluster, namespace, tmp_path):
    """fleet(*contexts) writes a kubeconfig, and gives the flags to audit one drifted DaemonSet."""
    cluster.api.create(objects.daemonset("agent", namespace))
    cluster.api.create(ref("v1", "ServiceAccount", "nobody", namespace))
    real = {"server": cluster.url, "certificate-authority": str(cluster.ca_file)}
    tokens = {"admin": cluster.token("admin"), "alice": cluster.token("alice")}
    tokens["nobody"] = cluster.service_account_token(namespace, "nobody")
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        servers = {"real": real} | {
            name: {"server": f"https://127.0.0.1:{listener.getsockname()[1]}"}
            for name, listener in (("silent", silent), ("closed", closed))
        }

        def write(*contexts):
            config = {
                "clusters": [{"name": name, "cluster": entry} for name, entry in servers.items()],
                "users": [{"name": name, "user": {"token": t}} for name, t in tokens.items()],
                "contexts": [
                    {"name": name, "context": {"cluster": server, "user": user}}
                    for name, server, user in contexts
                ],
                "current-context": contexts[0][0],
            }
            (tmp_path / "kubeconfig").write_text(json.dumps(config))
            return ["audit", "--kubeconfig", tmp_path / "kubeconfig", "-n", namespace]

        yield write


def test_each_finding_names_its_cluster_and_its_fix_goes_there(binary, cluster, fleet):
    flags = fleet(("east", "real", "admin"), ("west's $HOME", "real", "alice"))
    report = commands.report(binary, *flags, "--context=west's $HOME", "--context=east")
    assert report.status == 1
    assert report.brief("cluster", "name") == [("west's $HOME", "agent"), ("east", "agent")]
    for entry in report.document["clusters"]:
        assert (entry["server"], entry["objects"], entry["violations"]) == (cluster.url, 1, 1)
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", entry["time"])
    text = programs.run(binary, *flags, "--all-contexts", "--show-low", check=False).stdout
    assert "/agent in east\n" in text
    assert re.search(r"^Cluster east at \S+: 1 violation, 0 unknown\.$", text, re.M)

    fix = report.findings[0]["fix"]
    assert "--context=west's $HOME" in shlex.split(fix)
    programs.run("sh", "-c", fix, env=cluster.env())
    assert commands.report(binary, *flags, "--all-contexts").status == 0


def test_coverage_has_a_part_for_each_cluster_and_a_fix_spells_out_hidden_text(
    binary, cluster, fleet
):
    odd = "west\u202e\x9b"
    _, *flags = fleet(
        ("east", "real", "admin"), (odd, "real", "alice"), ("down", "closed", "admin")
    )
    report = commands.report(binary, "coverage", *flags, "--all-contexts")
    parts = [(p["unownedWorkloads"], "errors" in p) for p in report.document["clusters"]]
    assert (report.status, parts) == (2, [(1, False), (1, False), (0, True)])

    fix = commands.report(binary, "audit", *flags, f"--context={odd}").findings[0]["fix"]
    assert fix.isascii()
    programs.run("bash", "-c", fix, env=cluster.env())
    assert commands.report(binary, "audit", *flags).status == 0


def test_a_list_goes_on_after_etcd_has_forgotten_its_start(binary, cluster, namespace, tmp_path):
    for name in "abc":
        cluster.api.create(objects.daemonset(name, namespace))
    codes = []

    def forward(request):
        route, query = request.route, dict(parse_qsl(urlsplit(request.path).query))
        if route.endswith("/daemonsets"):
            query["limit"] = "1"
        if "continue" in query and 410 not in codes:
            later = cluster.api.create(ref("v1", "ConfigMap", "later", namespace)).json
            cluster.compact(int(later["metadata"]["resourceVersion"]))
            # The server's cache would know that moment for minutes more, but Events have none.
            route = f"/api/v1/namespaces/{namespace}/events"
        answer = cluster.api.request("GET", f"{route}?{urlencode(query)}", check=False)
        codes.append(answer.status)
        return request.answer(answer.status, None if answer.status == 404 else answer.json)

    certificates = make_certificates(binary, tmp_path / "certificates", "127.0.0.1")
    with closing(FakeApi(certificates, fault=forward)) as api:
        flags = kubeconfig(tmp_path / "config", {"c": api.entry})
        report = commands.report(binary, "audit", *flags, "-n", namespace, "--config=/dev/null")
    assert (report.status, report.brief("name")) == (1, [("a",), ("b",), ("c",)])
    assert codes.count(410) == 1


def test_one_cluster_is_named_once_and_not_in_its_findings(binary, fleet):
    flags = fleet(("east", "real", "admin"))
    for more in [], ["--context=east", "--context=east"]:
        report = commands.report(binary, *flags, *more)
        assert report.brief("cluster", "name") == [(None, "agent")]
        assert [entry["name"] for entry in report.document["clusters"]] == ["east"]


def test_clusters_that_fail_are_reported_beside_the_rest(binary, fleet):
    flags = fleet(
        ("hung", "silent", "admin"),
        ("down", "closed", "admin"),
        ("typo", "missing", "admin"),
        ("locked", "real", "nobody"),
        ("east", "real", "admin"),
        ("east-again", "real", "admin"),
    )
    report = commands.report(binary, *flags, "--all-contexts", "--request-timeout=4s")
    assert report.status == 2
    assert [f["cluster"] for f in report.findings if f["result"] == "violation"] == ["east"]
    clusters = {entry["name"]: entry for entry in report.document["clusters"]}
    assert list(clusters) == ["hung", "down", "typo", "locked", "east"]
    assert "cannot audit" in clusters["down"]["error"] and "error" not in clusters["east"]
    assert 'no cluster named "missing"' in clusters["typo"]["error"]
    assert {error["cluster"] for error in report.document["errors"]} == set(clusters) - {"east"}
    assert "holdfast audit: hung: cannot audit" in report.stderr
    # Each has the time at which it ended: the last in the list did not wait for the first.
    assert clusters["east"]["time"] < clusters["hung"]["time"]


def test_a_baseline_excuses_a_finding_only_in_its_own_cluster(binary, fleet, tmp_path):
    flags = fleet(("east", "real", "admin"), ("west", "real", "alice"))
    whole = commands.report(binary, *flags, "--all-contexts").document
    baseline = tmp_path / "baseline.json"
    for findings, status in (whole["findings"], 0), (whole["findings"][:1] * 2, 1):
        baseline.write_text(json.dumps(whole | {"findings": findings}))
        again = commands.report(binary, *flags, "--all-contexts", "--baseline", baseline)
        assert again.status == status


def test_a_baseline_of_several_clusters_fits_one_and_the_reverse(binary, fleet, tmp_path):
    flags = fleet(("east", "real", "admin"), ("west", "real", "alice"))
    baseline = tmp_path / "baseline.json"

    def audit(choice, document):
        baseline.write_text(json.dumps(document))
        return commands.report(binary, *flags, choice, "--baseline", baseline)

    east = commands.report(binary, *flags, "--context=east").document
    whole = audit("--all-contexts", east)
    assert whole.brief("cluster", "inBaseline") == [("east", True), ("west", False)]
    of_west = whole.document | {"findings": whole.findings[1:]}
    assert audit("--context=west", of_west).status == 0
    assert audit("--context=east", of_west).status == 1


def test_the_two_flags_exclude_each_other(binary, fleet):
    flags = fleet(("east", "real", "admin"))
    done = programs.run(binary, *flags, "--all-contexts", "--context=east", check=False)
    assert done.returncode == 2 and "not both" in done.stderr
