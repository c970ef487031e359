"""The rule `progress`, and `why`, on files."""

import json
import time

import pytest

from families import LONG_AGO, blamed, check, child, owner, with_metadata, workload
from harness import commands, objects, programs

HALFWAY = {"observedGeneration": 1, "replicas": 2, "updatedReplicas": 1, "availableReplicas": 2}
TZ = [{"name": "TZ", "value": "Europe/Oslo"}]


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def pod(name, parent, created=LONG_AGO, waiting=None):
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": str(not waiting)}]}
    if waiting:
        status["containerStatuses"] = [{"state": {"waiting": {"reason": waiting}}}]
    return with_metadata(child("Pod", name, parent, status=status), creationTimestamp=created)


def rollout(newest=LONG_AGO, waiting=None, status=HALFWAY, kind="StatefulSet", **more):
    rolling = workload(kind=kind, replicas=2, status=status, **more)
    return [owner({}), rolling, pod("main-0", rolling), pod("main-1", rolling, newest, waiting)]


ON_DELETE = {"updateStrategy": {"type": "OnDelete"}}
PARTITION = {"updateStrategy": {"rollingUpdate": {"partition": 1}}}
ROLLOUTS = {
    "stalled": (rollout, "medium"),
    "on a crashing pod": (lambda: rollout(waiting="CrashLoopBackOff"), "high"),
    "left paused": (lambda: rollout(kind="Deployment", spec={"paused": True}), "medium"),
    "held, and not driven": (lambda: rollout(spec=ON_DELETE), "low"),
    "slow": (lambda: rollout(now()), None),
    "driven on delete": (lambda: rollout(now(), spec=ON_DELETE), None),
    "driven by a partition": (lambda: rollout(now(), spec=PARTITION), None),
    "finished": (lambda: rollout(status=HALFWAY | {"updatedReplicas": 2}), None),
    "nobody's": (lambda: rollout(parent=False), None),
}


@pytest.mark.parametrize("name", ROLLOUTS)
def test_a_rollout_that_has_stopped_is_a_finding(binary, name):
    make_family, severity = ROLLOUTS[name]
    found = [(finding["rule"], finding["severity"]) for finding in check(binary, make_family())]
    assert found == ([("progress", severity)] if severity else [])


def edited(name="main", at=LONG_AGO, observed=1, spec=None):
    written = [
        {"time": at, "fieldsV1": {"f:spec": {}}},
        {"time": now(), "fieldsV1": {"f:status": {}}},
    ]
    made = owner(spec or {"a": 1}, name=name, status={"observedGeneration": observed})
    return with_metadata(made, generation=2, managedFields=written)


def test_an_owner_that_lags_is_a_finding_with_or_without_a_workload(binary):
    assert (
        blamed(binary, [edited()])
        == blamed(binary, [edited(), workload()])
        == ["progress Store/main"]
    )
    for healthy in (
        edited(observed=2),
        edited(observed=None),
        edited(spec={"paused": True}),
    ):
        assert blamed(binary, [healthy, workload()]) == []
    assert blamed(binary, [edited(at=now()), workload()]) == []


def operator(replicas):
    status = {"observedGeneration": 1, "availableReplicas": replicas, "updatedReplicas": replicas}
    return workload("store-operator", "Deployment", replicas, parent=False, status=status)


def test_a_dead_operator_is_told_once_as_the_cause(binary):
    first, second = edited(spec={"env": TZ}), edited("other")
    family = [first, workload(), second, workload("other", parent=second)]
    settings, progress = check(binary, [*family, operator(0)])
    assert (progress["rule"], progress["name"]) == ("progress", "store-operator")
    assert "its operator, Deployment app/store-operator, is scaled to 0" in settings["message"]
    assert "progress Deployment/store-operator" not in blamed(binary, [*family, operator(1)])


def why(binary, family, *words):
    return commands.report(binary, "why", *words, "-", stdin=json.dumps(family))


@pytest.mark.parametrize(
    "name", ["store/main", "stores.example.com/main", "sts/main", "StatefulSets/main"]
)
def test_why_starts_with_the_cause(binary, name):
    family = [owner({"env": TZ, "flavour": "x"}), workload(), operator(1)]
    told = why(binary, family, name)
    assert told.status == 1 and told.document["answer"].startswith(
        "StatefulSet app/main: variable TZ"
    )
    assert [step["role"] for step in told.document["tree"]["steps"]] == ["operator", "child"]
    told = why(binary, [*family[:2], operator(0)], name).document
    assert told["answer"].startswith(
        "Its operator, Deployment app/store-operator: it is scaled to 0"
    )
    assert told["mend"] == "kubectl scale --replicas=1 deployment/store-operator -n app"


def test_why_says_of_a_healthy_object_what_it_could_not_check(binary):
    family = json.dumps([owner({"flavour": "x"}), workload()])
    said = programs.run(binary, "why", "store/main", "-", stdin=family).stdout
    assert said.startswith("Store app/main is in order, as far as it could be checked.")
    assert "Not checked: 1 of the 1 fields" in said and "Not checked: the operator of Store" in said


SETTLED = {"observedGeneration": 1, "updatedReplicas": 1, "availableReplicas": 1}


@pytest.mark.parametrize("name", ["store/main", "sts/main"])
def test_why_says_that_a_workload_may_be_waiting_for_another(binary, name):
    def told(others_status):
        other = workload("main-cache", status=others_status, container={"env": TZ})
        main = workload(status=SETTLED, container={"env": TZ})
        return why(binary, [owner({"env": TZ}), main, other], name).document["notChecked"]

    assert any("may be waiting" in line for line in told(SETTLED | {"availableReplicas": 0}))
    assert not any("may be waiting" in line for line in told(SETTLED))


REFUSAL = {"conditions": [{"type": "Ready", "status": "False", "reason": "InvalidSpec"}]}
EVICTED = child("Pod", "p", False, status={"phase": "Failed", "reason": "Evicted"})
DEAD = objects.node("n", {}) | {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}
CONTROL_PLANE = objects.node(
    "n", {}, [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}]
)
ANSWERS = {
    "no pods": (
        "sts/main",
        [workload(status={"observedGeneration": 1})],
        "1 of its pods are missing",
    ),
    "a refused spec": (
        "store/main",
        [owner({}, status=REFUSAL), workload(status=SETTLED)],
        "InvalidSpec",
    ),
    "paused, and nobody's": (
        "deploy/main",
        rollout(kind="Deployment", spec={"paused": True}, parent=False),
        "it is paused",
    ),
    "evicted": ("pod/p", [EVICTED], "is Evicted"),
    "done": (
        "pod/p",
        [with_metadata(EVICTED, creationTimestamp=LONG_AGO) | {"status": {"phase": "Succeeded"}}],
        "is in order",
    ),
    "a dead node": ("node/n", [DEAD], "it is not ready"),
    "a control plane": ("node/n", [CONTROL_PLANE, workload(kind="DaemonSet")], "is in order"),
    "a mistyped selector": (
        "daemonsets.v1.apps/main",
        [objects.node("n", {}), workload(kind="DaemonSet", nodeSelector={"pool": "typo"})],
        "it runs on no node",
    ),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_the_first_sentence_of_why(binary, name):
    asked, family, said = ANSWERS[name]
    told = why(binary, family, asked)
    assert said in told.document["answer"].split(". ")[0]
    assert told.status == (said != "is in order")


def test_a_partition_that_the_owner_asks_for_is_no_stall(binary):
    _, *rest = rollout(spec=PARTITION)
    assert blamed(binary, [owner({"a": 1}), *rest]) == ["progress StatefulSet/main"]
    assert blamed(binary, [owner(PARTITION), *rest]) == []


def test_a_pod_of_the_old_template_that_is_made_again_is_no_progress(binary):
    *family, newest = rollout(now(), status=HALFWAY | {"updateRevision": "2"})
    for revision, count in ("1", 1), ("2", 0):
        labelled = objects.labelled({"controller-revision-hash": revision}, newest)
        assert len(check(binary, [*family, labelled])) == count


def test_why_names_the_taint_in_a_dump(binary):
    node = objects.node("gpu-1", {}, [{"key": "gpu", "effect": "NoSchedule"}])
    listed = {"tolerations": [{"key": "spot", "operator": "Exists"}]}
    family = [owner(listed), workload("main", "DaemonSet", **listed), node]
    for words in ("ds/main", "--node", "gpu-1"), ("node/gpu-1",):
        told = why(binary, family, *words).document
        assert "no pod on node gpu-1, because it does not tolerate the taint gpu" in told["answer"]
        assert told["mend"].startswith("kubectl patch store.example.com/main -n app")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["main"], "is not KIND/NAME"),
        (["shop/main"], "is no kind"),
        (["store/absent"], "the files have no store/absent"),
        (["store/main"], "several namespaces"),
        (["store/main", "-n", "app", "--node", "n9"], 'no node "n9"'),
    ],
)
def test_why_refuses_what_it_cannot_find(binary, words, said):
    family = json.dumps([owner({}), owner({}, namespace="other")])
    done = programs.run(binary, "why", *words, "-", stdin=family, check=False)
    assert done.returncode == 2 and said in done.stderr
