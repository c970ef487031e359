"""Steady dry runs through the API server, each of which needs Holdfast's answer."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from harness import Json, objects
from harness.api import Api, ref
from harness.chart import PROBE_NAMESPACE
from harness.control_plane import ControlPlane
from harness.wait import wait_for

T = TypeVar("T")
OWNER_GROUP = "fileintegrity.openshift.io"


def misplaced_daemonset(cluster: ControlPlane) -> Json:
    """One that Holdfast denies, but only after reading its owner."""
    cluster.install_crd(
        objects.crd(OWNER_GROUP, "FileIntegrity", "fileintegrities", version="v1alpha1")
    )
    owner = ref(f"{OWNER_GROUP}/v1alpha1", "FileIntegrity", "probe", PROBE_NAMESPACE)
    stored = cluster.api.apply(owner | {"spec": {"nodeSelector": {"pool": "a"}}}).json
    daemonset = objects.daemonset("aide-probe", PROBE_NAMESPACE, nodeSelector={"pool": "b"})
    return objects.owned_by(stored, daemonset)


class Traffic:
    """Runs inside a `with` block, and raises at its end if any answer was wrong."""

    def __init__(self, cluster: ControlPlane) -> None:
        self.seconds: list[float] = []
        self._failures: list[str] = []
        self._cluster = cluster
        self._expected = [
            (objects.daemonset("probe", PROBE_NAMESPACE), '"tolerations":[{"operator":"Exists"}]'),
            (misplaced_daemonset(cluster), "denied the request"),
        ]
        self._turn = threading.Lock()
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self) -> "Traffic":
        self._thread.start()
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self.wait_for_more()
        finally:
            self._ending.set()
            self._thread.join()
        if self._failures:
            count = f"{len(self._failures)} of {len(self.seconds)}"
            raise AssertionError(f"{count} admissions failed, first: {self._failures[0]}")

    def wait_for_more(self, count: int = 10) -> None:
        target = len(self.seconds) + count
        wait_for(f"{count} more admissions", lambda: len(self.seconds) >= target)

    def between(self, action: Callable[[], T]) -> T:
        """Runs `action` while no request is under way."""
        with self._turn:
            return action()

    def _run(self) -> None:
        with closing(self._cluster.connect(self._cluster.token("alice"))) as api:
            while not self._ending.wait(0.02):
                for daemonset, evidence in self._expected:
                    with self._turn:
                        self._try(api, daemonset, evidence)

    def _try(self, api: Api, daemonset: Json, evidence: str) -> None:
        started = time.perf_counter()
        answer = api.create(daemonset, dry_run=True, check=False)
        if evidence not in answer.text:
            self._failures.append(f"{answer.status} {answer.warnings} {answer.text[:500]}")
        self.seconds.append(time.perf_counter() - started)
