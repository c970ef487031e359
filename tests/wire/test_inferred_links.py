"""What `check` infers and `learn` learns of operators that have no profile."""

import copy
import json

import pytest
import yaml

from harness import commands, programs
from harness.api import ref

KINDS = {"D": "Deployment", "S": "StatefulSet", "N": "DaemonSet"}
A, B = {"nodeSelector": {"pool": "a"}}, {"nodeSelector": {"pool": "b"}}
SPOT = {"key": "spot", "operator": "Exists"}
BIG = {"resources": {"limits": {"cpu": "0.5", "memory": "1024Mi"}}}
SMALL = {"resources": {"limits": {"cpu": "100m"}}}
STORED_BIG = {"resources": {"limits": {"cpu": "500m", "memory": "1Gi"}, "requests": {"cpu": "1m"}}}
SPREAD = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}


def required(*values, more=()):
    term = {"matchExpressions": [{"key": "pool", "operator": "In", "values": list(values)}, *more]}
    nodes = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    return {"nodeAffinity": nodes}


def child_of(parent, obj):
    reference = {key: parent[key] for key in ("apiVersion", "kind")}
    obj["metadata"]["ownerReferences"] = [reference | {"name": parent["metadata"]["name"]}]
    return obj


def owner_with(spec, kind="CacheCluster", name="main"):
    return ref("example.com/v1", kind, name, "app") | {"spec": spec}


def workload(owner, title, pod):
    """The title is a letter of KINDS and a name. `containers` is a map by name."""
    named = pod.get("containers", {"main": {}})
    containers = [{"name": name, "image": f"x.io/{name}:1"} | more for name, more in named.items()]
    template = {"spec": pod | {"containers": containers}}
    made = ref("apps/v1", KINDS[title[0]], title[2:], "app") | {"spec": {"template": template}}
    return child_of(owner, made)


def family(spec, workloads):
    owner = owner_with(spec)
    return [owner, *(workload(owner, title, pod) for title, pod in workloads.items())]


def findings(binary, objects, *flags):
    report = commands.report(binary, "check", *flags, "-", stdin=json.dumps(objects))
    assert report.status in (0, 1), report.stderr
    others = "toleration", "settings", "children"
    return [finding for finding in report.findings if finding["rule"] not in others]


def main_has(container):
    return {"containers": {"main": container}}


# The owner's spec, its workloads, and those that are reported.
CASES = {
    "a component": ({"web": B}, {"D main-web": A, "D main-db": A}, ["main-web"]),
    "a section that names no workload may win": (A | {"processor": B}, {"D main-flp": B}, []),
    "a prefix": ({"webNodeSelector": {"pool": "b"}}, {"D web": A, "D db": A}, ["web"]),
    "other spelling": ({"fluentBit": B}, {"D main-fluentbit": A, "D db": A}, ["main-fluentbit"]),
    "an abbreviation": (
        {"controllerPlugin": B},
        {"D main-ctrlplugin": A, "N main-nodeplugin": A},
        ["main-ctrlplugin"],
    ),
    "the end of a word": ({"server": B}, {"D main-apiserver": A}, []),
    "snake_case": (
        {"web_node_selector": {"pool": "b"}, "db_priority_class": "high"},
        {"D main-web": A, "D main-db": A, "D main-api": A},
        ["main-web", "main-db"],
    ),
    "a section for all": ({"placement": {"all": B}}, {"D main-web": A}, ["main-web"]),
    "a section for all, and a nearer one": (
        {"placement": {"all": B, "web": A}},
        {"D main-web": A, "D main-db": B},
        [],
    ),
    "a container's name": (
        {"sentinel": B},
        {"D rfs-main": {"containers": {"sentinel": {}}}, "S rfr-main": {}},
        ["rfs-main"],
    ),
    "a named item": (
        {"workloads": [{"name": "controller"} | B]},
        {"D controller": A, "D net-controller": B},
        ["controller"],
    ),
    "the best of two names": ({"server": B}, {"D server": B, "D repo-server": A}, []),
    "a rival section": ({"dcgm": B, "dcgmExporter": {"port": 1}}, {"D dcgm-exporter": A}, []),
    "another section's workload": ({"db": B, "ha": {"size": 3}}, {"D main-db-ha-proxy": A}, []),
    "a longer name": ({"db": B}, {"D main-db-server": A}, ["main-db-server"]),
    "under another part": ({"gateway": {"server": B}, "server": {"port": 1}}, {"D server": A}, []),
    "the nearest wins": (A | {"web": B}, {"D main-web": B, "D main-db": A}, []),
    "the nearest wins on a DaemonSet": (A | {"agent": B}, {"N main-agent": B}, []),
    "an empty one wins too": (A | {"web": {"nodeSelector": {}}}, {"D main-web": {}}, []),
    "a general one reached some": (A, {"D main-web": A, "D main-db": {}}, []),
    "a general one reached none": (B, {"D main-web": A, "D main-db": A}, ["main-web", "main-db"]),
    "the main workload": (B, {"S main": A, "D main-metrics": A}, ["main"]),
    "another's value proves nothing": (B | {"web": B}, {"D web": B, "S main": A}, ["main"]),
    "one shard": (B, {"S main-0": B, "S main-1": A}, ["main-1"]),
    "infra": ({"infra": B}, {"D web": A, "N agent": A}, ["web"]),
    "workloads that are pods": ({"workload": B}, {"D web": A, "D api": A}, []),
    "a kind of workload": ({"daemonSets": B}, {"D web": A, "N agent": A}, ["agent"]),
    "switched off": ({"web": B | {"enabled": False}}, {"D main-web": A}, []),
    "paused": (B | {"paused": True}, {"N main": A}, []),
    "a job": ({"backup": {"web": B}}, {"D main-web": A}, []),
    "a part that runs on a schedule": (
        {"snapshot": {"schedule": "0 3 * * *"} | BIG},
        {"S main": {}, "D main-snapshot-controller": {}},
        [],
    ),
    "a job that is named after its target": (
        {"backups": [{"name": "db"} | BIG]},
        {"S main-db": {}},
        [],
    ),
    "one of several nameless items": (
        {"server": [{"replicas": 2} | B, {"replicas": 1}]},
        {"S main-server-0": B, "S main-server-1": {}},
        [],
    ),
    "a rival item": (
        {"components": [{"name": "dcgm"} | B, {"name": "dcgm-exporter", "replicas": 2}]},
        {"D dcgm-exporter": A},
        [],
    ),
    "a rival for the main container": (
        {"dcgm": B, "dcgmExporter": {"port": 1}},
        {"D main-metrics": {"containers": {"dcgm-exporter": {}}}},
        [],
    ),
    "a rival for a sidecar": (
        {"log": BIG, "logRotate": {"size": "1G"}},
        {"S main": {"containers": {"main": {}, "log-rotate": {}}}},
        [],
    ),
    "a container under another part": (
        {"sso": {"server": BIG}},
        {"D main-api": {"containers": {"server": {}}}},
        [],
    ),
    "a sidecar that is named after the kind": (
        {"cache": BIG},
        {"S main": {"containers": {"server": BIG, "cache-exporter": {}}}},
        [],
    ),
    "a helper that is named after the kind": (
        {"cache": B, "router": {"port": 1}},
        {"D main-cache-router": A},
        [],
    ),
    "the only workload is a helper": (B | {"pooler": {"size": 2}}, {"D main-pooler": {}}, []),
    "general resources and helpers with sections": (
        BIG | {"pooler": {"size": 2}, "ui": {"port": 1}},
        {"D main-pooler": {}, "D main-ui": {}},
        [],
    ),
    "the part for nodes": (
        {"node": B},
        {"D main-controller": A, "N main-agent": A},
        ["main-agent"],
    ),
    "numbered, but no shards": (
        B,
        {"D main-1": B | {"containers": {"web": {}}}, "D main-2": {"containers": {"db": {}}}},
        [],
    ),
    "a sidecar with a longer name": (
        {"exporter": BIG},
        {"S main": {"containers": {"main": {}, "exporter": BIG, "log-exporter": {}}}},
        [],
    ),
    "pods with no workload": ({"cache": B, "router": {"port": 1}}, {"D main-router": A}, []),
    "added keys": (A, {"N main": {"nodeSelector": {"pool": "a", "ready": "yes"}}}, []),
    "a selector as an affinity": (A, {"D main": {"affinity": required("a")}}, []),
    "a label selector": ({"nodeSelector": {"matchLabels": {"a": "b"}}}, {"D main": {}}, []),
    "defaults and order": (
        {"tolerations": [{"key": "a", "value": "b"}, SPOT]},
        {"D main": {"tolerations": [SPOT, {"key": "a", "operator": "Equal", "value": "b"}]}},
        [],
    ),
    "a narrower toleration": (
        {"tolerations": [SPOT]},
        {"D main": {"tolerations": [SPOT | {"effect": "NoSchedule"}]}},
        ["main"],
    ),
    "a bare node affinity": (required("b"), {"D main": {"affinity": required("a")}}, ["main"]),
    "an added expression": (
        {"affinity": required("a") | {"antiAffinityEnabled": True}},
        {"D main": {"affinity": required("a", more=[{"key": "os", "operator": "Exists"}])}},
        [],
    ),
    "an old value": (
        {"affinity": required("a")},
        {"D main": {"affinity": required("a", "b")}},
        ["main"],
    ),
    "a selector in an affinity": ({"affinity": B}, {"D main": A}, ["main"]),
    "a spread's own labels": (
        {"topologySpreadConstraints": [SPREAD]},
        {"D main": {"topologySpreadConstraints": [SPREAD | {"labelSelector": {"a": "b"}}]}},
        [],
    ),
    "a priority class": ({"podPriorityClassName": "high"}, {"D main": {}}, ["main"]),
    "quantities": (BIG, {"D main": main_has(STORED_BIG)}, []),
    "missing resources": (BIG, {"D main": {}}, ["main"]),
    "resources in the singular": ({"resource": BIG["resources"]}, {"D main": {}}, ["main"]),
    "a claim's resources": ({"resources": {"requests": {"storage": "1Gi"}}}, {"S main": {}}, []),
    "a sidecar": (
        {"exporter": BIG},
        {"S main": {"containers": {"main": BIG, "exporter": {}}}},
        ["main"],
    ),
    "a sidecar that is absent": ({"exporter": BIG}, {"S main": {}}, []),
    "a named container wins": (
        BIG | {"containers": [{"name": "main", "resources": {"limits": {"cpu": 2}}}]},
        {"S main": {"containers": {"main": {"resources": {"limits": {"cpu": "2"}}}, "side": {}}}},
        [],
    ),
    "resources by workload": (
        {"resources": {"web": BIG["resources"], "backup": BIG["resources"]}},
        {"D main-web": {}, "D main-db": {}},
        ["main-web"],
    ),
    "resources by container": (
        {"web": {"resources": {"side": BIG["resources"]}}},
        {
            "D main-web": {"containers": {"main": BIG, "side": {}}},
            "D main-db": {"containers": {"main": {}, "side": {}}},
        },
        ["main-web"],
    ),
    "resources of a container that is absent": (
        {"web": {"resources": {"side": BIG["resources"]}}},
        {"D main-web": {}},
        [],
    ),
    "a word of the section is a sidecar's name": (
        {"webProxy": {"resources": {"proxy": BIG["resources"]}}},
        {"D main-web-proxy": {"containers": {"web-proxy": {}, "proxy": STORED_BIG}}},
        [],
    ),
    "a refinement of an entry": (
        {"resources": {"osd": BIG["resources"], "osd-ssd": SMALL["resources"]}},
        {"D main-osd-0": main_has(SMALL), "D main-osd-1": main_has(BIG), "D main-osd-2": {}},
        ["main-osd-2"],
    ),
    "an override of an entry elsewhere": (
        {"resources": {"osd": BIG["resources"]}, "storage": {"sets": [{"name": "fast"} | SMALL]}},
        {"D main-osd-0": main_has(SMALL)},
        [],
    ),
    "an override for a node": (
        {"resources": {"osd": BIG["resources"]}, "storage": {"nodes": [{"name": "n1"} | SMALL]}},
        {"D main-osd-0": main_has(SMALL), "D main-collector-n1": {}},
        [],
    ),
    "nodes that are pools": ({"nodes": [{"name": "hot"} | B]}, {"S main-hot": A}, ["main-hot"]),
    "the image of a sidecar that is absent": (
        {"images": {"query": "x.io/query:2"}},
        {"D main-query-frontend": {}},
        [],
    ),
    "the same program under a longer name": (
        {"images": {"query": "x.io/main:2"}},
        {"D main-query-frontend": {}},
        ["main-query-frontend"],
    ),
    "a helper that is pinned to a node": (
        {"placement": {"all": required("b"), "web": required("a")}},
        {
            "D main-web": {"affinity": required("a")},
            "D main-collector": {"nodeSelector": {"kubernetes.io/hostname": "n1"}},
        },
        [],
    ),
    "classes by component": (
        {"priorityClassNames": {"web": "high"}},
        {"D main-web": {}, "D main-db": {}},
        ["main-web"],
    ),
    "tolerations by component": (
        {"tolerations": {"web": [SPOT]}},
        {"D main-web": {}, "D main-db": {}},
        ["main-web"],
    ),
    "images by component": (
        {"images": {"web": "x.io/main:2"}},
        {"D main-web": {}, "D main-db": {}},
        ["main-web"],
    ),
    "settings among images": (
        {"images": {"registry": "m.io:5000/mirror", "runtime": "x.io/other:2"}},
        {"D main": {}, "D main-registry": {}},
        [],
    ),
    "resources of the pods that it starts": (
        {"config": {"podResourceRequirements": BIG["resources"]}},
        {"D main": {}, "D main-api": {"containers": {"api": {}}}},
        [],
    ),
    "resources in the config of one workload": ({"config": BIG}, {"S main": {}}, ["main"]),
    "an image": ({"image": "x.io/main:2"}, {"D main": {}}, ["main"]),
    "an image's tag": ({"image": {"tag": "2"}}, {"D main": {}}, ["main"]),
    "a mirror and a variant": (
        {"image": "x.io/a:2"},
        {"D main": main_has({"image": "m.io/x/a:2-ubi"})},
        [],
    ),
    "a repository": ({"image": "x.io/main", "version": "1"}, {"D main": {}}, []),
    "a part of an image": ({"image": "other"}, {"D main": {}}, []),
    "an image that fits none": (
        {"image": "x.io/other:2"},
        {"D web": {"containers": {"web": {}}}, "D db": {"containers": {"db": {}}}},
        [],
    ),
    "an image for all": (
        {"image": "x.io/other:2"},
        {"S leader": {}, "S spare": {}},
        ["leader", "spare"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_inferred(binary, name):
    spec, workloads, reported = CASES[name]
    found = findings(binary, family(spec, workloads))
    assert [(f["name"], f["result"], f["basis"]) for f in found] == [
        (name, "violation", "inferred") for name in reported
    ]
    assert all("/spec/" in f["message"] and "is inferred" in f["message"] for f in found)


def test_a_chain_of_owners_with_an_old_revision(binary):
    top = owner_with(B)
    old, new = (child_of(top, owner_with({}, "Revision", f"main-{n}")) for n in (1, 2))
    stale = [top, old, workload(old, "D main-1", A)]
    [finding] = findings(binary, stale)
    assert "CacheCluster app/main wants" in finding["message"]
    assert findings(binary, [*stale, new, workload(new, "D main-2", B)]) == []


@pytest.mark.parametrize("annotated", [0, 1], ids=["owner", "workload"])
def test_a_link_can_be_dismissed(binary, annotated):
    objects = family(B, {"N main": A})
    objects[annotated]["metadata"]["annotations"] = {"holdfast.dev/ignore-links": "/a, /spec/node*"}
    assert findings(binary, objects) == []


@pytest.mark.parametrize(("component", "count"), [("index-gateway", 0), ("gateway", 1)])
def test_a_field_is_not_for_a_component_with_a_longer_name(binary, component, count):
    objects = family({"gateway": B}, {"S main-index-gateway": A})
    objects[1]["metadata"]["labels"] = {"app.kubernetes.io/component": component}
    assert len(findings(binary, objects)) == count


@pytest.mark.parametrize("place", ["labels", "annotations"])
@pytest.mark.parametrize(
    ("key", "value", "count"),
    [
        ("a.io/pauseReconciliation", "true", 0),
        ("a.io/pause-reconciliation", "false", 1),
        ("a.io/managed", "false", 0),
        ("a.io/managed", "true", 1),
        ("a.io/disable-metrics", "true", 1),
    ],
)
def test_a_pause_in_the_owners_metadata(binary, place, key, value, count):
    objects = family(B, {"S main": A})
    objects[0]["metadata"][place] = {key: value}
    assert len(findings(binary, objects)) == count


def nested(depth, inner):
    return inner if depth == 0 else {"spec": nested(depth - 1, inner)}


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({f"part{n}": {"nodeSelector": {"pool": "x" * 200}} for n in range(5000)}, "more than 256"),
        (nested(100, B), "more than 32 deep"),
        ({"tolerations": [{"key": f"k{n}"} for n in range(70000)]}, "more than 2000 values"),
    ],
    ids=["1 MiB of fields", "100 deep", "1 MiB in one field"],
)
def test_an_owner_beyond_the_limits_is_unknown(binary, spec, said):
    [finding] = findings(binary, family(spec, {"D main": A}))
    assert finding["result"] == "unknown" and said in finding["message"]


def test_a_circle_of_owners_ends_and_is_named(binary):
    first, second = owner_with(B), owner_with({}, "Other")
    found = findings(
        binary, [child_of(second, first), child_of(first, second), workload(first, "D main", A)]
    )
    assert [f["result"] for f in found] == ["violation", "unknown"]
    assert "lead in a circle" in found[1]["message"]


def test_a_family_beyond_the_limit_is_unknown_only_where_it_would_matter(binary):
    found = findings(binary, family(B, {f"S main-{n}": B if n else A for n in range(250)}))
    assert [(f["name"], f["result"]) for f in found] == [("main-0", "unknown")]


def of_pod_fields(printed):
    """Without the links to pointers, which test_settings.py is about."""
    config = printed.get("config", printed)
    for profile in config["operators"]:
        profile["links"] = [link for link in profile["links"] if link["to"][0] != "/"]
    config["operators"] = [profile for profile in config["operators"] if profile["links"]]
    return printed


@pytest.fixture
def learn(binary, tmp_path):
    def run(objects, *flags):
        printed = programs.run(binary, "learn", *flags, "-", stdin=json.dumps(objects)).stdout
        (tmp_path / "learned.yaml").write_text(printed)
        return of_pod_fields(yaml.safe_load(printed)), ("--config", tmp_path / "learned.yaml")

    return run


def test_learn_prints_what_it_saw_and_no_name_tells(binary, learn):
    def with_another(pod):
        other = owner_with({"frontTier": pod}, name="other")
        first = family({"frontTier": A}, {"D main-web": A, "D main-db": {}})
        return [*first, other, workload(other, "D other-web", pod)]

    [alike] = learn(with_another(A))[0]["operators"]
    assert [link["tentative"] for link in alike["links"]] == [True]
    config, flags = learn(with_another(B))
    [profile] = config["operators"]
    assert profile["owner"] == {"group": "example.com", "kind": "CacheCluster"}
    assert profile["links"] == [
        {
            "from": "/spec/frontTier/nodeSelector",
            "to": "nodeSelector",
            "kinds": ["Deployment"],
            "names": ["{owner}-web"],
            "seen": {"app/main": {"pool": "a"}, "app/other": {"pool": "b"}},
        }
    ]

    def bases(spec, pod, name="main"):
        owner = owner_with(spec, name=name)
        found = findings(binary, [owner, workload(owner, f"D {name}-web", pod)], *flags)
        return [finding["basis"] for finding in found]

    assert bases({"frontTier": B}, A) == bases({"frontTier": B}, A, "second") == ["profile"]
    assert bases({}, A) == ["learned"]
    assert bases({}, B) == bases({}, A, "second") == bases({"web": A}, A) == []


def test_one_sight_of_such_a_link_is_tentative_and_holds_for_its_owner_alone(binary, learn):
    config, flags = learn(family({"frontTier": A}, {"D main-web": A, "D main-db": {}}))
    [link] = config["operators"][0]["links"]
    assert (link["tentative"], link["seen"]) == (True, {"app/main": {"pool": "a"}})

    def judged(spec, pod, name="main"):
        owner = owner_with(spec, name=name)
        found = findings(binary, [owner, workload(owner, f"D {name}-web", pod)], *flags)
        return [(finding["basis"], "fix" in finding) for finding in found]

    assert judged({"frontTier": B}, A) == judged({}, A) == [("learned", False)]
    assert judged({"frontTier": B}, B) == judged({"frontTier": B}, A, "second") == []


def test_one_quantity_that_stays_may_be_the_operators_default(binary, learn):
    _, flags = learn(family({"web": BIG}, {"D main-web": main_has(BIG)}))
    default = {"resources": {"limits": {"cpu": "500m", "memory": "256Mi"}}}
    for resources, count in (BIG, 1), (default, 0):
        assert (
            len(findings(binary, family({}, {"D main-web": main_has(resources)}), *flags)) == count
        )


A_ON_SSD = {"nodeSelector": {"pool": "a", "disk": "ssd"}}


@pytest.mark.parametrize(
    ("name", "wanted", "pod", "is_certain"),
    [
        ("main", A_ON_SSD, A_ON_SSD, False),
        ("main", A, A_ON_SSD, False),
        ("main", B, B, True),
        ("second", A_ON_SSD, A_ON_SSD, False),
        ("second", B, B, True),
    ],
    ids=["as it was", "not followed", "followed", "another alike", "another that differs"],
)
def test_what_makes_a_tentative_link_certain(learn, name, wanted, pod, is_certain):
    _, flags = learn(family({"frontTier": A_ON_SSD}, {"D main-web": A_ON_SSD}))
    owner = owner_with({"frontTier": wanted}, name=name)
    config, _ = learn([owner, workload(owner, f"D {name}-web", pod)], *flags)
    links = [link for profile in config["operators"] for link in profile["links"]]
    assert any("tentative" not in link for link in links) == is_certain


def test_a_tentative_link_hides_nothing_from_the_certain_one_that_follows_it(binary, learn):
    _, flags = learn(family({"frontTier": A}, {"D main-web": A}))
    _, flags = learn(family({"frontTier": B}, {"D main-web": B}), *flags, "--values")
    [finding] = findings(binary, family({}, {"D main-web": B}), *flags)
    assert 'no longer has {"pool":"b"}' in finding["message"]


def test_what_moves_to_a_more_general_field_is_not_left_over(binary, learn):
    gpu = {"key": "gpu", "operator": "Exists"}
    both = {"tolerations": [gpu, SPOT]}
    _, flags = learn(family({"web": both}, {"D main-web": both}))
    for general, count in ({}, 1), ({"tolerations": [SPOT]}, 0):
        later = family(general | {"web": {"tolerations": [gpu]}}, {"D main-web": both})
        assert len(findings(binary, later, *flags)) == count


def test_a_field_that_was_seen_to_be_for_another_workload_is_not_inferred(binary, learn):
    _, flags = learn(family(A, {"D main-web": A, "D main-db": {}}))
    edited = family(B, {"D main-web": A, "D main-db": {}})
    assert [finding["name"] for finding in findings(binary, edited)] == ["main-web", "main-db"]
    assert [finding["name"] for finding in findings(binary, edited, *flags)] == ["main-web"]


def test_a_learned_entry_yields_to_a_later_refinement(binary, learn):
    entries = {"osd": BIG["resources"]}
    config, flags = learn(family({"resources": entries}, {"D main-osd": main_has(BIG)}))
    assert config["operators"]
    refined = {"resources": entries | {"osd-ssd": SMALL["resources"]}}
    assert findings(binary, family(refined, {"D main-osd": main_has(SMALL)}), *flags) == []


@pytest.mark.parametrize(
    ("spec", "pod"),
    [
        (
            {"nodeSelector": {"kubernetes.io/os": "linux"}},
            {"nodeSelector": {"kubernetes.io/os": "linux"}},
        ),
        ({"frontTier": A, "backTier": A}, A),
        ({"db": A}, A),
        (B, A),
    ],
    ids=["a commonplace value", "two that explain it", "another's field", "no agreement"],
)
def test_learn_prints_no_accident(learn, spec, pod):
    config, _ = learn(family(spec, {"D main-web": pod, "D main-db": {}}))
    assert config["operators"] == []


def test_learn_links_a_field_to_the_nearest_owner_alone(learn):
    top = owner_with(A)
    revision = child_of(top, owner_with(A, "Revision", "main-1"))
    config, _ = learn([top, revision, workload(revision, "D main-1", A)])
    assert [profile["owner"]["kind"] for profile in config["operators"]] == ["Revision"]


@pytest.mark.parametrize(
    ("image", "count"), [("x.io/main", 0), ({"tag": "1"}, 0), ("x.io/main:1", 1)]
)
def test_only_a_whole_image_is_left_over(binary, learn, image, count):
    config, flags = learn(family({"image": image}, {"D main": {}}))
    assert config["operators"]
    assert len(findings(binary, family({}, {"D main": {}}), *flags)) == count


def test_learn_leaves_out_what_the_config_has_and_keeps_that_in_values(learn):
    objects = family(A, {"S main": A})
    first, flags = learn(objects)
    more = copy.deepcopy(objects)
    more[0]["spec"] = A | {"priorityClassName": "high"}
    more[1]["spec"]["template"]["spec"]["priorityClassName"] = "high"
    values, _ = learn(more, *flags, "--values")
    old, new = values["config"]["operators"]
    assert old == first["operators"][0] and new["name"] == f"{old['name']}-2"
    assert [link["to"] for link in new["links"]] == ["priorityClassName"]


def test_coverage_of_files(binary):
    objects = family({"web": A, "backup": B}, {"D main-web": A, "D main-db": {}})
    objects.append(workload(owner_with({}, "Absent"), "S other", {}))
    cache, absent = commands.report(binary, "coverage", "-", stdin=json.dumps(objects)).document[
        "owners"
    ]
    assert [[(k["from"], k["basis"]) for k in w["links"]] for w in cache["workloads"]] == [
        [("/spec/web/nodeSelector", "inferred")],
        [],
    ]
    assert cache["unlinked"] == ["/spec/backup/nodeSelector"]
    assert "not in the input" in absent["workloads"][0]["unknown"]


@pytest.mark.parametrize(
    ("link", "said"),
    [
        ("{from: /a}", "needs `from` and `to`"),
        ("{from: a, to: image}", "not a JSON pointer"),
        ("{from: /a, to: image}", "needs `containers`"),
        ("{from: /a, to: affinity, tentative: true}", "a tentative link needs `seen`"),
        (
            "{from: /a, to: nodeSelector, tentative: true, exact: true, seen: {a: {b: c}}}",
            "cannot be `exact`",
        ),
        ("{from: /a, to: affinity, kinds: [Statefulset]}", 'the nearest is "StatefulSet"'),
        ("{from: /a, to: nodeSelector, seen: {a: [1]}}", "is not a map of strings"),
    ],
)
def test_a_wrong_link_is_refused_with_its_line(binary, tmp_path, link, said):
    config = tmp_path / "config.yaml"
    config.write_text(f"operators:\n- name: a\n  owner: {{kind: A}}\n  links:\n  - {link}\n")
    done = programs.run(binary, "profiles", "--config", config, check=False)
    assert done.returncode == 2 and "line 5" in done.stderr and said in done.stderr
