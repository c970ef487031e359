"""Edits a custom resource field by field while its operator runs, and records what that does.

Each field is set, changed and put back. Every second one of a pod's seven sorts is then set again
and stays, as people give several components the same value. The resource's objects are its
descendants, and those with no owner that are no older than it and were first written by --manager.

A recording has a `source`, the `crd` and `steps`. A step has the `edit`, the `owner` after it, the
`objects` that changed, and the names of those that `followed` and are `gone`. Give a step a `doubt`
to keep it out of the score, and also `"bug": true` if the operator really failed to follow.
"""

import argparse
import hashlib
import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from accuracy import edits
from harness import Json
from harness.api import Api, ApiError, ref
from harness.control_plane import ControlPlane
from harness.wait import wait_for

IGNORED = "ReplicaSet", "ControllerRevision", "Event", "Lease", "Endpoints", "EndpointSlice"
POD_OWNERS = "DaemonSet", "Deployment", "StatefulSet", "Job", "ReplicaSet"
MOST_BYTES = 1_500_000
STEPS_AN_EDIT = 4


def undescribed(node: Any) -> Any:
    if isinstance(node, dict):
        return {
            key: undescribed(value)
            for key, value in node.items()
            if key != "description" or not isinstance(value, str)
        }
    return [undescribed(item) for item in node] if isinstance(node, list) else node


def lean(obj: Json, with_status: bool = False) -> Json:
    """Changes `obj`. A Secret's values become digests."""
    metadata = obj["metadata"]
    metadata.pop("managedFields", None)
    metadata.get("annotations", {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
    if obj["kind"] == "Secret":
        obj["data"] = {
            key: "sha256:" + hashlib.sha256((value or "").encode()).hexdigest()[:16]
            for key, value in obj.get("data", {}).items()
        }
    return {key: value for key, value in obj.items() if with_status or key != "status"}


def contents(objects: dict[str, Json]) -> dict[str, Json]:
    """Without what each write changes."""
    kept = "uid", "labels", "annotations"
    return {
        name: obj | {"metadata": [obj["metadata"].get(key) for key in kept]}
        for name, obj in objects.items()
    }


def owners(obj: Json) -> list[Json]:
    found: list[Json] = obj["metadata"].get("ownerReferences", [])
    return found


def collections(api: Api) -> Iterator[tuple[str, Json]]:
    """For each kind, its path and what its items leave out of a list."""
    groups = api.request("GET", "/apis").json["groups"]
    seen = set()
    for version in ["v1", *(v["groupVersion"] for group in groups for v in group["versions"])]:
        root = f"/apis/{version}" if "/" in version else "/api/v1"
        for resource in api.request("GET", root).json["resources"]:
            kind, group = resource["kind"], version.rpartition("/")[0]
            if "watch" in resource["verbs"] and kind not in IGNORED and (group, kind) not in seen:
                seen.add((group, kind))
                yield f"{root}/{resource['name']}", {"apiVersion": version, "kind": kind}


def put(root: Json, pointer: str, value: Any) -> None:
    *way, last = (part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:])
    node: Any = root
    for part in way:
        node = node[int(part)] if isinstance(node, list) else node.setdefault(part, {})
    node[int(last) if isinstance(node, list) else last] = value


class Recorder:
    def __init__(self, api: Api, target: Json, args: argparse.Namespace) -> None:
        self.api, self.target, self.args = api, api.get(target), args
        self.collections = list(collections(api))
        group = target["apiVersion"].partition("/")[0]
        name = f"{api.path(target).split('/')[-2]}.{group}"
        crd = api.get(ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", name))
        self.crd = undescribed(lean(crd))
        self.children: dict[str, Json] = {}
        self.steps: list[Json] = []

    def provide_for_the_edits(self) -> None:
        """The labels and the objects that the sample values name."""
        for node in self.api.items("v1", "Node"):
            labels = {"metadata": {"labels": edits.LABELS}}
            self.api.patch(ref("v1", "Node", node["metadata"]["name"]), labels)
        for name, value in ("lab-high", 1000), ("lab-low", 999):
            self.api.apply(ref("scheduling.k8s.io/v1", "PriorityClass", name) | {"value": value})
        namespace = self.target["metadata"].get("namespace", "default")
        for name in "lab-runner", "lab-reader":
            self.api.apply(ref("v1", "ServiceAccount", name, namespace))

    def is_unowned_child(self, obj: Json) -> bool:
        metadata = obj["metadata"]
        first_writer = metadata.get("managedFields", [])[:1]
        return (
            not owners(obj)
            and metadata["creationTimestamp"] >= self.target["metadata"]["creationTimestamp"]
            and any(re.search(self.args.manager, each.get("manager", "")) for each in first_writer)
        )

    def family(self) -> dict[str, Json]:
        everything = {
            item["metadata"]["uid"]: head | item
            for path, head in self.collections
            for item in self.api.request("GET", path).json["items"]
            if head["kind"] != "Pod" or not any(o["kind"] in POD_OWNERS for o in owners(item))
        }
        root = self.target["metadata"]["uid"]
        uids: set[str] = set()
        more = {root} | {uid for uid, obj in everything.items() if self.is_unowned_child(obj)}
        while more:
            uids |= more
            below = (u for u, o in everything.items() if any(r["uid"] in more for r in owners(o)))
            more = set(below) - uids
        found = sorted((everything[uid] for uid in uids - {root}), key=edits.title)
        return {edits.title(obj): lean(obj) for obj in found}

    def settle(self) -> bool:
        """Reads the children until they have been quiet for a while; false if they never are. The
        first change may take three times as long."""
        quiet_s = self.args.quiet
        quiet_from = time.monotonic() + 2 * quiet_s

        def is_quiet() -> bool:
            nonlocal quiet_from
            asked_at, last, self.children = time.monotonic(), self.children, self.family()
            if contents(self.children) != contents(last):
                quiet_from = time.monotonic()
            return bool(asked_at >= quiet_from + quiet_s)

        try:
            return wait_for("the operator to settle", is_quiet, 20 * quiet_s)
        except TimeoutError:
            return False

    def add_step(self, edit: Json | None) -> list[str]:
        """Returns the names of what changed or went."""
        before = contents(self.children)
        doubt = {} if self.settle() else {"doubt": "The operator had not settled."}
        changed = [name for name, obj in contents(self.children).items() if obj != before.get(name)]
        gone = [name for name in before if name not in self.children]
        print(len(self.steps), edit, changed, gone)
        step: Json = {
            "edit": edit,
            "followed": changed if edit else [],
            "owner": lean(self.api.get(self.target), with_status=True),
            "objects": [self.children[name] for name in changed],
            "gone": gone,
        }
        self.steps.append(step | doubt)
        recording = {"source": self.args.source, "crd": self.crd, "steps": self.steps}
        self.args.out.write_text(json.dumps(recording, separators=(",", ":")) + "\n")
        return changed + gone

    def change(self, edit: Json, action: str, pointer: str, value: Any) -> list[str] | None:
        """Returns what followed, or None if the API server refused the value."""
        for _ in range(10):
            owner = self.api.get(self.target)
            put(owner, pointer, value)
            if (answer := self.api.replace(owner, check=False)).status != 409:
                break
        if not answer.ok:
            print("refused", edit["pointer"], answer.text[:300])
            return None
        return self.add_step({"pointer": edit["pointer"], "field": edit["field"], "action": action})

    def has_room(self) -> bool:
        largest = max((len(json.dumps(step)) for step in self.steps[1:]), default=0)
        return bool(
            len(self.steps) + STEPS_AN_EDIT <= self.args.steps
            and self.args.out.stat().st_size + STEPS_AN_EDIT * largest <= MOST_BYTES
        )

    def try_out(self, edit: Json) -> None:
        before = self.api.get(self.target).get("spec") or {}
        pointer, values = edit["pointer"], edit["values"]
        followed = self.change(edit, "set", pointer, values[0])
        if followed and values[1:]:
            self.change(edit, "change", pointer, values[1])
        if followed is not None:
            self.change(edit, "put back", "/spec", before)
        if followed and edit["field"] in edits.POD_FIELDS and edit["turn"] % 2 == 0:
            self.change(edit, "set", pointer, values[0])

    def run(self) -> None:
        name = self.target["apiVersion"].partition("/")[2]
        [version] = [each for each in self.crd["spec"]["versions"] if each["name"] == name]
        schema = version["schema"]["openAPIV3Schema"].get("properties", {}).get("spec", {})
        given = json.loads(self.args.edits.read_text()) if self.args.edits else []
        planned = edits.plan(schema, self.target.get("spec") or {}, given, self.args.skip)
        self.provide_for_the_edits()
        self.add_step(None)
        for edit in planned:
            if not self.has_room():
                break
            self.try_out(edit)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/record",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("dir", type=Path, help="of a control plane from scripts/control-plane.sh")
    add("out", type=Path, help="the recording to write")
    add("source", help="which operator and commit is running")
    add("apiversion", help="of the resource")
    add("kind")
    add("name")
    add("namespace", nargs="?")
    add(
        "--edits",
        type=Path,
        metavar="FILE",
        help='a JSON list of edits to make besides the schema\'s, each with a "pointer" and its '
        'sort as "field"; perhaps with "values", and a high "turn" if it cannot be undone',
    )
    add("--skip", metavar="REGEX", default="^$", help="pointers of the schema to leave alone")
    add(
        "--manager",
        metavar="REGEX",
        default="^(?!kube|unknown|harness)",
        help="the operator's field manager, if several operators share the control plane",
    )
    add("--steps", type=int, default=120, help="the most to record, within 1.5 MB; default 120")
    add("--quiet", type=float, default=3, help="seconds with no change that end a step; default 3")
    args = parser.parse_args()
    target = ref(args.apiversion, args.kind, args.name, args.namespace)
    Recorder(ControlPlane(args.dir.resolve()).api, target, args).run()


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError, ApiError) as failure:
        sys.exit(f"scripts/record: {failure}")
