"""SIGKILL after each write of each kind of repair. No webhook runs, since that would give up the
repair's claim in managedFields within the write itself."""

import json
import re
import subprocess
from contextlib import closing

import operators
from harness import objects, programs
from harness.api import ref
from harness.tripwire import Tripwire
from harness.wait import wait_for
from world import CATCH_ALL

ROLLING = ["DriftFound", "attempt", "gate", "write"]
NUDGING = ["DriftFound", "nudges", "nudge", "OperatorNudged", "attempt", "write", "disown"]
STEPS = {
    "placement": [*ROLLING, "disown", "Repaired"],
    "toleration": [*ROLLING, "disown", "Repaired"],
    "rollout": [*ROLLING, "RolloutStarted"],  # it writes only the mark, which stays claimed
    "restore": [*NUDGING, "Repaired"],
    "recreate": [*NUDGING, "Repaired"],
}
OWN_TOLERATION = {"key": "own", "operator": "Exists"}


def steps_in(path, body):
    """The namespaces that a write is about, each with the step of repair that it is."""
    if "-state-" in path + body:
        for line in json.loads(body)["data"]["records"].splitlines():
            namespaces = re.findall(r"/(kill-[\w-]+)/", line)[:1]
            steps = ["gate"] if line.startswith("rollout") else json.loads(line.split("\t")[1])
            yield from (
                (n, s) for n in namespaces for s in {"gate", "attempt", "nudges"} & {*steps}
            )
    elif found := re.search(r"/namespaces/(kill-[\w-]+)/(\w+)", path):
        if found[2] == "events":
            yield found[1], json.loads(body)["reason"]
        elif "holdfast.dev/nudged" in body:
            yield found[1], "nudge"
        else:
            yield (
                found[1],
                "disown" if "/fieldsV1" in body and "/generation" not in body else "write",
            )


class Case:
    """A namespace with what an operator applies, which will drift in one way."""

    def __init__(self, cluster, kind, step, suffix=""):
        self.api, self.kind, self.step = cluster.api, kind, step
        self.namespace = name = f"kill-{kind}-{step.lower()}{suffix}"
        self.api.create(ref("v1", "Namespace", name))
        pod = {"nodeSelector": operators.pool("a"), "tolerations": CATCH_ALL}
        self.owner = operators.create_owner(cluster, "Agent", "main", name, **pod)
        self.settings = ref("v1", "ConfigMap", "settings", name)
        if kind == "rollout":
            pod["volumes"] = [{"name": "v", "configMap": {"name": "settings"}}]
            self.api.apply(self.settings | {"data": {"a": "1"}})
            cluster.restore(
                objects.old_pod(self.api.create(ref("v1", "ServiceAccount", "agent", name)).json)
            )
        self.subject = objects.owned_by(self.owner, objects.daemonset("agent", name, **pod))
        if kind == "toleration":
            self.subject = objects.daemonset("agent", name)
            return
        self.apply(self.subject)
        if kind in ("restore", "recreate"):
            self.subject = objects.owned_by(self.owner, objects.role("agent", name))
            self.apply(self.subject)

    def apply(self, obj, **options):
        path = f"{self.api.path(obj)}?fieldManager=operator"
        headers = {"Content-Type": "application/apply-patch+yaml"}
        return self.api.request("PATCH", path, obj, headers=headers, **options)

    def drift(self):
        if self.kind == "placement":
            self.api.patch(self.owner, {"spec": {"nodeSelector": operators.pool("b")}})
        elif self.kind == "toleration":
            self.apply(self.subject)
        elif self.kind == "rollout":
            self.api.apply(self.settings | {"data": {"a": "2"}})
        elif self.kind == "restore":
            self.api.apply(self.subject | {"rules": []}, "kubectl-patch")
        else:
            self.api.delete(self.subject)

    def operator_can_apply(self):
        """Something new in each field that a repair writes."""
        changed = json.loads(json.dumps(self.subject))
        if "rules" in changed:
            changed["rules"][0]["verbs"] = ["watch"]
        else:
            pod = objects.pod_spec(changed)
            pod |= {"nodeSelector": operators.pool("c"), "tolerations": [OWN_TOLERATION]}
        return self.apply(changed, dry_run=True, check=False).ok

    def generation(self):
        workload = self.api.get(ref("apps/v1", "DaemonSet", "agent", self.namespace))
        return workload["metadata"]["generation"]

    def reasons(self):
        events = self.api.items("v1", "Event", self.namespace)
        return [
            e["reason"]
            for e in events
            if e["source"] == {"component": "holdfast"} and "related" not in e
        ]


class Killer:
    """Runs Holdfast, and kills it at each step in `pending`, once."""

    def __init__(self, cluster, binary, directory):
        self.api, self.binary = cluster.api, binary
        self.pending, self.seen = set(), set()
        self.controller = self.victim = None
        self.tripwire = Tripwire(cluster, directory)
        self.tripwire.after_write = self._on_write

    def _on_write(self, path, body):
        steps = set(steps_in(path, body))
        self.seen |= steps
        if steps & self.pending:
            self.victim.kill()
            self.victim.wait()
            self.pending -= steps

    def start(self, repair):
        rule = {"repair": repair, "gracePeriod": "0s"}
        rules = dict.fromkeys(["placement", "toleration", "rollout", "rbac"], rule)
        config = operators.VALUES["config"] | {"rules": rules, "mostRollouts": 20}
        self.controller = self.tripwire.run_controller(self.binary, "default", config)
        self.victim = self.controller.process

    def run_until_killed(self):
        left = len(self.pending)
        self.start(repair=True)
        wait_for(f"one of {self.pending}", lambda: len(self.pending) < left)
        assert "Sanitizer" not in self.controller.log_text

    def state(self):
        shards = self.api.items("v1", "ConfigMap", "default")
        return "".join(shard["data"].get("records", "") for shard in shards)

    def close(self):
        self.victim.kill()
        self.victim.wait()
        self.tripwire.close()


def test_a_kill_at_any_step_leaves_nothing_behind(cluster, binary, tmp_path):
    cases = [Case(cluster, kind, step) for kind, steps in STEPS.items() for step in steps]
    switched_off = Case(cluster, "placement", "write", "-off")
    with closing(Killer(cluster, binary, tmp_path)) as killer:
        killer.start(repair=True)
        remembered = {'"inputs"': len(STEPS["rollout"]), '"baseline"': 2 * len(STEPS["restore"])}
        wait_for(
            "the records", lambda: all(killer.state().count(k) >= n for k, n in remembered.items())
        )
        killer.controller.stop()

        switched_off.drift()
        killer.pending = {(switched_off.namespace, "write")}
        killer.run_until_killed()
        assert not switched_off.operator_can_apply()
        killer.start(repair=False)
        wait_for("the claim to go, with repair off", switched_off.operator_can_apply)
        killer.controller.stop()

        for case in cases:
            case.drift()
        killer.pending = {(case.namespace, case.step) for case in cases}
        while killer.pending:
            killer.run_until_killed()
        killer.start(repair=True)
        for case in *cases, switched_off:
            last = STEPS[case.kind][-1]
            wait_for(f"{last} in {case.namespace}", lambda c=case, s=last: s in c.reasons())
        wait_for("a clean state", lambda: not re.search('"attempt"|^rollout', killer.state(), re.M))
        killer.controller.stop()

        for case in *cases, switched_off:
            steps = STEPS[case.kind]
            assert case.operator_can_apply(), case.namespace
            assert case.generation() == (2 if "gate" in steps else 1), case.namespace
            assert cluster.api.get(case.subject).get("rules") == case.subject.get("rules")
            assert case.reasons().count(steps[-1]) == 1, case.namespace
            # So that a step which is added to a repair is added here too.
            taken = {step for namespace, step in killer.seen if namespace == case.namespace}
            assert taken - {"DriftCleared"} == set(steps), case.namespace

        undone = next(case for case in cases if case.kind == "toleration")
        undo = [binary, "undo", "-n", undone.namespace, "--kubeconfig", killer.tripwire.kubeconfig]
        killer.pending = {(undone.namespace, "write")}
        killer.victim = subprocess.Popen(undo)
        wait_for("its write", lambda: not killer.pending)
        assert "holdfast.dev/undo" in managed_by_holdfast(cluster, undone)
        programs.run(*undo)
        assert "holdfast.dev/undo" not in managed_by_holdfast(cluster, undone)
        assert undone.operator_can_apply()
        assert undone.generation() == 3


def managed_by_holdfast(cluster, case):
    entries = cluster.api.get(case.subject)["metadata"]["managedFields"]
    return json.dumps([entry for entry in entries if entry["manager"] == "holdfast"])
