"""Runs Holdfast and a real control plane on loopback, for the tests and the demo."""

from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

Json = dict[str, Any]
