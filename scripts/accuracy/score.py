"""Replays recordings of operators through `holdfast check`, and counts what it finds."""

import argparse
import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count
from pathlib import Path

import yaml

from accuracy.edits import POD_FIELDS, title
from harness import Json, programs

RULES = "placement", "rollout", "settings", "children"
MODES = "cold", "learned"
COLUMNS = [f"{what} {mode}" for what in ("pod", "other", "quiet") for mode in MODES] + ["real bugs"]


@dataclass
class Verdict:
    column: str
    is_right: bool
    step: str
    wrongly_judged: list[Json]


def listed(objects: list[Json]) -> Json:
    return {"apiVersion": "v1", "kind": "List", "items": objects}


class Replay:
    def __init__(self, binary: Path, switched_off: list[str], path: Path, scratch: Path) -> None:
        self.binary, self.switched_off, self.scratch = binary, switched_off, scratch
        self.name, self.recording = path.stem, json.loads(path.read_text())
        self.verdicts: list[Verdict] = []
        crd = self.recording.get("crd")
        self.schema = [self.save("crd.json", crd)] if crd else []
        self.blank = self.config("blank.json", {"apiVersion": "holdfast.dev/v1", "kind": "Config"})

    def save(self, name: str, content: Json) -> Path:
        (self.scratch / name).write_text(json.dumps(content))
        return self.scratch / name

    def config(self, name: str, config: Json) -> Path:
        profiles = config.get("operators") or []
        named = {profile["name"] for profile in profiles}
        off = [{"name": each} for each in self.switched_off if each not in named]
        return self.save(name, config | {"operators": profiles + off})

    def ask(self, command: str, objects: list[Json], *flags: str | Path) -> str:
        state = self.save("state.json", listed(objects))
        done = programs.run(self.binary, command, *flags, state, *self.schema, check=False)
        if done.returncode not in (0, 1):
            said = (done.stderr or done.stdout).strip()[-400:]
            raise RuntimeError(f"holdfast {command} failed on {self.name}: {said}")
        return done.stdout

    def blamed(self, objects: list[Json], config: Path) -> set[tuple[str, str]]:
        report = json.loads(self.ask("check", objects, "-o", "json", "--config", config))
        return {
            (f"{finding['kind']}/{finding['name']}", finding["path"])
            for finding in report["findings"]
            if finding["result"] == "violation" and finding["rule"] in RULES
        }

    def learned_from(self, objects: list[Json]) -> Path:
        printed = self.ask("learn", objects, "--config", self.blank)
        return self.config("learned.json", yaml.safe_load(printed))

    def judge(self, number: int, step: Json, before: list[Json], after: list[Json]) -> None:
        """Each state begins with its owner."""
        edit, stale = step["edit"], [step["owner"], *before[1:]]
        label = f"{self.name}-{number}" + (f" {edit['action']} {edit['pointer']}" if edit else "")

        def note(column: str, is_right: bool, state: list[Json]) -> None:
            self.verdicts.append(Verdict(column, is_right, label, [] if is_right else state))

        learned = self.learned_from(before) if edit else self.blank
        if step.get("bug"):
            new = self.blamed(after, learned) - self.blamed(before, learned)
            note("real bugs", bool(new), after)
        if "doubt" in step:
            return
        changed = {*step["followed"], *step["gone"]}
        for mode, config in zip(MODES, (self.blank, learned), strict=True):
            alarms = self.blamed(after, config)
            note(f"quiet {mode}", not alarms, after)
            # With no history, nothing shows that a value which the owner lacks was ever there.
            if edit and changed and (mode == "learned" or edit["action"] != "put back"):
                found = {name for name, _ in self.blamed(stale, config) - alarms}
                sort = "pod" if edit["field"] in POD_FIELDS else "other"
                note(f"{sort} {mode}", bool(found & {*changed, title(step["owner"])}), stale)

    def run(self) -> list[Verdict]:
        children: dict[str, Json] = {}
        before: list[Json] = []
        for number, step in enumerate(self.recording["steps"]):
            children = {name: obj for name, obj in children.items() if name not in step["gone"]}
            children |= {title(obj): obj for obj in step["objects"]}
            after = [step["owner"], *children.values()]
            self.judge(number, step, before, after)
            before = after
        return self.verdicts


def built_in_profiles(binary: Path) -> list[str]:
    rows = programs.run(binary, "profiles").stdout.splitlines()[1:]
    return [row.split()[0] for row in rows if row.strip()]


def show(name: str, cells: list[str]) -> None:
    print(f"{name:17}" + "".join(f"{cell:>15}" for cell in cells))


def figures(verdicts: list[Verdict]) -> list[str]:
    asked = Counter(verdict.column for verdict in verdicts)
    right = Counter(verdict.column for verdict in verdicts if verdict.is_right)
    return [f"{right[column]}/{asked[column]}" for column in COLUMNS]


def keep(verdict: Verdict, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    name = "-".join([verdict.step.split()[0], *verdict.column.split()])
    (folder / f"{name}.json").write_text(json.dumps(listed(verdict.wrongly_judged), indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/score", description=__doc__)
    parser.add_argument("holdfast", type=Path, help="the binary to measure")
    parser.add_argument("recordings", type=Path, nargs="+", help="from scripts/record")
    parser.add_argument("--verbose", action="store_true", help="name each step that is misjudged")
    parser.add_argument("--built-in", action="store_true", help="leave the built-in profiles on")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write misjudged states there")
    args = parser.parse_args()
    binary = args.holdfast.resolve()
    switched_off = [] if args.built_in else built_in_profiles(binary)

    def replay(path: Path) -> list[Verdict]:
        with tempfile.TemporaryDirectory(prefix="holdfast-score-") as scratch:
            try:
                return Replay(binary, switched_off, path, Path(scratch)).run()
            except (json.JSONDecodeError, KeyError, TypeError) as error:
                raise RuntimeError(f"{path} is not a recording: {error!r}") from error

    total: list[Verdict] = []
    show("", COLUMNS)
    with ThreadPoolExecutor(cpu_count()) as pool:
        for path, verdicts in zip(args.recordings, pool.map(replay, args.recordings), strict=True):
            for wrong in (verdict for verdict in verdicts if not verdict.is_right):
                if args.verbose:
                    print(f"  wrong, {wrong.column}: {wrong.step}")
                if args.keep:
                    keep(wrong, args.keep)
            show(path.stem, figures(verdicts))
            total += verdicts
    show("all", figures(total))


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError) as failure:
        sys.exit(f"scripts/score: {failure}")
