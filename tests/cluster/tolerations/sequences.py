"""Plays random applies, node changes, config changes, undos and outages, and after each holds every
DaemonSet to three promises. HOLDFAST_SEED and HOLDFAST_STEPS play other sequences."""

import copy
import os
import random
from dataclasses import dataclass, field

import operators
import tools
from harness import objects
from harness.api import ref
from platforms import WINDOWS
from site_of_agents import CATCH_ALL, GPU, NO_EXECUTE, taint, tolerations

TAINTS = [taint(GPU), taint("pci"), taint("logging", "true", "NoExecute")]
LISTS = [
    [],
    [],
    [{"key": "pci", "operator": "Exists"}],
    [{"key": GPU, "operator": "Exists"}],
    [{"key": "pci", "operator": "Exists"}, NO_EXECUTE],
    [{"key": "other", "operator": "Exists"}, CATCH_ALL],
]
SELECTORS = [{}, {"pool": "a"}, {"kubernetes.io/os": "linux"}]


def tolerates(toleration, a_taint):
    return all(toleration.get(part, a_taint[part]) == a_taint[part] for part in ("key", "effect"))


def runs_on(daemonset, labels, taints):
    pod = objects.pod_spec(daemonset)
    affinity = pod.get("affinity", {}).get("nodeAffinity", {})
    required = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {})
    fence = [e for term in required.get("nodeSelectorTerms", []) for e in term["matchExpressions"]]
    return (
        pod.get("nodeSelector", {}).items() <= labels.items()
        and all(labels.get(expression["key"]) not in expression["values"] for expression in fence)
        and all(any(tolerates(each, one) for each in tolerations(daemonset)) for one in taints)
    )


@dataclass
class Agent:
    tool: object
    manifest: dict
    # Whether the stored template is the manifest's, so that applying that again is no change.
    is_applied: bool = True
    # What it had when a write went unseen on an API server with no policy.
    lost: list = field(default_factory=list)


class Sequence:
    def __init__(self, site, has_policy):
        self.site, self.has_policy = site, has_policy
        self.random = random.Random(int(os.environ.get("HOLDFAST_SEED", "19")))
        self.nodes = {"worker": ({"kubernetes.io/os": "linux"}, [])}
        self.setting = None
        self.history = []
        owner = operators.create_owner(site.cluster, "Probe", "main", site.namespace, size=1)
        self.agents = []
        for tool in [*tools.FOR_PEOPLE, tools.argo_cd, *tools.FOR_OPERATORS]:
            manifest = site.manifest(tool.__name__.replace("_", "-"))
            is_owned = tool in tools.FOR_OPERATORS
            self.agents.append(
                Agent(tool, objects.owned_by(owner, manifest) if is_owned else manifest)
            )
            tool(site, self.agents[-1].manifest)

    def play(self):
        steps = [self.apply_again] * 4 + [self.edit] * 4 + [self.change_node] * 2
        steps += [self.restart, self.configure, self.undo, self.outage]
        for _ in range(int(os.environ.get("HOLDFAST_STEPS", "110"))):
            self.random.choice(steps)(self.random.choice(self.agents))
        for agent in self.agents:
            wanted = self.reach(self.site.api.get(agent.manifest))
            name = agent.manifest["metadata"]["name"]
            self.site.wait_for_desired(name, len(wanted))

    def reach(self, daemonset):
        return {name for name, node in self.nodes.items() if runs_on(daemonset, *node)}

    def is_windows(self, name):
        return self.nodes[name][0]["kubernetes.io/os"] == "windows"

    def check(self, agent, what, write, manifest=None, may_leave=False):
        """Makes a write, and checks the DaemonSet's nodes and list. Returns whether it rolled."""
        before, manifest_before = self.site.api.get(agent.manifest), agent.manifest
        agent.manifest = manifest or agent.manifest
        self.history.append(f"{agent.tool.__name__}: {what} ({self.setting}, {self.nodes})")
        write()
        after = self.site.api.get(agent.manifest)
        story = "\n".join([*self.history[-40:], str(before), str(after)])
        had, has, own = self.reach(before), self.reach(after), self.reach(agent.manifest)

        asked = {
            name
            for name, (_, taints) in self.nodes.items()
            if self.setting == "gpu" and taint(GPU) in taints and not self.is_windows(name)
        }
        returning = {name for lost in agent.lost for name in self.reach(lost)}
        # Nodes with the same taints cannot be told apart.
        alike = {
            name
            for name in self.nodes
            for held in had - self.reach(manifest_before)
            if self.nodes[name][1] == self.nodes[held][1] and not self.is_windows(name)
        }
        is_moved = objects.pod_spec(manifest_before).get("nodeSelector") != objects.pod_spec(
            agent.manifest
        ).get("nodeSelector")
        assert has <= had | own | asked | returning | (alike if is_moved else set()), story
        assert {name for name in own if not self.is_windows(name)} <= has, story
        if not may_leave and self.setting != "gpu":
            assert {name for name in had if not self.is_windows(name)} <= has, story
        assert all(each in tolerations(after) for each in tolerations(agent.manifest)), story
        return after["metadata"]["generation"] != before["metadata"]["generation"], story

    def apply_again(self, agent):
        if not agent.is_applied:
            self.check(agent, "apply", lambda: agent.tool(self.site, agent.manifest))
            agent.is_applied = True
        rolled, story = self.check(agent, "same", lambda: agent.tool(self.site, agent.manifest))
        assert not rolled, story

    def edit(self, agent):
        manifest = copy.deepcopy(agent.manifest)
        pod = objects.pod_spec(manifest)
        what = self.random.choice(["image", "args", "tolerations", "tolerations", "nodeSelector"])
        if what in ("image", "args"):
            value = f"example.com/agent:{len(self.history)}"
            pod["containers"][0][what] = value if what == "image" else [value]
        else:
            pod[what] = self.random.choice(LISTS if what == "tolerations" else SELECTORS)
            if not pod[what]:
                del pod[what]
        # Helm 3 sends nothing where the stored object has all that the manifest says.
        manifest["metadata"]["labels"] = {"edit": str(len(self.history))}
        self.check(
            agent,
            f"edit {what} to {pod}",
            lambda: agent.tool(self.site, manifest),
            manifest,
            may_leave=what not in ("image", "args"),
        )
        agent.is_applied = True

    def restart(self, agent):
        self.check(agent, "restart", lambda: self.site.restart(agent.manifest["metadata"]["name"]))
        agent.is_applied = agent.tool not in (tools.replace, tools.operator_update)

    def undo(self, agent):
        target = f"daemonset/{agent.manifest['metadata']['name']}"

        def annotate(change):
            return lambda: self.site.kubectl("annotate", target, change)

        self.check(agent, "undo", annotate("holdfast.dev/undo=toleration"), may_leave=True)
        assert tolerations(self.site.api.get(agent.manifest)) == tolerations(agent.manifest)
        self.apply_again(agent)
        rolled, story = self.check(agent, "redo", annotate("holdfast.dev/undo-"))
        assert not rolled, story
        agent.lost.clear()

    def outage(self, _):
        some = self.random.sample(self.agents, 3)
        self.history.append("outage")
        with self.site.outage():
            for agent in some:
                if self.has_policy:
                    self.apply_again(agent)
                    continue
                agent.lost.append(self.site.api.get(agent.manifest))
                write = lambda agent=agent: agent.tool(self.site, agent.manifest)  # noqa: E731
                self.check(agent, "unseen", write, may_leave=True)
                agent.is_applied = True
        for agent in some:
            self.apply_again(agent)

    def change_node(self, _):
        name = self.random.choice(["a", "b", "c", "windows"])
        is_windows = name == "windows"
        labels = {"kubernetes.io/os": "linux", "pool": name} | (WINDOWS if is_windows else {})
        taints = self.random.sample(TAINTS, self.random.choice([1] if is_windows else [0, 1, 1, 2]))
        if name not in self.nodes:
            self.site.add_nodes({name: (labels, taints)})
        elif self.random.random() < 0.6:
            self.site.set_taints(name, *taints)
        else:
            self.site.api.delete(ref("v1", "Node", name))
            self.site.catch_up()
            del self.nodes[name]
            return
        self.nodes[name] = (labels, taints)

    def configure(self, _):
        self.setting = self.random.choice([None, None, None, "warn", "ignore", "gpu"])
        self.site.configure(self.setting)
