"""Resident memory over a million mixed requests.

wrk posts a fixed mixture over 16 connections to the chart's server: every recorded review on both
routes, DaemonSets whose owner is read from the API server, and one bad request in ten. The run
fails if memory at the end is 1.1 times that after the first tenth, or more.
"""

import json
import time
from pathlib import Path

from benchmarks import capped
from benchmarks.measure import memory_mib
from harness import REVIEWS, Json, objects, programs, recorded_review
from harness.traffic import misplaced_daemonset

REQUESTS = 1_000_000
MOST_GROWTH = 1.1
COUNTED = ("holdfast_admission_requests_total", "holdfast_requests_refused_total")


def review_of(daemonset: Json) -> str:
    review = recorded_review("daemonset-create-dry-run")
    review["request"] |= {"object": daemonset, "namespace": daemonset["metadata"]["namespace"]}
    return json.dumps(review)


def mixture(misplaced: Json) -> list[str]:
    """Every recorded review, on both routes; owners that are found, absent and forbidden; and bad
    input."""
    names = sorted(path.stem for path in REVIEWS.glob("*.json"))
    texts = [json.dumps(recorded_review(name)) for name in names]
    lines = [f"{route} {text}" for text in texts for route in ("/mutate", "/validate")]

    (owner,) = misplaced["metadata"]["ownerReferences"]
    for change in {}, {"name": "gone"}, {"apiVersion": "example.com/v1", "kind": "Stranger"}:
        metadata = misplaced["metadata"] | {"ownerReferences": [owner | change]}
        lines.append(f"/validate {review_of(misplaced | {'metadata': metadata})}")

    wrong_type = review_of(objects.daemonset("bad", "default", tolerations="all"))
    bad = [texts[0][:-9], "[" * 300, "{}", wrong_type]
    return [*lines, *(f"/mutate {text}" for text in bad), "/nowhere {}"]


def run(binary: Path, directory: Path) -> None:
    script, requests = Path(__file__).with_suffix(".lua"), directory / "requests"
    with capped.running(binary, directory) as target:
        server = target.server
        target.cluster.install_crd(objects.crd("example.com", "Stranger", "strangers"))
        requests.write_text("\n".join(mixture(misplaced_daemonset(target.cluster))) + "\n")
        url = f"https://{server.address}"
        samples: list[tuple[float, float]] = []
        started, done = time.monotonic(), 0.0
        while done < REQUESTS:
            programs.run("wrk", "-t1", "-c16", "-d2s", "-s", script, url, "--", requests)
            before, done = done, sum(map(target.total, COUNTED))
            assert done > before, "no request was answered"
            samples.append((done, memory_mib(server.process.pid)))

        marks = [next(s for s in samples if s[0] >= REQUESTS * n / 10) for n in range(1, 11)]
        for count, mib in marks:
            print(f"{count:9,.0f} requests {mib:6.1f} MiB")
        print(f"{time.monotonic() - started:.0f} s")
        lookups = [
            f'holdfast_lookups_total{{result="{r}"}}' for r in ("found", "absent", "forbidden")
        ]
        for series in *COUNTED, *lookups:
            print(f"{series:48} {target.total(series):9,.0f}")
            assert target.total(series) > 0
        growth = marks[-1][1] / marks[0][1]
        print(f"memory at the end is {growth:.2f} of that after the first tenth")
        assert growth < MOST_GROWTH
