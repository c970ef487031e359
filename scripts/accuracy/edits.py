"""Which fields of a custom resource to edit, to which values, and in which order."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from harness import Json

POD_FIELDS = (
    "nodeSelector",
    "tolerations",
    "affinity",
    "topologySpreadConstraints",
    "priorityClassName",
    "resources",
    "image",
)
DEEPEST = 7
# Sorts that cover many different fields get more than one edit in each round.
EDITS_A_ROUND = {"own": 4, "switch": 2}
LABELS = {"node-role.kubernetes.io/infra": "", "example.com/pool": "green"}
AFFINITIES = [
    {
        "requiredDuringSchedulingIgnoredDuringExecution": {
            "nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": "Exists"}]}]
        }
    }
    for key in LABELS
]
# The sort, how a field's pointer ends, its type or a member that it has, and the values to set and
# to change to.
SORTS: list[tuple[str, str, str, list[Any]]] = [
    ("nodeSelector", "nodeSelectors?", "map", [{key: value} for key, value in LABELS.items()]),
    (
        "tolerations",
        "tolerations",
        "array",
        [
            [{"key": "dedicated", "operator": "Equal", "value": "infra", "effect": "NoSchedule"}],
            [
                {"key": "example.com/spot", "operator": "Exists"},
                {"key": "logging", "operator": "Exists", "effect": "NoExecute"},
            ],
        ],
    ),
    (
        "affinity",
        "affinity|affinity/advanced",
        ".nodeAffinity",
        [{"nodeAffinity": a} for a in AFFINITIES],
    ),
    ("affinity", "/nodeAffinity", "object", AFFINITIES),
    (
        "topologySpreadConstraints",
        "topologySpreadConstraints",
        "array",
        [
            [
                {
                    "maxSkew": skew,
                    "topologyKey": "kubernetes.io/hostname",
                    "whenUnsatisfiable": "ScheduleAnyway",
                }
            ]
            for skew in (2, 3)
        ],
    ),
    ("priorityClassName", "priorityClassName", "string", ["lab-high", "lab-low"]),
    (
        "resources",
        "resources?(requirements)?",
        ".requests",
        [
            {
                "requests": {"cpu": "150m", "memory": "300Mi"},
                "limits": {"cpu": "2", "memory": "2Gi"},
            },
            {
                "requests": {"cpu": "0.25", "memory": "512Mi"},
                "limits": {"cpu": "3", "memory": "3Gi"},
            },
        ],
    ),
    (
        "image",
        "image",
        "string",
        ["example.com/team/operand:v3.1.0", "example.com/team/operand:v3.2.0"],
    ),
    ("replicas", "replicas|replicas?Count|/size|/members", "integer", [5, 4]),
    (
        "env",
        "envs?|envVars",
        ".valueFrom",
        [
            [{"name": "HTTP_TIMEOUT", "value": "45s"}],
            [{"name": "HTTP_TIMEOUT", "value": "90s"}, {"name": "TZ", "value": "Europe/Berlin"}],
        ],
    ),
    ("args", "args|arguments", "array", [["--v=4"], ["--v=6", "--log-format=json"]]),
    (
        "labels",
        "labels",
        "map",
        [
            {"example.com/team": "payments"},
            {"example.com/team": "search", "example.com/tier": "gold"},
        ],
    ),
    (
        "annotations",
        "annotations",
        "map",
        [
            {"example.com/contact": "dba-oncall"},
            {"example.com/contact": "sre-oncall", "example.com/ticket": "OPS-1042"},
        ],
    ),
    (
        "securityContext",
        "securityContext",
        ".fsGroup",
        [{"runAsUser": 2001, "fsGroup": 2001}, {"runAsUser": 2002, "runAsNonRoot": True}],
    ),
    (
        "securityContext",
        "securityContext",
        ".capabilities",
        [
            {"runAsUser": 3001, "allowPrivilegeEscalation": False},
            {"runAsUser": 3002, "capabilities": {"drop": ["NET_RAW"]}},
        ],
    ),
    (
        "imagePullSecrets",
        "pullSecrets",
        ".name",
        [[{"name": "team-registry"}], [{"name": "mirror-registry"}]],
    ),
    ("imagePullPolicy", "pullPolicy", "string", ["Never", "IfNotPresent"]),
    (
        "volumes",
        "volumes",
        ".emptyDir",
        [[{"name": "scratch", "emptyDir": {"sizeLimit": size}}] for size in ("1Gi", "2Gi")],
    ),
    (
        "probes",
        "probes?",
        ".periodSeconds",
        [
            {"initialDelaySeconds": 21, "periodSeconds": 17},
            {"initialDelaySeconds": 42, "timeoutSeconds": 9},
        ],
    ),
    ("serviceAccountName", "serviceAccount(Name)?", "string", ["lab-runner", "lab-reader"]),
    ("hostNetwork", "hostNetwork", "boolean", [True]),
    ("dnsPolicy", "dnsPolicy", "string", ["Default", "ClusterFirstWithHostNet"]),
    ("updateStrategy", "updateStrategy", "string", ["OnDelete"]),
    (
        "updateStrategy",
        "strategy",
        ".rollingUpdate",
        [{"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": n}} for n in (2, "50%")],
    ),
    ("service", "(service|expose)/?type", "string", ["NodePort", "LoadBalancer"]),
    ("service", "service/?port", "integer", [12080, 12443]),
    (
        "disruptionBudget",
        "disruptionBudget|pdb",
        ".maxUnavailable",
        [{"maxUnavailable": 2}, {"maxUnavailable": "50%"}],
    ),
    ("switch", "/enabled?", "boolean", [True, False]),
    ("own", "logLevel|verbosity", "string", ["debug", "error"]),
    ("own", "retention", "string", ["12h", "36h"]),
    ("own", "/port", "integer", [16379, 16380]),
    ("own", "timeout|gracePeriod|seconds|delaySec", "integer", [47, 95]),
]


def title(obj: Json) -> str:
    """How a recording names an object."""
    return f"{obj['kind']}/{obj['metadata']['name']}"


def _shapes(schema: Json) -> set[str]:
    members = schema.get("items", schema).get("properties", {})
    own = "map" if "additionalProperties" in schema else schema.get("type", "")
    return {own, *(f".{member}" for member in members)}


def _allowed(schema: Json, value: Any, pointer: str) -> Iterator[Json]:
    """The edits that the schema allows below this pointer. `unused` marks an absent section."""
    if schema.get("type") == "array":
        for index, item in enumerate(value or []):
            yield from _allowed(schema.get("items", {}), item, f"{pointer}/{index}")
    for key, member in schema.get("properties", {}).items():
        here, now, shapes = f"{pointer}/{key}", (value or {}).get(key), _shapes(member)
        for sort, ending, shape, samples in SORTS:
            if shape in shapes and re.search(f"({ending})$", here, re.I):
                values = [each for each in member.get("enum", samples) if each not in (now, "")]
                values = values[: 1 if "boolean" in shapes else 2]
                yield {"pointer": here, "field": sort, "values": values, "unused": value is None}
                break
        else:
            is_opaque = re.search("volume|storage$|claim|pvc|affinity", key, re.I)
            if here.count("/") < DEEPEST and not is_opaque:
                yield from _allowed(member, now, here)


def plan(schema: Json, spec: Json, given: list[Json], skip: str) -> list[Json]:
    """The given edits, then the schema's; the sorts take turns. `schema` is that of `spec`."""
    taken = {edit["pointer"] for edit in given}
    found = [
        edit
        for edit in _allowed(schema, spec, "/spec")
        if edit["values"] and edit["pointer"] not in taken and not re.search(skip, edit["pointer"])
    ]
    found.sort(key=lambda edit: (edit["unused"], edit["pointer"].count("/")))
    turns: Counter[str] = Counter()
    edits = []
    for edit in given + found:
        sort = edit["field"]
        samples: list[Any] = next((values for name, _, _, values in SORTS if name == sort), [])
        edits.append({"turn": turns[sort], "values": samples} | edit)
        turns[sort] += 1
        if not edits[-1]["values"]:
            raise RuntimeError(f'the edit of {edit["pointer"]} needs "values"')
    return sorted(edits, key=lambda edit: float(edit["turn"]) / EDITS_A_ROUND.get(edit["field"], 1))
