"""How holdfast check grows with its input."""

import json
from pathlib import Path

import yaml

from benchmarks import population
from benchmarks.measure import Command, interleave
from harness import Json

SIZES = [1000, 10000]


def with_uid(obj: Json) -> Json:
    return obj | {"metadata": obj["metadata"] | {"uid": obj["metadata"]["name"]}}


def run(binary: Path, directory: Path, other: Path | None = None) -> None:
    commands = []
    for size in SIZES:
        manifests = directory / f"{size}.yaml"
        manifests.write_text(
            yaml.dump_all(population.generate(size, with_uid), Dumper=yaml.CDumper)
        )
        name = f"{6 * size} objects, {manifests.stat().st_size / 2**20:.1f} MiB"
        commands.append(
            Command(name, [binary, "check", "-o", "json", manifests], directory / f"{size}", 1)
        )
    groups = [[ours, ours.with_program(other)] if other else [ours] for ours in commands]
    interleave([command for group in groups for command in group], rounds=5)
    for size, group in zip(SIZES, groups, strict=True):
        for command in group:
            findings = json.loads(command.output.read_text())["findings"]
            assert len(findings) == size // population.DRIFT_EVERY
        if other:
            group[0].compare(group[1])
    print(f"ten times the input takes {commands[1].median / commands[0].median:.1f} times as long")
