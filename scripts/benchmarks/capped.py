"""The chart's server, under the chart's memory limit."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import memory_mib
from harness import chart, control_plane, objects
from harness.server import Server, plain_get

MIB = 1024 * 1024


@dataclass
class Capped:
    cluster: control_plane.ControlPlane
    release: chart.Release
    server: Server

    def total(self, series: str) -> float:
        """The sum of the server's samples that start with `series`."""
        lines = plain_get(str(self.server.metrics_address), "/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(series))


@contextmanager
def _memory_cgroup(limit_mib: int) -> Iterator[list[str | Path]]:
    """Yields a launcher that joins a new child of our own cgroup, or none if that is not ours to
    make."""
    try:
        (own,) = re.findall(r"^\d+:memory:(.*)", Path("/proc/self/cgroup").read_text(), re.M)
        group = Path(f"/sys/fs/cgroup/memory{own}/holdfast-bench-{os.getpid()}")
        group.mkdir()
    except (OSError, ValueError):
        print("No writable cgroup v1 memory controller: the limit is checked, but NOT enforced.")
        yield []
        return
    try:
        (group / "memory.limit_in_bytes").write_text(str(limit_mib * MIB))
        (group / "memory.swappiness").write_text("0")
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', group / "cgroup.procs"]
        peak = int((group / "memory.max_usage_in_bytes").read_text()) / MIB
        print(f"cgroup peak {peak:.0f} MiB of {limit_mib} MiB")
    finally:
        group.rmdir()


@contextmanager
def running(binary: Path, directory: Path) -> Iterator[Capped]:
    """Under failurePolicy Fail. Raises unless the server lives to the end, within the limit."""
    values = {"webhooks": {"failurePolicy": "Fail"}}
    with (
        control_plane.running(directory / "cluster") as cluster,
        chart.deployed(cluster, binary, directory, values) as release,
    ):
        (container,) = objects.pod_spec(release.get("apps/v1", "Deployment"))["containers"]
        limit_mib = int(container["resources"]["limits"]["memory"].removesuffix("Mi"))
        release.start_controller()
        with _memory_cgroup(limit_mib) as launcher:
            try:
                server = release.server = release.run_server(release.cluster_ip(), launcher)
                release.wait_until_called()
                for name, process in ("server", server), ("controller", release.controller):
                    assert process
                    print(f"{name} at rest: {memory_mib(process.process.pid):.1f} MiB resident")
                yield Capped(cluster, release, server)
                peak = memory_mib(server.process.pid, "VmHWM")
                print(f"peak resident {peak:.0f} MiB, {peak / limit_mib:.2f} of the limit")
                assert peak < limit_mib
            finally:
                release.stop()
