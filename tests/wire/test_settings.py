"""The rules `settings` and `children`, and children that no ownerReference ties to an owner."""

import json

import pytest

from families import (
    LONG_AGO,
    blamed,
    check,
    child,
    config_map,
    learned,
    owner,
    pod_spec,
    with_metadata,
    workload,
)
from harness import commands, objects, programs

STS = ["settings StatefulSet/main"]
TZ = [{"name": "TZ", "value": "Europe/Oslo"}]
TEAM = {"example.com/team": "payments"}
ROLLING = {"observedGeneration": 1, "updatedReplicas": 0, "availableReplicas": 1}


def service(name="main", **spec):
    return child("Service", name, spec={"type": "ClusterIP"} | spec)


def claims(size):
    request = {"resources": {"requests": {"storage": size}}}
    return {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": request}]}


def in_container(**fields):
    return workload(container=fields)


def same_in_pod(key, value):
    return {key: value}, workload(), workload(**{key: value})


def same_in_container(key, value, spelt=None):
    return {spelt or key: value}, workload(), in_container(**{key: value})


# The owner's spec, a child that has not followed it, and one that has.
SETTINGS = {
    "env": same_in_container("env", TZ, "extraEnv"),
    "env as a map": ({"env": {"TZ": "Europe/Oslo"}}, workload(), in_container(env=TZ)),
    "args": ({"args": ["--fast"]}, workload(), in_container(command=["sh", "-c", "run --fast"])),
    "pull policy": same_in_container("imagePullPolicy", "Never"),
    "a probe": same_in_container("livenessProbe", {"periodSeconds": 17}),
    "a mount": same_in_container("volumeMounts", [{"name": "x", "mountPath": "/x"}]),
    "a container's context": same_in_container("securityContext", {"runAsUser": 7}),
    "a pod's context": same_in_pod("securityContext", {"fsGroup": 7}),
    "pull secrets": (
        {"image": {"pullSecrets": ["a"]}},
        workload(),
        workload(imagePullSecrets=[{"name": "a"}]),
    ),
    "volumes": same_in_pod("volumes", [{"name": "x", "emptyDir": {"medium": "Memory"}}]),
    "account": same_in_pod("serviceAccountName", "runner"),
    "host network": same_in_pod("hostNetwork", True),
    "DNS policy": same_in_pod("dnsPolicy", "Default"),
    "labels": ({"podLabels": TEAM}, workload(), workload(marks={"labels": TEAM})),
    "annotations": ({"annotations": TEAM}, workload(), workload(marks={"annotations": TEAM})),
    "strategy": (
        {"updateStrategy": "OnDelete"},
        workload(),
        workload(spec={"updateStrategy": {"type": "OnDelete"}}),
    ),
    "replicas": ({"instances": 3}, workload(), workload(replicas=3)),
    "a volume's size": (
        {"storage": {"size": "2Gi"}},
        workload(spec=claims("1Gi")),
        workload(spec=claims("2048Mi")),
    ),
    "a Service's type": ({"service": {"type": "NodePort"}}, service(), service(type="NodePort")),
    "a Service's labels": (
        {"serviceLabels": TEAM},
        service(),
        child("Service", "main", labels=TEAM),
    ),
    "a budget": (
        {"pdb": {"minAvailable": "50%"}},
        child("PodDisruptionBudget", "main", spec={"minAvailable": 1}),
        child("PodDisruptionBudget", "main", spec={"minAvailable": "50%"}),
    ),
    "a flag": (
        {"logLevel": "Debug"},
        in_container(args=["--log-level", "info"]),
        in_container(args=["--log-level=debug"]),
    ),
    "a variable": (
        {"syncPeriod": "10m"},
        in_container(env=[{"name": "STORE_SYNC_PERIOD", "value": "5m"}]),
        in_container(env=[{"name": "STORE_SYNC_PERIOD", "value": "600s"}]),
    ),
    "a config file": (
        {"maxClients": 50},
        config_map("a 1\nmax_clients = 20\n"),
        config_map("a 1\nmax_clients = 50\n"),
    ),
    "a size that counts no pods": (
        {"cacheSize": 512},
        config_map("cache_size = 64\n"),
        config_map("cache_size = 512\n"),
    ),
    "XML": (
        {"maxClients": 50},
        config_map("<a>\n<max_clients>2</max_clients>\n"),
        config_map("<a>\n<max_clients>50</max_clients>\n"),
    ),
    "a new option": (
        {"settings": {"max_clients": "5", "work_mem": "8MB"}},
        config_map("max_clients=5\n"),
        config_map("max_clients=5\nwork_mem=8MB\n"),
    ),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_is_found_by_shape_or_name(binary, name):
    spec, stale, followed = SETTINGS[name]
    [finding] = check(binary, [owner(spec), stale])
    assert (finding["rule"], finding["kind"], finding["name"]) == (
        "settings",
        stale["kind"],
        "main",
    )
    assert finding["basis"] == "inferred" and "fix" not in finding
    assert check(binary, [owner(spec), followed]) == []


AUTOSCALER = child(
    "HorizontalPodAutoscaler",
    "h",
    False,
    spec={"scaleTargetRef": {"kind": "StatefulSet", "name": "main"}},
)
GROWN = child(
    "PersistentVolumeClaim",
    "data-main-0",
    False,
    spec={"resources": {"requests": {"storage": "2Gi"}}},
)
HEALTHY = {
    "an autoscaler": ({"replicas": 3}, [workload(replicas=7), AUTOSCALER]),
    "scaling of its own": ({"replicas": 3, "autoscaling": {"max": 9}}, [workload(replicas=7)]),
    "a budget from the other end": (
        {"pdb": {"maxUnavailable": 1}},
        [child("PodDisruptionBudget", "main", spec={"minAvailable": 2})],
    ),
    "the same for two replicas": (
        {"replicas": 2, "pdb": {"maxUnavailable": 1}},
        [child("PodDisruptionBudget", "main", spec={"minAvailable": 1})],
    ),
    "variables in a file": (
        {"env": TZ},
        [in_container(env=[{"name": "STORE_ENV_FILE", "value": "/e"}])],
    ),
    "hibernation": ({"replicas": 3}, [workload(replicas=0)]),
    "zones": ({"replicas": 4}, [workload("main-a", replicas=2), workload("main-b", replicas=2)]),
    "one step at a time": ({"replicas": 3}, [workload(replicas=2, status=ROLLING)]),
    "a factor of replication": ({"config": {"replicas": 3}}, [workload()]),
    "a claim that was grown": ({"storage": {"size": "2Gi"}}, [workload(spec=claims("1Gi")), GROWN]),
    "what a webhook adds": (
        {"env": TZ},
        [workload(container={"env": [{"name": "A"}, *TZ]}, sidecars=[{"name": "mesh"}])],
    ),
    "an absent component": ({"ui": {"env": TZ, "replicas": 2}}, [workload()]),
    "one that is off": ({"store": {"enabled": False, "env": TZ}}, [workload()]),
    "a job": (
        {"backup": {"env": TZ, "logLevel": "debug"}},
        [in_container(args=["--log-level=info"])],
    ),
    "a pause": ({"paused": True, "env": TZ}, [workload()]),
    "a nearer value": (
        {"serviceAccountName": "a", "web": {"serviceAccountName": "b"}},
        [workload("main-web", serviceAccountName="b")],
    ),
    "a variable that wins": (
        {"logLevel": "info", "env": {"LOG_LEVEL": "debug"}},
        [in_container(env=[{"name": "LOG_LEVEL", "value": "debug"}])],
    ),
    "another's labels": (
        {"serviceMonitor": {"labels": TEAM}, "externalLabels": TEAM},
        [workload(), service()],
    ),
    "words of its own": (
        {"logLevel": "Normal", "mode": "ha"},
        [in_container(args=["--log-level=2", "--mode=raft"])],
    ),
    "another unit": ({"idleTimeout": 30}, [in_container(args=["--idle-timeout=30000"])]),
    "by way of a ConfigMap": (
        {"env": TZ},
        [workload(), child("ConfigMap", "env", data={"TZ": "Europe/Oslo"})],
    ),
    "Kubernetes' default": (
        {"updateStrategy": "RollingUpdate"},
        [workload(spec={"updateStrategy": {"type": "OnDelete"}})],
    ),
    "another's turn": (
        {"web": {"env": TZ}},
        [workload("main-web"), workload("main-db", status=ROLLING)],
    ),
    "a claim that cannot shrink": ({"storage": {"size": "1Gi"}}, [workload(spec=claims("2Gi"))]),
    "a class with no claims": ({"storage": {"storageClassName": "fast"}}, [workload()]),
    "a nearer map": (
        {"securityContext": {"fsGroup": 7}, "web": {"securityContext": {"runAsUser": 8}}},
        [workload("main-web", securityContext={"runAsUser": 8})],
    ),
    "items of the operator's own type": (
        {"volumes": [{"name": "data", "tier": "ssd"}]},
        [workload()],
    ),
    "a section with a longer name": (
        {"server": {"env": TZ}, "repoServer": {"port": 1}},
        [workload("main-repo-server")],
    ),
    "a setting that went to another child": (
        {"web": {"hostNetwork": True}},
        [workload("main-web"), workload("main-proxy", hostNetwork=True)],
    ),
    "another file with the same key": (
        {"agentConfig": "name: agent\nworkers: 4\n"},
        [config_map("name: store\nworkers: 8\n")],
    ),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_what_may_rightly_differ_is_quiet(binary, name):
    spec, children = HEALTHY[name]
    assert check(binary, [owner(spec), *children]) == []


def test_a_default_of_the_crd_is_nobodys_wish(binary):
    crd = objects.crd("example.com", "Store", "stores")
    fields = {"properties": {"dnsPolicy": {"default": "Default"}}}
    crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": {"properties": {"spec": fields}}}
    assert blamed(binary, [owner({"dnsPolicy": "Default"}), workload(), crd]) == []
    assert blamed(binary, [owner({"dnsPolicy": "ClusterFirstWithHostNet"}), workload(), crd]) == STS


def test_either_side_can_dismiss_it(binary):
    wanting, stale = owner({"env": TZ}), workload()
    for mark in {"holdfast.dev/ignore": "settings"}, {"holdfast.dev/ignore-links": "/spec/env"}:
        assert blamed(binary, [with_metadata(wanting, annotations=mark), stale]) == []
        assert blamed(binary, [wanting, with_metadata(stale, annotations=mark)]) == []


def bare_pod(name, pool, parent=None, ready="True"):
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": ready}]}
    return child("Pod", name, parent, spec=pod_spec(nodeSelector={"pool": pool}), status=status)


def test_bare_pods_may_lag_while_they_are_replaced(binary):
    wanting, stale = owner({"nodeSelector": {"pool": "b"}}), bare_pod("main-1", "a")
    assert blamed(binary, [wanting, stale]) == ["placement Pod/main-1"]
    assert blamed(binary, [wanting, stale, bare_pod("main-2", "b")]) == []
    assert blamed(binary, [wanting, stale, bare_pod("main-2", "a", ready="False")]) == []


def test_a_bare_pod_that_is_ending_or_follows_a_nearer_field_is_not_blamed(binary):
    general, nearer = {"nodeSelector": {"pool": "b"}}, {"hot": {"nodeSelector": {"pool": "a"}}}
    pod = bare_pod("main-hot-1", "a")
    assert blamed(binary, [owner(general), pod]) == ["placement Pod/main-hot-1"]
    assert blamed(binary, [owner(general | nearer), pod]) == []
    assert blamed(binary, [owner(general), with_metadata(pod, deletionTimestamp=LONG_AGO)]) == []


def test_the_children_of_a_job_are_not_compared(binary):
    for kind, wanted in ("Store", STS), ("StoreBackup", []):
        parent = owner({"env": TZ}, kind)
        assert blamed(binary, [parent, workload(parent=parent)]) == wanted


def test_pods_of_a_kind_in_between_are_children_too(binary):
    between = child("PodSet", "main-brokers", spec={"size": 0})
    family = [owner({"env": TZ}), between, bare_pod("main-0", "a", between)]
    assert blamed(binary, family) == ["settings Pod/main-0"]
    said = programs.run(binary, "check", "-", stdin=json.dumps(family), check=False).stdout
    assert "Checked 1 object" in said


def flag(value):
    return in_container(args=[f"--namespace={value}"])


INGRESS = child("Ingress", "main", spec={"rules": []})
MARKED = workload(marks={"annotations": TEAM})
PROBE = {"periodSeconds": 17, "httpGet": {"path": "/healthz"}}
PEERS = ["a.example.com", "b.example.com"]
DEBUG = [{"name": "DEBUG", "value": "1"}]
# The healthy state, a later one, and what is blamed in that.
HISTORIES = {
    "a value of its own": (
        ({"watched": "orders"}, flag("orders")),
        ({"watched": "search"}, flag("orders")),
        STS,
    ),
    "followed": (
        ({"watched": "orders"}, flag("orders")),
        ({"watched": "search"}, flag("search")),
        [],
    ),
    "removed": (({"podAnnotations": TEAM}, MARKED), ({}, MARKED), STS),
    "moved": (({"podAnnotations": TEAM}, MARKED), ({"store": {"annotations": TEAM}}, MARKED), []),
    "taken out by hand": (
        ({"watched": "orders"}, flag("orders")),
        ({"watched": "orders"}, workload()),
        STS,
    ),
    "a default that stays": (
        ({"livenessProbe": PROBE}, in_container(livenessProbe=PROBE)),
        ({}, in_container(livenessProbe=PROBE | {"periodSeconds": 10})),
        [],
    ),
    "rewritten": (
        ({"logLevel": 1}, in_container(args=["--log-level=warn"])),
        ({"logLevel": 4}, in_container(args=["--log-level=warn"])),
        STS,
    ),
    "missing": (({"a": 1}, workload(), service()), ({"a": 1}, service()), ["children Store/main"]),
    "gone with an edit": (({"a": 1}, workload(), service()), ({"a": 2}, service()), []),
    "gone with its node": (
        ({"a": 1}, workload(), workload("main-n", nodeName="n")),
        ({"a": 1}, workload()),
        [],
    ),
    "a like name": (
        ({"db": {"poolSize": "9Mi"}}, in_container(args=["--db-pool=9Mi"])),
        ({"db": {"poolSize": "4Mi"}}, in_container(args=["--db-pool=9Mi"])),
        STS,
    ),
    "a port that is the default": (
        ({"httpsPort": 8443}, in_container(args=["--https-port=8443"])),
        ({}, in_container(args=["--https-port=8443"])),
        [],
    ),
    "a pool that is gone": (
        (
            {"pools": [{"name": "hot", "claim": "store-data", "tier": "hot-ssd"}]},
            workload(spec={"serviceName": "store-data"}),
            workload("main-hot", container={"args": ["hot-ssd"]}),
        ),
        ({"pools": []}, workload(spec={"serviceName": "store-data"})),
        [],
    ),
    "one of a series": (
        ({"a": 1}, workload(), config_map("", "main-7f9c2d"), config_map("")),
        ({"a": 1}, workload(), config_map("")),
        [],
    ),
    "a kind that is not listed": (
        ({"a": 1}, workload(), child("PodSet", "main-a", spec={}), child("PodSet", "main-b")),
        ({"a": 1}, workload(), child("PodSet", "main-b")),
        [],
    ),
    "handed on in another way": (
        ({"watched": "orders"}, flag("orders")),
        ({"watched": "orders"}, in_container(env=[{"name": "WATCHED", "value": "orders"}])),
        [],
    ),
    "one of a list removed": (
        ({"peers": PEERS}, in_container(args=PEERS)),
        ({"peers": PEERS[1:]}, in_container(args=PEERS)),
        STS,
    ),
    "a variable with a common value": (
        ({"env": DEBUG}, in_container(env=DEBUG)),
        ({}, in_container(env=DEBUG)),
        STS,
    ),
    "a like name in a job": (
        ({"backup": {"poolSize": "9Mi"}}, in_container(args=["--db-pool=9Mi"])),
        ({"backup": {"poolSize": "4Mi"}}, in_container(args=["--db-pool=9Mi"])),
        [],
    ),
    "renamed": (({"a": 1}, workload(), service()), ({"a": 1}, workload("main-new"), service()), []),
    "files with only workloads": (({"a": 1}, workload(), service()), ({"a": 1}, workload()), []),
    "left behind": (
        ({"ingress": {"tls": True}}, workload(), INGRESS),
        ({}, workload(), INGRESS),
        ["children Ingress/main"],
    ),
    "taken away": (({"ingress": {"tls": True}}, workload(), INGRESS), ({}, workload()), []),
    "a claim that is kept": (
        ({"pvc": {"enabled": True}}, workload(), child("PersistentVolumeClaim", "main-pvc")),
        ({"pvc": {"enabled": False}}, workload(), child("PersistentVolumeClaim", "main-pvc")),
        [],
    ),
}


@pytest.mark.parametrize("name", HISTORIES)
def test_what_only_history_shows(binary, tmp_path, name):
    (spec, *children), (later, *later_children), wanted = HISTORIES[name]
    flags = learned(binary, [owner(spec), *children], tmp_path)
    assert blamed(binary, [owner(spec), *children], *flags) == []
    assert blamed(binary, [owner(later), *later_children]) == []
    assert blamed(binary, [owner(later), *later_children], *flags) == wanted


def test_what_both_shape_and_history_show_is_said_once(binary, tmp_path):
    following = in_container(env=TZ)
    flags = learned(binary, [owner({"env": TZ}), following], tmp_path)
    edited = owner({"env": [{"name": "TZ", "value": "Asia/Tokyo"}]})
    assert blamed(binary, [edited, following], *flags) == STS


def test_what_is_switched_off_should_be_gone(binary):
    off = owner({"exporter": {"enabled": False}})
    sidecar = workload(sidecars=[{"name": "store-exporter"}])
    assert blamed(binary, [off, sidecar]) == ["children StatefulSet/main"]
    assert blamed(binary, [off, workload("main-exporter")]) == [
        "children StatefulSet/main-exporter"
    ]
    assert (
        blamed(binary, [off, workload("main-exporter", replicas=0), workload("main-log-exporter")])
        == []
    )


def test_what_another_switch_asks_for_is_not_left_behind(binary):
    switches = {"exporter": {"enabled": False}, "store": {"exporter": {"enabled": True}}}
    assert blamed(binary, [owner(switches), workload("main-exporter")]) == []


def test_a_general_setting_is_blamed_on_the_likeliest_child(binary):
    assert blamed(binary, [owner({"env": TZ}), workload(), workload("main-log-shipper")]) == STS


def test_a_missing_config_map_weighs_more_if_it_is_mounted(binary, tmp_path):
    mounting = workload(volumes=[{"name": "conf", "configMap": {"name": "main-conf"}}])
    for kept, severity in (mounting, "medium"), (workload(), "low"):
        family = [owner({"a": 1}), kept, config_map("")]
        flags = learned(binary, [*family, config_map("", "main-conf")], tmp_path)
        assert [finding["severity"] for finding in check(binary, family, *flags)] == [severity]


def profile(tmp_path, link):
    operator = {
        "name": "store",
        "owner": {"group": "example.com", "kind": "Store"},
        "links": [link],
    }
    config = {"apiVersion": "holdfast.dev/v1", "kind": "Config", "operators": [operator]}
    (tmp_path / "config.json").write_text(json.dumps(config))
    return "--config", tmp_path / "config.json"


def test_a_profile_can_name_a_place(binary, tmp_path):
    link = {"from": "/spec/watched", "to": "/spec/template/spec/containers/name=store/args"}
    flags = profile(tmp_path, link | {"kinds": ["StatefulSet"]})
    [finding] = check(binary, [owner({"watched": "search"}), flag("orders")], *flags)
    assert (finding["rule"], finding["basis"]) == ("settings", "profile")
    assert check(binary, [owner({"watched": "search"}), flag("search")], *flags) == []
    refused = programs.run(binary, "check", *profile(tmp_path, link), "-", stdin="[]", check=False)
    assert refused.returncode == 2 and "needs `kinds`" in refused.stderr


def test_no_password_is_in_any_output(binary, tmp_path):
    def state(word, held):
        spec = {
            "env": [{"name": "DSN", "value": f"db://u:{word}@h"}],
            "args": [f"-p{word}", f"--key={word}"],
            "podAnnotations": {"a/b": word},
            "licence": word,
            "conf": f"[db]\nsecret = {word}\n{word}=\n",
        }
        container = {
            "env": [{"name": "DSN", "value": f"db://u:{held}@h"}],
            "args": [f"-p{held}", f"--key={held}"],
        }
        return [
            owner(spec),
            workload(container=container, marks={"annotations": {"a/b": held}}),
            config_map(f"[db]\nsecret = {held}\n{held}=\n"),
        ]

    flags = learned(binary, state("hunter2-old", "hunter2-old"), tmp_path)
    outputs = [flags[1].read_text()]
    for drifted in (
        state("hunter2-new", "hunter2-old"),
        [owner({"a": 1}), *state("", "hunter2-old")[1:]],
    ):
        assert len(check(binary, drifted, *flags)) >= 3
        runs = [("check", "--show-low", "-o", form) for form in ("text", "json", "sarif", "html")]
        for words in [*runs, ("coverage", "-o", "json"), ("learn",), ("why", "store/main")]:
            done = programs.run(binary, *words, *flags, "-", stdin=json.dumps(drifted), check=False)
            assert done.returncode in (0, 1), done.stderr
            outputs += [done.stdout, done.stderr]
    assert [text for text in outputs if "hunter2" in text] == []


@pytest.mark.parametrize("name", ["PGPASSWORD", "DB_SECRET", "PASSWORD_ADMIN", "API_KEY"])
def test_nothing_is_kept_or_shown_of_what_is_named_like_a_password(binary, tmp_path, name):
    def env(value):
        return [{"name": name, "value": value}]

    flags = learned(binary, [owner({"env": env("4711")}), in_container(env=env("4711"))], tmp_path)
    assert name not in flags[1].read_text()
    [finding] = check(binary, [owner({"env": env("4712")}), in_container(env=env("4711"))])
    assert name in finding["message"] and "471" not in finding["message"]


@pytest.mark.parametrize("name", ["tokens", "apiKeys", "static_tokens"])
def test_nothing_is_kept_of_a_map_that_may_be_keyed_by_secrets(binary, tmp_path, name):
    state = [owner({name: {"Zq9x-hunter2": "admin-user"}}), config_map("Zq9x-hunter2,admin-user\n")]
    assert "hunter2" not in learned(binary, state, tmp_path)[1].read_text()
    state[0] = owner({"users": {"Zq9x-hunter2": "admin-user"}})
    assert "hunter2" in learned(binary, state, tmp_path)[1].read_text()


def test_a_credential_in_place_of_a_name_is_not_shown(binary):
    [finding] = check(binary, [owner({"pullSecret": "eyJhdXRocyI6e30="}), workload()])
    assert "eyJ" not in finding["message"]


def unowned(name, **labels):
    return workload(name, "Deployment", parent=False, labels=labels)


def written_by(manager, obj, **entry):
    return with_metadata(obj, managedFields=[{"manager": manager} | entry])


WANTING = owner({"env": TZ})
SINGLETON = owner({"env": TZ}, "StoreConfig", "cluster", None)
MANAGED = {"app.kubernetes.io/managed-by": "store-operator"}
NAMING = {
    "generations": [{"group": "apps", "resource": "deployments", "namespace": "app", "name": "web"}]
}
REPORTING = written_by("shop-operator", WANTING, subresource="status")
TIES = {
    "its status": ([SINGLETON | {"status": NAMING}, unowned("web")], True),
    "a label of its group": (
        [WANTING, unowned("main-web", **{"db.example.com/store": "main"})],
        True,
    ),
    "its kind's operator": ([SINGLETON, unowned("web", **MANAGED)], True),
    "a field manager": (
        [
            REPORTING,
            written_by("shop-operator", unowned("web"), fieldsV1={"f:spec": {"f:selector": {}}}),
        ],
        True,
    ),
    "one that only scales": (
        [
            REPORTING,
            written_by("shop-operator", unowned("web"), fieldsV1={"f:spec": {"f:replicas": {}}}),
        ],
        False,
    ),
    "a like name": ([WANTING, unowned("main-store", app="store")], False),
    "a client": ([WANTING, unowned("shop", **{"db.example.com/store": "main"})], False),
    "a longer name": ([WANTING, unowned("mainframe", **{"example.com/store": "main"})], False),
    "the operator itself": ([SINGLETON, unowned("store-operator", **MANAGED)], False),
    "a Helm release": (
        [
            WANTING,
            unowned(
                "main-web", **{"example.com/store": "main", "app.kubernetes.io/managed-by": "Helm"}
            ),
        ],
        False,
    ),
    "one of two": ([WANTING, owner({"env": TZ}, name="other"), unowned("web", **MANAGED)], False),
    "another's instance": (
        [WANTING, unowned("web", **MANAGED, **{"app.kubernetes.io/instance": "gone"})],
        False,
    ),
}


@pytest.mark.parametrize("name", TIES)
def test_whose_child_it_is_with_no_reference(binary, name):
    family, is_tied = TIES[name]
    wanted = [f"settings Deployment/{family[-1]['metadata']['name']}"]
    assert blamed(binary, family) == (wanted if is_tied else [])


def test_a_guess_reports_pod_fields_and_fixes_none(binary):
    family = json.dumps(
        [
            owner({"nodeSelector": {"pool": "b"}}, "StoreConfig", "cluster", None),
            unowned("web", **MANAGED),
        ]
    )
    [finding] = check(binary, json.loads(family))
    assert (finding["rule"], finding["basis"]) == ("placement", "inferred")
    fixed = programs.run(binary, "check", "--fix", "-", stdin=family, check=False).stdout
    assert fixed.count("pool: b") == 1


def test_coverage_says_what_is_compared_and_what_is_not(binary):
    family = [owner({"serviceType": "NodePort", "flavour": "x", "ui": {"env": TZ}}), service()]
    [entry] = commands.report(binary, "coverage", "-", stdin=json.dumps(family)).document["owners"]
    assert entry["children"] == {"Service": 1}
    assert entry["compared"] == ["/spec/serviceType"]
    assert entry["notCompared"] == ["/spec/flavour", "/spec/ui/env"]


def test_too_many_children_are_unknown(binary):
    [finding] = check(binary, [WANTING, *(service(f"s{n}") for n in range(1001))])
    assert finding["result"] == "unknown" and "limit of 1000" in finding["message"]
