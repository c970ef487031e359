"""How holdfast check grows with its input, and how it compares with Kyverno's CLI.

Times are medians of interleaved rounds, and memory is the peak resident size. Kyverno has one
policy, which wants the catch-all toleration, and Holdfast all its rules. Both must find the tenth
of 1,000 DaemonSets that lack it.
"""

import json
from pathlib import Path

import yaml

from benchmarks import contenders, population
from benchmarks.measure import Command, interleave, ratios, spread
from harness import Json, objects
from harness.programs import isolated_env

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


def compare_with_kyverno(binary: Path, directory: Path) -> None:
    manifests, lacking = directory / "daemonsets.yaml", SIZES[0] // population.DRIFT_EVERY
    daemonsets = (
        objects.daemonset(
            f"agent-{number}",
            "default",
            tolerations=[] if number < lacking else [objects.CATCH_ALL],
        )
        for number in range(SIZES[0])
    )
    manifests.write_text(yaml.dump_all(daemonsets, Dumper=yaml.CDumper))
    policy = contenders.PEERS / "toleration-kyverno.yaml"
    ours = Command("holdfast check", [binary, "check", manifests], directory / "ours", 1)
    words: list[str | Path] = ["kyverno", "apply", policy, "--resource", manifests]
    # With no kubeconfig, it has no cluster to ask.
    theirs = Command("kyverno apply", words, directory / "theirs", 1, isolated_env(directory))
    interleave([ours, theirs], rounds=5)
    assert ours.output.read_text().count("lacks the catch-all") == lacking
    assert f"pass: {SIZES[0] - lacking}, fail: {lacking}," in theirs.output.read_text()
    times = spread(ratios(theirs.processor_s, ours.processor_s))
    memory = theirs.peak_mib / ours.peak_mib
    print(f"Kyverno takes {times} times the processor time, and {memory:.0f} times the memory")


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
    compare_with_kyverno(binary, directory)
