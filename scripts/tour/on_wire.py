"""The demo with no control plane: AdmissionReviews sent straight to the server, over TLS."""

import base64
import json
import shlex
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Json, objects
from harness.server import Server, is_ready, serve
from harness.wait import wait_for
from tour import scenes, stand_in


@contextmanager
def show(binary: Path, directory: Path) -> Iterator[str]:
    """Shows the decisions, then yields how to go on by hand."""
    agent = _with_uid(scenes.AGENT)
    with stand_in.serving(binary, directory / "stand-in", agent, "agents") as kubeconfig:
        server = serve(binary, directory, config=scenes.VALUES["config"], kubeconfig=kubeconfig)
        try:
            wait_for("its list of nodes", lambda: is_ready(str(server.metrics_address)))
            _show_injection(server)
            for denial in scenes.denials(agent):
                _show_denial(server, denial)
            _show_unseen(binary)
            yield (
                f"  curl --cacert {shlex.quote(str(server.ca_file))} -d @YOUR-REVIEW.json \\\n"
                f"    -H 'Content-Type: application/json' https://{server.address}/validate"
            )
        finally:
            server.stop()


def _show_unseen(binary: Path) -> None:
    print(f"\n4. {scenes.UNSEEN_TITLE}")
    database = _with_uid(scenes.DATABASE)
    manifests = json.dumps(database) + json.dumps(scenes.stale_statefulset(database))
    scenes.show_unseen(binary, "check", "-", stdin=manifests)
    scenes.show_why(binary, "-", stdin=manifests)


def _with_uid(obj: Json) -> Json:
    return obj | {"metadata": obj["metadata"] | {"uid": str(uuid.uuid4())}}


def _merged(target: Json, patch: Json) -> Json:
    return target | {
        key: _merged(target[key], value) if isinstance(value, dict) else value
        for key, value in patch.items()
    }


def _review(server: Server, path: str, new: Json, old: Json | None = None) -> Json:
    group, version = new["apiVersion"].split("/")
    request = {
        "uid": str(uuid.uuid4()),
        "kind": {"group": group, "version": version, "kind": new["kind"]},
        "resource": {"group": group, "version": version, "resource": new["kind"].lower() + "s"},
        "operation": "UPDATE" if old else "CREATE",
        "userInfo": {"username": "alice", "groups": ["system:authenticated"]},
        "object": new,
        "oldObject": old,
        "dryRun": True,
    } | {key: value for key, value in new["metadata"].items() if key in ("name", "namespace")}
    change = f"{request['operation']} {new['kind']} {request['name']}"
    print(f"POST https://{server.address}{path}: {change}")
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    response: Json = server.post(path, review).json["response"]
    return response


def _show_injection(server: Server) -> None:
    print(f"\n{scenes.INJECTION_TITLE}")
    response = _review(server, "/mutate", scenes.NODE_AGENT)
    patch = json.loads(base64.b64decode(response.get("patch", "")) or "[]")
    print(f"patch: {json.dumps(patch)}")
    scenes.expect(
        any(step.get("value") == objects.CATCH_ALL for step in patch), "a catch-all toleration"
    )


def _show_denial(server: Server, denial: scenes.Denial) -> None:
    print(f"\n{denial.title}")
    response = _review(server, "/validate", _merged(denial.target, denial.patch), denial.target)
    message = response.get("status", {}).get("message", "")
    print(f"{'allowed' if response['allowed'] else 'denied'}: {message}")
    scenes.expect(not response["allowed"] and denial.evidence in message, "a denial")
