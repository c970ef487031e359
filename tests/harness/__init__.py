"""Runs Holdfast and a real control plane on loopback, for the tests and the demo."""

import json
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

Json = dict[str, Any]
REVIEWS = ROOT / "tests/reviews"


def recorded_review(name: str) -> Json:
    review: Json = json.loads((REVIEWS / f"{name}.json").read_text())
    return review
