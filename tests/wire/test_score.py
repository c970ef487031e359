"""scripts/score, on a recording with one step of each sort."""

import json

from harness import ROOT, objects, programs
from harness.api import ref

SCORE = ROOT / "scripts/score"


def step(action, field, spec, pod=None, **marks):
    """`pod` is what the operator then wrote, if it did."""
    owner = ref("example.com/v1", "Agent", "main", "shop") | {"spec": spec}
    owner["metadata"]["uid"] = "u"
    child = objects.owned_by(owner, objects.workload("Deployment", "main", "shop", **pod or {}))
    return marks | {
        "edit": action and {"action": action, "field": field, "pointer": f"/spec/{field}"},
        "owner": owner,
        "objects": [] if pod is None else [child],
        "followed": ["Deployment/main"] if action and pod is not None else [],
        "gone": [],
    }


def test_it_counts_finds_misses_false_alarms_and_bugs(binary, tmp_path):
    a, b = ({"nodeSelector": {"pool": pool}} for pool in "ab")
    steps = [
        step(None, None, {}, {}),
        step("set", "nodeSelector", a, a),
        step("put back", "nodeSelector", {}, {}),
        # Nothing in the owner's field tells what it does.
        step("set", "own", {"own": "large"}, {"terminationGracePeriodSeconds": 9}),
        step("set", "nodeSelector", a, doubt="It failed to follow.", bug=True),
        step("change", "nodeSelector", b, doubt="It had not settled."),
        # With no doubt, a report counts as a false alarm.
        step("change", "nodeSelector", a),
    ]
    (tmp_path / "agent.json").write_text(json.dumps({"source": "a test", "steps": steps}))
    flags = "--verbose", f"--keep={tmp_path}/kept"
    *_, wrong, row, total = programs.run(
        SCORE, binary, tmp_path / "agent.json", *flags
    ).stdout.splitlines()

    figures = ["1/1", "2/2", "0/1", "0/1", "4/5", "4/5", "1/1"]
    assert (row.split(), total.split()) == (["agent", *figures], ["all", *figures])
    assert wrong == "  wrong, quiet learned: agent-6 change /spec/nodeSelector"
    assert len(list((tmp_path / "kept").iterdir())) == 4
    assert (
        programs.run(
            binary, "check", tmp_path / "kept/agent-6-quiet-cold.json", check=False
        ).returncode
        == 1
    )


def test_it_names_a_file_that_is_no_recording(binary, tmp_path):
    (tmp_path / "other.json").write_text("{}")
    done = programs.run(SCORE, binary, tmp_path / "other.json", check=False)
    assert done.returncode == 1 and "other.json is not a recording" in done.stderr
