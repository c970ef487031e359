"""One cluster that hangs or throttles holds up no other, and never reads as healthy."""

import json
import signal
import subprocess
import threading

import pytest
import yaml

from fake_api import kubeconfig
from families import owner, workload
from harness import commands, objects, programs
from harness.wait import PATIENCE_S

DRIFTED = [objects.daemonset("agent", "app")]


def family(name, pool, level):
    parent = owner({"nodeSelector": {"pool": pool}, "logLevel": level}, name=name)
    container = {"args": [f"--log-level={level}"]}
    agent = workload(name, parent=parent, nodeSelector={"pool": pool}, container=container)
    return [parent, agent]


def test_a_cluster_whose_lists_hang_is_given_up_after_twice_the_timeout(binary, fake_api, tmp_path):
    hung = []

    def hang(request):
        return request.is_list and not hung.append(request.route) and request.hang()

    def throttle(request):
        return request.is_list and request.answer(429, {}, {"Retry-After": 1})

    faults = {"hung": hang, "busy": throttle, "well": lambda _: False}
    clusters = {name: fake_api(DRIFTED, fault).entry for name, fault in faults.items()}
    flags = kubeconfig(tmp_path / "config", clusters)
    report = commands.report(binary, "audit", *flags, "--all-contexts", "--request-timeout=4s")
    # Discovery takes some of a list's time but none of the cluster's, so a third may get the rest.
    assert report.status == 2 and len(hung) <= 3
    assert [f["cluster"] for f in report.findings if f["result"] == "violation"] == ["well"]
    assert {error["cluster"] for error in report.document["errors"]} == {"hung", "busy"}
    assert "not read to the end" in report.document["clusters"][0]["error"]


@pytest.mark.parametrize("route", ["/apis", "/api/v1/services"])
def test_a_failure_that_no_finding_shows_is_an_error(binary, fake_api, tmp_path, route):
    for code, is_error in (500, True), (403, False):
        api = fake_api(
            family("main", "a", "info"), lambda r, c=code: r.route == route and r.answer(c)
        )
        report = commands.report(
            binary, "audit", *kubeconfig(tmp_path / "config", {"c": api.entry})
        )
        assert (report.status == 2) == is_error


def test_answers_earn_a_slow_cluster_more_time(binary, fake_api, tmp_path):
    pages = list(range(22))

    def crawl(request):
        if not pages or not request.route.endswith("/daemonsets"):
            return False
        threading.Event().wait(0.5)
        return request.answer(200, {"metadata": {"continue": f"p{pages.pop()}"}, "items": []})

    flags = kubeconfig(tmp_path / "config", {"slow": fake_api(DRIFTED, crawl).entry})
    report = commands.report(binary, "audit", *flags, "--request-timeout=5s")
    assert (report.status, report.brief("name")) == (1, [("agent",)])


@pytest.mark.parametrize("command", ["audit", "coverage", "learn"])
def test_it_names_the_laggards_and_prints_what_there_is_on_ctrl_c(
    binary, fake_api, tmp_path, command
):
    def hang(request):
        return request.route.endswith("/deployments") and request.hang()

    def put_off(request):
        return request.is_list and request.answer(503, {}, {"Retry-After": 500})

    clusters = {"well": fake_api(DRIFTED + family("main", "a", "debug")).entry}
    clusters |= {"hung": fake_api(DRIFTED, hang).entry, "away": fake_api(DRIFTED, put_off).entry}
    words = [binary, command, *kubeconfig(tmp_path / "config", clusters), "--all-contexts"]
    words += ["--request-timeout=1h", *(["-ojson"] if command != "learn" else [])]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            while "waiting for hung, away;" not in (line := run.stderr.readline()):
                assert "waiting for well" in line
            run.send_signal(signal.SIGINT)
            printed, said = run.communicate(timeout=PATIENCE_S)
        finally:
            run.kill()
    assert run.returncode == 2 and "hung: interrupted" in said and "well:" not in said
    if command == "learn":
        assert printed.startswith("# Incomplete") and "/spec/nodeSelector" in printed
    elif command == "coverage":
        well, hung, _ = json.loads(printed)["clusters"]
        assert (well["cluster"], well["owners"][0]["kind"]) == ("well", "Store")
        assert "errors" in hung and "errors" not in well
    else:
        found = json.loads(printed)["findings"]
        assert {f["cluster"] for f in found if f["name"] == "agent"} == {"well", "hung"}


def test_ctrl_c_ends_a_plugin_that_hangs(binary, fake_api, tmp_path):
    script = "kill -INT $PPID; exec sleep 1000"
    plugin = {"command": "sh", "args": ["-c", script]}
    user = {"exec": plugin | {"apiVersion": "client.authentication.k8s.io/v1beta1"}}
    flags = kubeconfig(tmp_path / "config", {"c": fake_api().entry}, user)
    done = programs.run(binary, "audit", *flags, check=False)
    assert done.returncode == 2 and "interrupted" in done.stderr


def test_learn_gives_for_several_clusters_what_it_gives_for_all_in_one(binary, fake_api, tmp_path):
    east, west = family("one", "a", "debug"), family("two", "b", "error")
    parts = {"none": [], "east": east, "west": west, "again": west, "both": east + west}
    flags = kubeconfig(tmp_path / "config", {n: fake_api(p).entry for n, p in parts.items()})

    def learn(*names):
        printed = programs.run(binary, "learn", *flags, *(f"--context={n}" for n in names)).stdout
        [profile] = yaml.safe_load(printed)["operators"]
        return sorted(profile["links"], key=str)

    links = learn("none", "east", "west", "again")
    assert links == learn("both")
    assert {link["from"] for link in links} >= {"/spec/nodeSelector", "/spec/logLevel"}
