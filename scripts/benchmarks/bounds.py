"""Four inputs that could take memory, threads or time without bound, each at two sizes.

The server reads from a stand-in for the API server, since a real one is too slow to answer that
many at once. Its owner is 20,000 small maps. Half of the writes are wrong, and the run fails if a
right one is denied. A write whose owner is not read within 2 s is allowed with a warning, so the
server's processor time grows less than the number of writes.
"""

import json
import random
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import yaml

from benchmarks import loading, node_api
from benchmarks.measure import Command, interleave, memory_mib, processor_s, ratios, spread
from harness import Json, cases, chart, objects, server
from harness.api import ref
from harness.control_plane import ControlPlane
from harness.wait import wait_for

OWNERS, WRITES, RESOURCES, KINDS = (500, 5000), (16, 64), (50, 500), (30, 300)
GROUP, NAMESPACE = "bounds.example.com", "default"
WANTED, WRONG = {"pool": "a"}, {"pool": "b"}
VIOLATIONS = 'holdfast_findings{rule="placement",result="violation"}'
PROFILE = {
    "name": "router",
    "owner": {"group": GROUP, "kind": "Router"},
    "links": [{"from": "/spec/nodeSelector", "to": "nodeSelector"}],
}
RETIRE_S = 60
VALUES = yaml.safe_load((chart.CHART / "values.yaml").read_text())

Figures = dict[str, float]


def limit_mib(values: Json) -> int:
    return int(values["resources"]["limits"]["memory"].removesuffix("Mi"))


def owner(kind: str, name: str, **spec: Any) -> Json:
    return ref(f"{GROUP}/v1", kind, name, NAMESPACE) | {"spec": {"nodeSelector": WANTED, **spec}}


def workload(parent: Json, selector: Json) -> Json:
    name = f"{parent['kind'].lower()}-{parent['metadata']['name']}"
    made = objects.workload("Deployment", name, NAMESPACE, nodeSelector=selector)
    return objects.owned_by(parent, made)


def crd(kind: str) -> Json:
    return objects.crd(GROUP, kind, f"{kind.lower()}s")


def learned_check(binary: Path, directory: Path, count: int) -> Command:
    """Every owner has given up the value that the config saw, and its workload has not."""
    parents = [owner("Agent", f"owner-{number}", nodeSelector={}) for number in range(count)]
    files, config = directory / f"{count}.yaml", directory / f"{count}-config.yaml"
    with files.open("w") as out:
        for parent in parents:
            parent["metadata"]["uid"] = parent["metadata"]["name"]
            out.writelines(f"---\n{json.dumps(o)}\n" for o in (parent, workload(parent, WANTED)))
    seen = {f"{NAMESPACE}/{parent['metadata']['name']}": WANTED for parent in parents}
    link = {"from": "/spec/nodeSelector", "to": "nodeSelector", "seen": seen}
    profile = {"name": "learned", "owner": {"group": GROUP, "kind": "Agent"}, "links": [link]}
    config.write_text(json.dumps({"operators": [profile]}))
    words: list[str | Path] = [binary, "check", "-o", "json", "--config", config, files]
    return Command(f"check, {count} owners", words, directory / f"{count}.out", 1)


def measure_check(binary: Path, directory: Path) -> None:
    small, large = commands = [learned_check(binary, directory, count) for count in OWNERS]
    interleave(commands)
    for count, command in zip(OWNERS, commands, strict=True):
        found = json.loads(command.output.read_text())["findings"]
        if sum(finding["rule"] == "placement" for finding in found) != count:
            raise RuntimeError(f"{command.name} did not find every leftover")
    times = spread(ratios(large.processor_s, small.processor_s), 1)
    print(f"  10 times the input: {times} times the processor time")


def usage(process: server.Process) -> Figures:
    pid = process.process.pid
    return {"MiB at its peak": memory_mib(pid, "VmHWM"), "s of processor time": processor_s(pid)}


@contextmanager
def serving(binary: Path, directory: Path, parent: Json) -> Iterator[server.Server]:
    """Its API server is a stand-in, since a real one here is too slow to answer many at once."""
    root = f"/apis/{GROUP}/v1"
    routers = {"name": "routers", "kind": "Router", "namespaced": True}
    answers = {
        root: node_api.encode({"resources": [routers]}),
        f"{root}/namespaces/{NAMESPACE}/routers/main": node_api.encode(parent),
    }

    class Handler(node_api.Handler):
        def do_GET(self) -> None:
            if self.path in answers:
                self.answer(answers[self.path])
            else:
                super().do_GET()

    home = server.make_certificates(binary, Path(tempfile.mkdtemp(dir=directory)), "127.0.0.1")
    with node_api.running(home, [], [NAMESPACE]) as api:
        api.RequestHandlerClass = Handler
        api.socket.listen(2 * WRITES[-1])
        api.collections[f"{root}/routers"] = [node_api.encode(parent)]
        api.events[f"{root}/routers"] = SimpleQueue()
        place = {
            "server": f"https://127.0.0.1:{api.server_port}",
            "certificate-authority": "ca.crt",
        }
        settings = {
            "clusters": [{"name": "c", "cluster": place}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "current-context": "c",
        }
        (home / "kubeconfig").write_text(json.dumps(settings))
        served = server.serve(
            binary, home, config={"operators": [PROFILE]}, kubeconfig=home / "kubeconfig"
        )
        try:
            yield served
        finally:
            served.stop()


def write_at_once(directory: Path, parent: Json, count: int, binary: Path) -> Figures:
    """Every second write is wrong."""
    together = threading.Barrier(count)

    def is_unjudged(number: int) -> bool:
        is_right = number % 2 == 0
        made = workload(parent, WANTED if is_right else WRONG)
        with closing(served.connect()) as connection:
            together.wait(60)
            review = cases.review({"object": made})
            answer = connection.exchange("POST", "/validate", review).json["response"]
        if is_right and not answer["allowed"]:
            raise RuntimeError(f"a right write was denied: {answer}")
        return "is unknown" in str(answer) or answer["allowed"] != is_right

    with serving(binary, directory, parent) as served, ThreadPoolExecutor(count) as pool:
        unjudged = sum(pool.map(is_unjudged, range(count)))
        return usage(served) | {"writes not judged": unjudged}


@contextmanager
def controlling(
    cluster: ControlPlane, binary: Path, parents: Sequence[Json]
) -> Iterator[server.Process]:
    """A controller that has found a drifted workload under each of these."""
    for parent in parents:
        cluster.api.create(workload(parent, WRONG))
    config = cluster.directory.parent / "controller.yaml"
    config.write_text(json.dumps({"rules": {"placement": {"gracePeriod": "1s"}}}))
    words: list[str | Path] = [binary, "controller", "--namespace", NAMESPACE, "--config", config]
    words += ["--metrics-listen=127.0.0.1:0", "--kubeconfig", cluster.kubeconfig()]
    process = server.Process(words, config.parent)
    try:
        address = process.wait_for_log("started")["metrics"]
        wait_for("the findings", lambda: server.metric(address, VIOLATIONS) == len(parents), 300)
        yield process
    finally:
        process.stop()
        delete_workloads(cluster)
        cluster.api.request("DELETE", cluster.api.collection_path("v1", "ConfigMap", NAMESPACE))


def delete_workloads(cluster: ControlPlane) -> None:
    cluster.api.request("DELETE", cluster.api.collection_path("apps/v1", "Deployment", NAMESPACE))


def list_resources(cluster: ControlPlane, last: Json, binary: Path) -> Figures:
    with controlling(cluster, binary, [last]) as process:
        return usage(process)


def follow_kinds(cluster: ControlPlane, count: int, binary: Path) -> Figures:
    kinds = [f"Kind{number}" for number in range(count)]
    parents: list[Json] = []
    for kind in kinds:
        cluster.api.create(crd(kind))
    for kind in kinds:
        cluster.install_crd(crd(kind))
        parents.append(wait_for(kind, partial(try_to_create, cluster, owner(kind, "main"))))
    with controlling(cluster, binary, parents) as process:

        def threads() -> int:
            return len(list(Path(f"/proc/{process.process.pid}/task").iterdir()))

        figures, most = usage(process), threads()
        delete_workloads(cluster)
        for parent in parents:
            cluster.api.delete(crd(parent["kind"]))
        with suppress(TimeoutError):
            wait_for("the threads to end", lambda: threads() <= most - len(parents), RETIRE_S)
        for parent in parents:
            cluster.api.wait_until_gone(crd(parent["kind"]))
        return figures | {"threads": most, "threads once the kinds are gone": threads()}


class Case:
    """The figures of each build, at the smaller size and then at the larger."""

    def __init__(self, title: str, limit: int, builds: dict[str, Path]) -> None:
        print(f"{title}:", flush=True)
        self.limit, self.builds = limit, builds
        self.first: dict[str, tuple[int, Figures]] = {}

    def measure(self, size: int, figures_of: Callable[[Path], Figures]) -> None:
        for name, binary in self.builds.items():
            figures = figures_of(binary)
            print(
                f"{name}, {size}: {', '.join(f'{round(v, 2):g} {k}' for k, v in figures.items())}"
            )
            small_size, small = self.first.setdefault(name, (size, figures))
            if size > small_size:
                memory, time = (figures[key] / small[key] for key in list(figures)[:2])
                share = figures["MiB at its peak"] / self.limit
                print(
                    f"  {size // small_size} times the input: {memory:.1f} times the memory,"
                    f" {time:.1f} times the processor time; {share:.2f} of the chart's limit",
                    flush=True,
                )


def measure_writes(directory: Path, builds: dict[str, Path]) -> None:
    # Many small maps, which take the most memory as a tree.
    rules = [{"name": f"rule-{n:05}", "match": {"path": f"/{n:05}"}} for n in range(10080)]
    parent = owner("Router", "main", rules=rules)
    parent["metadata"] |= {"uid": "1", "resourceVersion": "1"}
    case = Case("serve, writes at once under one owner of 484 KB", limit_mib(VALUES), builds)
    for count in WRITES:
        case.measure(count, partial(write_at_once, directory, parent, count))


def measure_resources(cluster: ControlPlane, builds: dict[str, Path]) -> None:
    cluster.install_crd(crd("Dashboard"))
    case = Case("controller, resources of 500 KB", limit_mib(VALUES["controller"]), builds)
    for number in range(RESOURCES[-1]):
        panels = [random.randbytes(500).hex() for _ in range(500)]
        last = cluster.api.create(owner("Dashboard", f"n{number:03}", panels=panels)).json
        if number + 1 in RESOURCES:
            case.measure(number + 1, partial(list_resources, cluster, last))


def measure_kinds(cluster: ControlPlane, builds: dict[str, Path]) -> None:
    case = Case("controller, kinds of owner", limit_mib(VALUES["controller"]), builds)
    for count in KINDS:
        case.measure(count, partial(follow_kinds, cluster, count))


def try_to_create(cluster: ControlPlane, obj: Json) -> Json | None:
    response = cluster.api.create(obj, check=False)
    return response.json if response.ok else None


def run(binary: Path, directory: Path, other: Path | None = None) -> None:
    builds = {"This build": binary} | ({"The other build": other} if other else {})
    for name, program in builds.items():
        print(f"{name}, a learned config:", flush=True)
        measure_check(program, directory)
    measure_writes(directory, builds)
    with loading.quiet_cluster(directory / "cluster") as cluster:
        measure_resources(cluster, builds)
        measure_kinds(cluster, builds)
