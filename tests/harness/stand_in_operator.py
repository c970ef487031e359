"""A small operator with faults that can be switched on, and something that marks pods ready."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from harness import Json, objects
from harness.api import Api, ApiError

MANAGER = "?fieldManager=stand-in-operator"


@dataclass
class Operator:
    """Keeps a DaemonSet, and perhaps some RBAC objects, for one custom resource. Set a field to
    change what it does from its next round."""

    api: Api
    owner: Json
    name: str
    namespace: str
    rbac: list[Json] = field(default_factory=list)
    pod: Json = field(default_factory=dict)  # the rest of the pod spec
    # "follow" the owner; "once", and never again; "insist" on what it first saw; or "compare"
    # the tolerations with its own, and on a difference write them and delete the pods.
    workload: str = "once"
    # "once"; "always"; or "on touch": only when its DaemonSet's annotations change.
    roles: str = "once"
    placement_key: str | None = None  # under which the owner's spec has the placement
    rounds: int = 0
    writes: int = 0
    _first_spec: Json | None = None
    _annotations: Json | None = None

    def daemonset(self) -> Json:
        spec = self.api.get(self.owner)["spec"]
        self._first_spec = self._first_spec or spec
        spec = self._first_spec if self.workload == "insist" else spec
        spec = spec[self.placement_key] if self.placement_key else spec
        placement = {key: spec[key] for key in ("nodeSelector", "tolerations") if key in spec}
        return objects.owned_by(
            self.owner, objects.daemonset(self.name, self.namespace, **placement, **self.pod)
        )

    def write(self, obj: Json) -> None:
        """Replaces the whole object, as many operators do."""
        path = self.api.path(obj)
        if not self.api.request("PUT", path + MANAGER, obj, check=False).ok:
            self.api.request("POST", path.rpartition("/")[0] + MANAGER, obj)

    def compare(self, wanted: Json) -> None:
        found = objects.pod_spec(self.api.get(wanted)).get("tolerations")
        if found != objects.pod_spec(wanted).get("tolerations"):
            self.write(wanted)
            self.writes += 1
            # An operator's retries are further apart than this one's rounds.
            if self.writes % 15 == 0:
                self.api.request("DELETE", self.api.collection_path("v1", "Pod", self.namespace))

    def reconcile(self) -> None:
        wanted = self.daemonset()
        if self.rounds > 0 and self.workload == "compare":
            self.compare(wanted)
        elif self.rounds == 0 or self.workload != "once":
            self.write(wanted)
        annotations = self.api.get(wanted)["metadata"]["annotations"]
        touched, self._annotations = annotations != self._annotations, annotations
        if self.rounds == 0 or self.roles == "always" or (self.roles == "on touch" and touched):
            for obj in self.rbac:
                self.write(obj)
        self.rounds += 1


def mark_pods_ready(api: Api, namespace: str) -> None:
    ready = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
    merge = {"Content-Type": "application/merge-patch+json"}
    for pod in api.items("v1", "Pod", namespace):
        if pod["status"]["phase"] == "Pending" and "nodeName" in pod["spec"]:
            name = pod["metadata"]["name"]
            api.request(
                "PATCH", f"/api/v1/namespaces/{namespace}/pods/{name}/status", ready, headers=merge
            )


@contextmanager
def repeating(step: Callable[[], None]) -> Iterator[None]:
    """Runs the step once now, and then on a thread until the block ends."""
    step()
    stop = threading.Event()

    def loop() -> None:
        while not stop.wait(0.1):
            with suppress(ApiError, OSError):
                step()

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
