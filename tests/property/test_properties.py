"""What must hold for every write. `holdfast check` gives the webhook's answers."""

import base64
import json
from dataclasses import replace

import jsonpatch
import pytest
import yaml

from harness import commands, objects, programs, samples

COUNT = 300


@pytest.fixture
def sampler():
    return samples.Sampler()


@pytest.fixture
def writes(sampler):
    return [sampler.daemonset_write(number) for number in range(COUNT)]


@pytest.fixture
def role_writes(sampler):
    return [sampler.role_write(COUNT + number) for number in range(COUNT)]


@pytest.fixture
def check_args(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(samples.CONFIG))
    return ("check", "--config", tmp_path / "config.json", "-")


@pytest.fixture
def answers(binary, check_args):
    """answers(writes) gives the responses of /mutate and /validate to each."""

    def ask(writes, owners=None):
        known = [write.owner for write in writes] if owners is None else owners
        text = json.dumps([*known, *(write.review for write in writes)])
        reviews = commands.report(binary, *check_args, stdin=text).document["reviews"]
        assert len(reviews) == len(writes)
        return [(each["mutate"]["response"], each["validate"]["response"]) for each in reviews]

    return ask


def mutated(writes, answers):
    """The writes that got a patch, with an independent implementation having applied it."""
    patched = [
        (write, json.loads(base64.b64decode(mutation["patch"])))
        for write, (mutation, _) in zip(writes, answers(writes), strict=True)
        if "patch" in mutation
    ]
    assert len(patched) > COUNT // 10
    return [(w, replace(w, new=jsonpatch.apply_patch(w.new, patch))) for w, patch in patched]


def test_a_patch_applies_and_adds_only_the_catch_all_its_note_and_the_mark(writes, answers):
    def without_ours(workload):
        template = workload["spec"]["template"]
        others = [t for t in template["spec"].get("tolerations", []) if t != samples.CATCH_ALL]
        pod = template["spec"] | {"tolerations": others}
        metadata = template["metadata"] | {"annotations": None}
        annotations = dict(workload["metadata"].get("annotations") or {})
        annotations.pop("holdfast.dev/added-tolerations", None)
        return workload | {
            "metadata": workload["metadata"] | {"annotations": annotations},
            "status": None,
            "spec": workload["spec"] | {"template": [pod, metadata]},
        }

    for before, after in mutated(writes, answers):
        assert after.new != before.new
        assert without_ours(after.new) == without_ours(before.new)
        assert objects.pod_spec(after.new).get("tolerations", []).count(samples.CATCH_ALL) <= 1


def test_mutating_twice_equals_mutating_once(writes, answers):
    once = [after for _, after in mutated(writes, answers)]
    for write, (mutation, _) in zip(once, answers(once), strict=True):
        assert "patch" not in mutation, write


def test_a_write_that_changes_nothing_is_neither_patched_nor_denied(writes, answers):
    repeats = [replace(write, old=write.new) for write in writes]
    for write, (mutation, validation) in zip(repeats, answers(repeats), strict=True):
        assert "patch" not in mutation and validation["allowed"], write


def test_a_fix_clears_its_finding(binary, check_args, writes):
    text = json.dumps([part for write in writes for part in (write.owner, write.new)])
    rules = {rule for (rule,) in commands.report(binary, *check_args, stdin=text).brief("rule")}
    assert rules == {"toleration", "placement", "rollout"}
    fixed = programs.run(binary, *check_args, "--fix", stdin=text, check=False).stdout
    assert len(list(yaml.load_all(fixed, yaml.CSafeLoader))) == 2 * COUNT
    left = commands.report(binary, *check_args, stdin=fixed).brief("basis", "path", "message")
    # The samples also select operating systems that do not exist.
    left = [(basis, path) for basis, path, message in left if "it is parked" not in message]
    assert {basis for basis, _ in left} == {"inferred"}
    assert not any("nodeSelector" in path for _, path in left)
    assert programs.run(binary, *check_args, "--fix", stdin=fixed, check=False).stdout == fixed


def test_order_changes_no_verdict(sampler, writes, role_writes, answers):
    def verdicts(some):
        # On an update, reordered tolerations are a new template, which a patch may join.
        return [
            (validation["allowed"], write.old is None and "patch" in mutation)
            for write, (mutation, validation) in zip(some, answers(some), strict=True)
        ]

    plain = writes + role_writes
    mixed = [samples.Sample(*map(sampler.shuffled, vars(write).values())) for write in plain]
    wanted = verdicts(plain)
    assert set(wanted) >= {(True, True), (True, False), (False, False)}
    assert verdicts(mixed) == wanted


@pytest.mark.parametrize(
    "change", [None, {"uid": "other"}, {"deletionTimestamp": "2026-01-01T00:00:00Z"}], ids=str
)
def test_an_unknown_owner_never_denies(writes, role_writes, answers, change):
    # A person's edit of a managed role is denied without any lookup.
    asking = writes + [write for write in role_writes if write.new is None]
    owners = [w.owner | {"metadata": w.owner["metadata"] | change} for w in asking if change]
    assert sum(not validation["allowed"] for _, validation in answers(asking)) > COUNT // 5
    for write, (_, validation) in zip(asking, answers(asking, owners), strict=True):
        assert validation["allowed"], write
