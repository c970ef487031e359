"""Fills DIR/TARGET with seeds: those in seeds/, and what the rule cases and profiles yield."""

import json
import shutil
import sys
from pathlib import Path

from harness import ROOT, cases


def main(directory: Path) -> None:
    shutil.copytree(ROOT / "tests/fuzz/seeds", directory, dirs_exist_ok=True)
    shutil.copytree(ROOT / "tests/reviews", directory / "review", dirs_exist_ok=True)
    shutil.copytree(ROOT / "policy/profiles", directory / "config", dirs_exist_ok=True)
    for number, case in enumerate(cases.load()):
        related = case.get("related", [])
        seeds = {
            "review": cases.review(case) | {"related": related, "config": case.get("config")},
            "manifests": [cases.manifest(case.get("object") or case["old"]), *related],
            "config": case.get("config", {}),
        }
        for target, seed in seeds.items():
            (directory / target / f"case-{number}.json").write_text(json.dumps(seed, default=str))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
