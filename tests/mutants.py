"""The work of scripts/mutate. Run it only in a copy: it rewrites the files that it is given."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

SWAPS = {"&&": "||", "||": "&&", "==": "!=", "!=": "==", "!": "", "true": "false", "false": "true"}
SWAPS |= {" >= ": " > ", " > ": " >= ", " < ": " <= ", " |= ": " = "}
# Comments and strings match too, so that nothing is found inside them.
SKIPPED = [r"/\*.*?\*/", r'"(?:\\.|[^"\\])*"']
TOKEN = re.compile("|".join(SKIPPED + [re.escape(word) for word in SWAPS]), re.S)
TEST = "test_rules"


def mutants(source: str) -> Iterator[tuple[str, str]]:
    for token in TOKEN.finditer(source):
        if token[0] in SWAPS:
            before = source[: token.start()].split("\n")
            change = f"{len(before)}:{len(before[-1]) + 1}: '{token[0]}' to '{SWAPS[token[0]]}'"
            yield change, source[: token.start()] + SWAPS[token[0]] + source[token.end() :]


def passes() -> bool:
    subprocess.run(["cmake", "--build", "build", "-t", TEST], check=True, capture_output=True)
    command = ["timeout", "20", f"build/tests/unit/{TEST}"]
    return subprocess.run(command, capture_output=True).returncode == 0


def main(paths: list[Path]) -> None:
    if not passes():
        sys.exit(f"{TEST} fails with nothing broken")
    for path in paths:
        source = path.read_text()
        noticed = total = 0
        for change, broken in mutants(source):
            path.write_text(broken)
            total += 1
            if passes():
                print(f"{path}:{change} goes unnoticed", flush=True)
            else:
                noticed += 1
        path.write_text(source)
        print(f"{path}: {noticed} of {total} noticed", flush=True)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
