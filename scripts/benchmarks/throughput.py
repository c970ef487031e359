"""/mutate on one core: Holdfast, the libraries alone, and OPA, in interleaved rounds."""

import base64
import json
import socket
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import plot
from benchmarks.measure import memory_mib
from harness import ROOT, Json, objects, programs
from harness.https import Connection
from harness.server import make_certificates
from harness.wait import wait_for

HERE = Path(__file__).parent
ROUNDS, SECONDS, CONNECTIONS, WAITING = 3, 2, 16, 32


@dataclass
class Contender:
    name: str
    address: str
    path: str
    pid: int


def recorded(name: str) -> Json:
    review: Json = json.loads((ROOT / f"tests/reviews/daemonset-{name}.json").read_text())
    return review


def large() -> Json:
    """As large as a monitoring agent's: several containers, each with a long environment."""
    review = recorded("create-dry-run")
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


@contextmanager
def running(
    name: str, path: str, command: str, directory: Path, **words: Path
) -> Iterator[Contender]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    files = {"cert": directory / "tls.crt", "key": directory / "tls.key", "port": port, **words}
    arguments = ["taskset", "-c", "0", *(word.format(**files) for word in command.split())]
    process = subprocess.Popen(
        arguments, env=programs.isolated_env(directory), stderr=subprocess.DEVNULL
    )
    try:
        with socket.socket() as probe:
            wait_for(name, lambda: probe.connect_ex(("127.0.0.1", port)) == 0)
        yield Contender(name, f"127.0.0.1:{port}", path, process.pid)
    finally:
        process.kill()
        process.wait()


def load(
    contender: Contender,
    body: Path,
    connection: str = "keep-alive",
    connections: int = CONNECTIONS,
    seconds: int = SECONDS,
) -> list[str]:
    flags = [
        "-t1",
        f"-c{connections}",
        f"-d{seconds}s",
        "--timeout=5s",
        "-s",
        str(HERE / "post.lua"),
    ]
    return [
        "taskset",
        "-c",
        "1",
        "wrk",
        *flags,
        f"https://{contender.address}{contender.path}",
        "--",
        str(body),
        connection,
    ]


def measure(command: list[str]) -> tuple[float, float]:
    rate, p99_ms, errors = map(float, programs.run(*command).stdout.splitlines()[-1].split())
    assert errors == 0, f"{errors} errors from {command}"
    return rate, p99_ms


def check_answer(contender: Contender, directory: Path, review: Json) -> None:
    """The owned DaemonSet's operator forbids the catch-all, which only Holdfast knows."""
    with closing(Connection(contender.address, directory / "ca.crt")) as connection:
        response = connection.exchange("POST", contender.path, review).json["response"]
    owned = "ownerReferences" in review["request"]["object"]["metadata"]
    patches = contender.name == "OPA" or (contender.name == "Holdfast" and not owned)
    patch = base64.b64decode(response.get("patch", "")).decode().replace(" ", "")
    assert response["allowed"] and ('{"operator":"Exists"}' in patch) == patches, response


def compare(contenders: list[Contender], directory: Path) -> dict[str, dict[str, float]]:
    loads = [
        ("CREATE", recorded("create-dry-run"), "keep-alive"),
        ("UPDATE, owned", recorded("update-node-selector-changed"), "keep-alive"),
        ("UPDATE, restart", recorded("update-rollout-restart"), "keep-alive"),
        ("CREATE", large(), "keep-alive"),
        ("CREATE, new connections", recorded("create-dry-run"), "close"),
    ]
    medians = {}
    for label, review, connection in loads:
        body = directory / "body.json"
        body.write_text(json.dumps(review, separators=(",", ":")))
        rates: dict[str, list[float]] = {contender.name: [] for contender in contenders}
        for _ in range(ROUNDS):
            for contender in contenders:
                check_answer(contender, directory, review)
                rates[contender.name].append(measure(load(contender, body, connection))[0])
        title = f"{body.stat().st_size / 1000:.1f} KB {label}"
        row = medians[title] = {name: statistics.median(values) for name, values in rates.items()}
        spreads = (
            f"{name} {row[name]:.0f} ({min(r):.0f} to {max(r):.0f})" for name, r in rates.items()
        )
        print(f"{title}: {', '.join(spreads)} a second")
        of_opa, of_floor = (row["Holdfast"] / row[name] for name in ("OPA", "Floor"))
        print(
            f"  {of_opa:.1f} times OPA, {of_floor:.2f} of the floor",
            flush=True,
        )
    return medians


def compare_tail(holdfast: Contender, directory: Path) -> None:
    """Its API server accepts connections and never answers."""
    quick, slow = directory / "quick.json", directory / "slow.json"
    quick.write_text(json.dumps(recorded("create-dry-run")))
    slow.write_text(
        json.dumps(recorded("update-node-selector-changed")).replace("FileIntegrity", "Other")
    )
    alone, beside = [], []
    for _ in range(ROUNDS):
        alone.append(measure(load(holdfast, quick))[1])
        with subprocess.Popen(
            load(holdfast, slow, connections=WAITING, seconds=SECONDS + 1), stdout=subprocess.PIPE
        ) as waiting:
            beside.append(measure(load(holdfast, quick))[1])
            answered = float(waiting.communicate()[0].splitlines()[-1].split()[0])
        assert 0 < answered < WAITING, "the slow requests did not wait"
    normal, loaded = statistics.median(alone), statistics.median(beside)
    print(f"99th percentile: {normal:.2f} ms, and {loaded:.2f} ms while {WAITING} wait")
    print(f"  {loaded / normal:.2f} times")


def run(binary: Path, directory: Path) -> None:
    make_certificates(binary, directory, "127.0.0.1")
    with ExitStack() as stack:
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1024))
        cluster = {
            "server": f"https://127.0.0.1:{silent.getsockname()[1]}",
            "certificate-authority": "ca.crt",
        }
        settings = {
            "clusters": [{"name": "c", "cluster": cluster}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "current-context": "c",
        }
        (directory / "kubeconfig").write_text(json.dumps(settings))
        serve = "{binary} serve --listen=127.0.0.1:{port} --tls-cert={cert} --tls-key={key}"
        serve += " --kubeconfig={kubeconfig}"
        opa = "opa run --server --disable-telemetry --log-level=error --addr=127.0.0.1:{port}"
        opa += " --tls-cert-file={cert} --tls-private-key-file={key} {policy}"
        contenders = [
            stack.enter_context(
                running(
                    "Floor",
                    "/",
                    "{binary} {port} {cert} {key}",
                    directory,
                    binary=binary.with_name("floor"),
                )
            ),
            stack.enter_context(
                running(
                    "Holdfast",
                    "/mutate",
                    serve,
                    directory,
                    binary=binary,
                    kubeconfig=directory / "kubeconfig",
                )
            ),
            stack.enter_context(
                running("OPA", "/", opa, directory, policy=HERE / "peers/toleration.rego")
            ),
        ]
        medians = compare(contenders, directory)
        peaks = {contender.name: memory_mib(contender.pid, "VmHWM") for contender in contenders}
        print(f"Peak memory: {', '.join(f'{name} {peak:.1f} MiB' for name, peak in peaks.items())}")
        print(f"  {peaks['Holdfast'] / peaks['OPA']:.2f} of OPA's")
        compare_tail(contenders[1], directory)
    plot.bars(medians, "Reviews a second, on one core", binary.with_name("throughput.svg"))
