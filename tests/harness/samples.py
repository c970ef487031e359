"""Random but valid workloads, owners and roles, for the property tests.

Values come from small pools, so that they often match. Every sample has names of its own, so that
one run of Holdfast can judge hundreds."""

import copy
import os
import random
from dataclasses import dataclass
from typing import Any

from harness import Json, cases, objects
from harness.api import ref
from harness.objects import CATCH_ALL

KEYS = ["pool", "example.com/zone", "kubernetes.io/os", "example.com/ready", "a.b/c"]
TOLERATIONS: list[Json] = [
    CATCH_ALL,
    {"operator": "Exists", "effect": "NoSchedule"},
    {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 30},
    {"key": "gpu", "operator": "Exists"},
    {"key": "pool", "value": "a"},
    {"key": "pool", "operator": "Equal", "value": "b", "effect": "NoSchedule"},
]
MARK = "holdfast.dev/rollout-digest"
USERS = ["alice", "system:serviceaccount:scan:operator"]
# Exact has a profile, Jealous one that forbids the catch-all, and Plain has none.
KINDS = ["Exact", "Jealous", "Plain"]
GROUP = "samples.example.com"
PROFILE: Json = {
    "nodeSelector": "/spec/nodeSelector",
    "tolerations": "/spec/tolerations",
    "extraNodeSelectorKeys": ["example.com/ready"],
    "fields": {"images": {"agent": "/spec/image"}},
}
CONFIG: Json = {
    "rules": {"rollout": {"mode": "enforce"}},
    "operators": [
        PROFILE | {"name": "exact", "owner": {"group": GROUP, "kind": "Exact"}},
        PROFILE | {"name": "b", "owner": {"group": GROUP, "kind": "Jealous"}, "catchAll": "never"},
    ],
}


@dataclass
class Sample:
    owner: Json
    new: Json | None
    old: Json | None
    user: str

    @property
    def review(self) -> Json:
        given = {"object": self.new, "old": self.old, "user": self.user}
        return cases.review({key: value for key, value in given.items() if value})


class Sampler:
    """HOLDFAST_SEED picks another sequence."""

    def __init__(self, namespace: str = "scan") -> None:
        self.random = random.Random(os.environ.get("HOLDFAST_SEED", "1"))
        self.namespace = namespace

    def some(self, pool: list[Any], least: int = 0) -> list[Any]:
        count = self.random.randint(least, min(3, len(pool)))
        return copy.deepcopy(self.random.sample(pool, count))

    def spec(self, base: Json | None = None) -> Json:
        """Each field is new, or half of the time as in `base`."""
        fresh = {
            "nodeSelector": {key: self.random.choice(["a", "b", ""]) for key in self.some(KEYS)},
            "tolerations": self.some(TOLERATIONS),
            "image": f"example.com/agent:{self.random.randint(1, 2)}",
        }
        return {
            key: copy.deepcopy(base[key]) if base and self.random.random() < 0.5 else value
            for key, value in fresh.items()
        }

    def owner(self, number: int) -> Json:
        owner = ref(f"{GROUP}/v1", self.random.choice(KINDS), f"owner-{number}", self.namespace)
        owner["metadata"]["uid"] = f"uid-{number}"
        return owner | {"spec": self.spec()}

    def daemonset(self, owner: Json, spec: Json) -> Json:
        # An empty field is sometimes left out, and sometimes written.
        pod = {key: value for key, value in spec.items() if value or self.random.random() < 0.5}
        pod["containers"] = [{"name": "agent", "image": pod.pop("image")}]
        workload = objects.daemonset(f"of-{owner['metadata']['name']}", self.namespace, **pod)
        if self.random.random() < 0.3:
            workload["spec"]["template"]["metadata"]["annotations"] = {MARK: "1"}
        return objects.owned_by(owner, workload)

    def daemonset_write(self, number: int) -> Sample:
        owner = self.owner(number)
        before = self.spec(owner["spec"])
        old = self.daemonset(owner, before) if self.random.random() < 0.6 else None
        new = self.daemonset(owner, self.spec(before))
        return Sample(owner, new, old, self.random.choice(USERS))

    def role_write(self, number: int) -> Sample:
        owner = self.owner(number)
        kind, field = self.random.choice([("Role", "rules"), ("RoleBinding", "subjects")])
        pool: list[Json] = [
            {"verbs": self.some(["get", "list", "watch"], 1), "resources": [name, "pods"]}
            if kind == "Role"
            else {"kind": "User", "name": name}
            for name in "abcd"
        ]
        role = objects.owned_by(owner, ref(objects.RBAC, kind, f"role-{number}", self.namespace))
        old = role | {field: self.some(pool, 1)}
        new = self.random.choice([None, copy.deepcopy(old), role | {field: self.some(pool)}])
        return Sample(owner, new, old, self.random.choice(USERS))

    def shuffled(self, value: Any) -> Any:
        """With every map and every list in another order."""
        if isinstance(value, dict):
            return {k: self.shuffled(value[k]) for k in self.random.sample(list(value), len(value))}
        if isinstance(value, list):
            return [self.shuffled(item) for item in self.random.sample(value, len(value))]
        return value
