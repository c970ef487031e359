"""/mutate on one core: Holdfast, the libraries alone, and OPA, in interleaved rounds.

The floor is libmicrohttpd and GnuTLS with a constant answer. OPA runs a policy that adds the same
toleration. Each server is pinned to one core, and wrk, with 16 connections over TLS, to the other.
An answer is checked before each round, and every status during it. Figures are the median of seven
rounds of 2 s, and ratios are taken round by round. The 99th percentiles come from five rounds of 7
s.

Holdfast's API server never answers, so its config asks for the catch-all whatever the nodes are.
The creates are dry runs, which neither server logs. For the owned update OPA patches and Holdfast
does not, since that operator would undo it. The restart is Holdfast's slow case, since two pod
templates must be compared. With new connections wrk's own handshakes set the pace, so compare the
servers' shares of their core; the floor spins while a handshake waits.

To see where the time goes, run `perf record -F 5000 -p PID -- sleep 10` meanwhile, and then `perf
report --sort dso,sym`.
"""

import base64
import json
import select
import socket
import statistics
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks import contenders, plot
from benchmarks.contenders import OTHER, Contender
from benchmarks.load import Load, result_of
from benchmarks.measure import memory_mib, processor_s, ratios, spread
from harness import Json, objects, recorded_review
from harness.https import Connection
from harness.server import make_certificates

ROUNDS, SECONDS = 7, 2
# A lookup gives up after 2 s, so the waiting requests time out and start again three times.
WAITING, TAIL_ROUNDS, TAIL_SECONDS = 32, 5, 7
LAST_ARRIVAL_S = 0.1


def large() -> Json:
    """As large as a monitoring agent's: several containers, each with a long environment."""
    review = recorded_review("daemonset-create-dry-run")
    pod = objects.pod_spec(review["request"]["object"])
    env = [{"name": f"AGENT_SETTING_{i}", "value": f"value-of-setting-{i}"} for i in range(45)]
    mounts = [
        {"name": f"host-{i}", "mountPath": f"/host/path/{i}", "readOnly": True} for i in range(20)
    ]
    pod["containers"] = [
        pod["containers"][0] | {"name": f"c{i}", "env": env, "volumeMounts": mounts}
        for i in range(4)
    ]
    fields: Json = {
        f'k:{{"name":"{item["name"]}"}}': {".": {}, "f:name": {}, "f:value": {}}
        for item in env + mounts
    }
    review["request"]["object"]["metadata"]["managedFields"][0]["fieldsV1"]["f:containers"] = [
        fields
    ] * 4
    return review


def check_answer(contender: Contender, directory: Path, review: Json) -> None:
    """The owned DaemonSet's operator forbids the catch-all, which only Holdfast knows."""
    with closing(Connection(contender.address, directory / "ca.crt")) as connection:
        response = connection.exchange("POST", contender.path, review).json["response"]
    owned = "ownerReferences" in review["request"]["object"]["metadata"]
    patches = contender.name == "OPA" or (contender.name in ("Holdfast", OTHER) and not owned)
    patch = base64.b64decode(response.get("patch", "")).decode().replace(" ", "")
    assert response["allowed"] and ('{"operator":"Exists"}' in patch) == patches, response


def compare(
    servers: list[Contender], directory: Path, label: str, review: Json, connection: str
) -> tuple[str, dict[str, float]]:
    body = directory / "body.json"
    body.write_text(json.dumps(review, separators=(",", ":")))
    rates: dict[str, list[float]] = {server.name: [] for server in servers}
    busy = dict.fromkeys(rates, 0.0)
    for _ in range(ROUNDS):
        for server in servers:
            check_answer(server, directory, review)
            before = processor_s(server.pid)
            load = Load(server, body, SECONDS, connection)
            rates[server.name].append(result_of(load.start()).rate)
            busy[server.name] += (processor_s(server.pid) - before) / SECONDS / ROUNDS
    title = f"{body.stat().st_size / 1000:.1f} KB {label}"
    print(title)
    for name, values in rates.items():
        print(f"  {name}: {spread(values)} a second, on {busy[name]:.0%} of its core")
    of_opa, of_floor = (ratios(rates["Holdfast"], rates[name]) for name in ("OPA", "Floor"))
    print(f"  {spread(of_opa, 1)} times OPA, {spread(of_floor, 2)} of the floor", flush=True)
    if OTHER in rates:
        print(f"  {spread(ratios(rates['Holdfast'], rates[OTHER]), 2)} of the other build's rate")
    return title, {name: statistics.median(values) for name, values in rates.items()}


def compare_tail(holdfast: Contender, api: socket.socket, directory: Path) -> tuple[float, float]:
    """Returns the medians, alone and beside requests that wait."""
    quick = Load(holdfast, directory / "quick.json", seconds=TAIL_SECONDS)
    slow = Load(holdfast, directory / "slow.json", connections=WAITING, seconds=TAIL_SECONDS + 2)
    quick.body.write_text(json.dumps(recorded_review("daemonset-create-dry-run")))
    owned = json.dumps(recorded_review("daemonset-update-node-selector-changed"))
    slow.body.write_text(owned.replace("FileIntegrity", "Other"))
    alone, beside = [], []
    for _ in range(TAIL_ROUNDS):
        alone.append(result_of(quick.start()).p99_ms)
        drop_queued(api)
        with slow.start() as waiting, ExitStack() as held:
            for _ in range(WAITING):
                held.enter_context(api.accept()[0])
            # Some of those may have been the watches of nodes and namespaces, trying again.
            while select.select([api], [], [], LAST_ARRIVAL_S)[0]:
                held.enter_context(api.accept()[0])
            beside.append(result_of(quick.start()).p99_ms)
            assert 0 < result_of(waiting).rate < WAITING, "the slow requests did not wait"
    print(f"99th percentile in ms: {spread(alone, 2)}; {spread(beside, 2)} while {WAITING} wait")
    print(f"  {spread(ratios(beside, alone), 2)} times")
    return statistics.median(alone), statistics.median(beside)


def compare_builds(
    ours: Contender, tail: tuple[float, float], theirs: Contender, api: socket.socket, home: Path
) -> None:
    print(f"{OTHER}:")
    alone, beside = ratios(tail, compare_tail(theirs, api, home))
    peak = memory_mib(ours.pid, "VmHWM") / memory_mib(theirs.pid, "VmHWM")
    print(f"Of the other build's 99th percentile: {alone:.2f} alone, {beside:.2f} while some wait")
    print(f"Of its peak memory after that: {peak:.2f}")


def drop_queued(listener: socket.socket) -> None:
    while select.select([listener], [], [], 0)[0]:
        listener.accept()[0].close()


def run(binary: Path, directory: Path, other: Path | None = None) -> None:
    loads = [
        ("CREATE", recorded_review("daemonset-create-dry-run"), "keep-alive"),
        ("UPDATE, owned", recorded_review("daemonset-update-node-selector-changed"), "keep-alive"),
        ("UPDATE, restart", recorded_review("daemonset-update-rollout-restart"), "keep-alive"),
        ("CREATE", large(), "keep-alive"),
        ("CREATE, new connections", recorded_review("daemonset-create-dry-run"), "close"),
    ]
    make_certificates(binary, directory, "127.0.0.1")
    with (
        socket.create_server(("127.0.0.1", 0), backlog=1024) as silent_api,
        contenders.floor(binary, directory) as floor,
        contenders.holdfast(binary, directory, silent_api.getsockname()[1]) as holdfast,
        contenders.opa(directory) as opa,
        ExitStack() as stack,
    ):
        silent_api.settimeout(30)
        servers = [floor, holdfast, opa]
        if other:
            port = silent_api.getsockname()[1]
            theirs = stack.enter_context(contenders.holdfast(other, directory, port, OTHER))
            servers.insert(2, theirs)
        medians = dict(compare(servers, directory, *load) for load in loads)
        peaks = {server.name: memory_mib(server.pid, "VmHWM") for server in servers}
        print(f"Peak memory: {', '.join(f'{name} {peak:.1f} MiB' for name, peak in peaks.items())}")
        print(f"  {peaks['Holdfast'] / peaks['OPA']:.2f} of OPA's", flush=True)
        if other:
            print(f"  {peaks['Holdfast'] / peaks[OTHER]:.2f} of the other build's")
        tail = compare_tail(holdfast, silent_api, directory)
        peak = memory_mib(holdfast.pid, "VmHWM")
        print(f"Peak memory after that: {peak:.1f} MiB, {peak / peaks['OPA']:.2f} of OPA's")
        if other:
            compare_builds(holdfast, tail, theirs, silent_api, directory)
    plot.bars(medians, "Reviews a second, on one core", binary.with_name("throughput.svg"))
