"""How holdfast check grows with its input.

Times are medians of interleaved rounds, and memory is the peak resident size.
"""

import json
from pathlib import Path

import yaml

from benchmarks import population
from benchmarks.measure import Command, interleave
from harness import Json

SIZES = [1000, 10000]


def with_uid(obj: Json) -> Json:
    return obj | {"metadata": obj["metadata"] | {"uid": obj["metadata"]["name"]}}


def measure_lists(binary: Path, directory: Path) -> None:
    """One List as kubectl prints it, with its items before its kind."""
    items = list(population.generate(SIZES[-1], with_uid))
    as_json = json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, indent=4)
    # Through JSON, so that what the items share does not become aliases.
    as_yaml = yaml.dump(json.loads(as_json), Dumper=yaml.CDumper)
    for form, text in ("yaml", as_yaml), ("json", as_json):
        path, output = directory / f"list.{form}", directory / "list-findings"
        path.write_text(text)
        size_mib = path.stat().st_size / 2**20
        piped: list[str | Path] = ["sh", "-c", 'cat "$1" | "$0" check -o json -', binary, path]
        for command in (
            Command("a file", [binary, "check", "-o", "json", path], output, 1),
            Command("a pipe", piped, output, 1),
        ):
            command.run_once()
            findings = json.loads(output.read_text())["findings"]
            assert len(findings) == SIZES[-1] // population.DRIFT_EVERY
            print(
                f"a List of {size_mib:.1f} MiB of {form.upper()} from {command.name}: "
                f"{command.median:.2f} s, {command.peak_mib:.0f} MiB, "
                f"{command.peak_mib / size_mib:.1f} times its size"
            )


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
    measure_lists(binary, directory)
