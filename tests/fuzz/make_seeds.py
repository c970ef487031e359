"""Fills DIR/TARGET with seeds: those in seeds/, and what the rule cases, the profiles and the
released state yield."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Json, cases

RELEASED = ROOT / "tests/released"
# Each of its inputs is judged many times over.
WHY_EVERY = 10


def scene(objects: list[Json], **setup: object) -> Json:
    """What tests/fuzz/scene.h reads, as kubectl prints a List."""
    items = [*objects, {"apiVersion": "fuzz/v1", "kind": "Setup", **setup}]
    return {"apiVersion": "v1", "items": items, "kind": "List"}


def key_of(obj: Json) -> str:
    group, metadata = obj["apiVersion"].rpartition("/")[0], obj["metadata"]
    return f"{group}/{obj['kind']}/{metadata.get('namespace', '')}/{metadata.get('name', '')}"


def remembered(obj: Json) -> Json:
    """Records of the sorts that the released state has none of."""
    owner = (obj["metadata"].get("ownerReferences") or [{}])[0]
    group, kind = owner.get("apiVersion", "").rpartition("/")[0], owner.get("kind", "")
    link = {"group": group, "owner": kind, "from": "/spec/db/nodeSelector", "to": "nodeSelector"}
    own = link | {"seen": {"pool": "a"}, "had": "0", "tentative": True}
    general = link | {"kind": obj["kind"], "name": "{owner}-db"}
    return {
        key_of(obj): {
            "uid": obj["metadata"].get("uid"),
            "links": {"list": [own], "pod": "0", "since": 1},
            "podsReplaced": {"revision": "1", "newest": 1, "node": "a", "times": [1, 2, 3]},
            "confirmed": {"at": 1, "settled": True},
        },
        f"holdfast.dev/Links/{group}/{kind}": {"links": [general], "pruned": 1},
    }


def released_scenes(release: Path) -> Iterator[Json]:
    """Each stored record, with the objects that have its name."""
    objects = json.loads((release / "objects.json").read_text())
    shards = json.loads((release / "state.json").read_text())
    lines = [line for shard in shards for line in shard["data"]["records"].splitlines()]
    records = {key: json.loads(text) for key, text in (line.split("\t") for line in lines)}
    for key, record in records.items():
        namesakes = [obj for obj in objects if key.endswith(f"/{obj['metadata']['name']}")]
        yield scene(namesakes, records={key: record, "rollout": records.get("rollout")})


def main(directory: Path) -> None:
    shutil.copytree(ROOT / "tests/fuzz/seeds", directory, dirs_exist_ok=True)
    shutil.copytree(ROOT / "tests/reviews", directory / "review", dirs_exist_ok=True)
    shutil.copytree(ROOT / "policy/profiles", directory / "config", dirs_exist_ok=True)
    for target in "state", "why":
        shutil.copytree(ROOT / "tests/fuzz/seeds/manifests", directory / target, dirs_exist_ok=True)
    for state in RELEASED.glob("*/state.json"):
        for number, stored in enumerate(released_scenes(state.parent)):
            (directory / f"state/{state.parent.name}-{number}.json").write_text(json.dumps(stored))
    for number, case in enumerate(cases.load()):
        subject = cases.manifest(case.get("object") or case["old"])
        listed = case["nodes"] if isinstance(case.get("nodes"), list) else []
        nodes = [{"apiVersion": "v1", "kind": "Node"} | node for node in listed]
        objects = [subject, *case.get("related", []), *nodes]
        around = {key: case[key] for key in ("related", "config", "nodes") if key in case}
        seeds = {
            "review": cases.review(case) | {"related": []} | around,
            "manifests": scene(objects, config=case.get("config")),
            "state": scene(objects, config=case.get("config"), records=remembered(subject)),
            "config": case.get("config", {}),
        }
        if number % WHY_EVERY == 0:
            seeds["why"] = seeds["manifests"]
        for target, seed in seeds.items():
            (directory / target / f"case-{number}.json").write_text(json.dumps(seed, default=str))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
