"""`holdfast check` and `holdfast audit`, with their JSON output read."""

import json
from dataclasses import dataclass
from pathlib import Path

from harness import Json, programs


@dataclass
class Report:
    status: int
    document: Json
    stderr: str

    @property
    def findings(self) -> list[Json]:
        found: list[Json] = self.document["findings"]
        return found

    def brief(self, *keys: str) -> list[tuple[object, ...]]:
        return [tuple(finding.get(key) for key in keys) for finding in self.findings]


def report(binary: Path, *args: str | Path, stdin: str = "", path: str | None = None) -> Report:
    env = programs.isolated_env(Path("/nonexistent")) | ({"PATH": path} if path else {})
    done = programs.run(binary, *args, "-o", "json", env=env, stdin=stdin, check=False)
    if done.returncode not in (0, 1, 2) or "Sanitizer" in done.stderr or not done.stdout:
        raise AssertionError(f"holdfast exited {done.returncode}:\n{done.stderr}")
    return Report(done.returncode, json.loads(done.stdout), done.stderr)
