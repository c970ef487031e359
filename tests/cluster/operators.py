"""The operators that the cluster tests pretend to be, and checks on the API server's answers."""

from harness import objects
from harness.api import ref

CRDS = {
    crd["spec"]["names"]["kind"]: crd
    for crd in [
        # These two have built-in profiles.
        objects.crd(
            "fileintegrity.openshift.io", "FileIntegrity", "fileintegrities", version="v1alpha1"
        ),
        objects.crd(
            "hostpathprovisioner.kubevirt.io",
            "HostPathProvisioner",
            "hostpathprovisioners",
            "Cluster",
            "v1beta1",
        ),
        # These two have profiles in VALUES. No rule of English gives the second one's plural.
        objects.crd("profiled.example.com", "Agent", "agents"),
        objects.crd("global.example.com", "Fleet", "armada", "Cluster"),
        # This one has no profile, but VALUES lets Holdfast read it.
        objects.crd("plain.example.com", "Probe", "probes"),
        # The servers may not read this one.
        objects.crd("plain.example.com", "Stranger", "strangers"),
    ]
}

PLACEMENT = {"nodeSelector": "/spec/nodeSelector", "tolerations": "/spec/tolerations"}
VALUES = {
    "extraOwners": [{"group": "plain.example.com", "resource": "probes"}],
    "config": {
        "operators": [
            {
                "name": "agent",
                "owner": {"group": "profiled.example.com", "kind": "Agent", "resource": "agents"},
                **PLACEMENT,
            },
            {
                "name": "fleet",
                "owner": {"group": "global.example.com", "kind": "Fleet"},
                **PLACEMENT,
            },
        ]
    },
}

MANAGED = {"app.kubernetes.io/managed-by": "agent-operator"}


def create_owner(cluster, kind, name, namespace=None, **spec):
    definition = CRDS[kind]["spec"]
    api_version = f"{definition['group']}/{definition['versions'][0]['name']}"
    return cluster.api.create(ref(api_version, kind, name, namespace) | {"spec": spec}).json


def pool(name):
    """A nodeSelector. It names the OS, so that injecting a toleration draws no warning."""
    return {"kubernetes.io/os": "linux", "pool": name}


def owned_daemonset(owner, namespace, selector, name="agent", **pod_spec):
    daemonset = objects.daemonset(name, namespace, nodeSelector=selector, **pod_spec)
    return objects.owned_by(owner, daemonset)


def set_in_pod_spec(field, value):
    """A JSON Patch for a workload."""
    return [{"op": "add", "path": f"/spec/template/spec/{field}", "value": value}]


def assert_denied(response, *parts, webhook="validate"):
    assert not response.ok, f"allowed, with the warnings {response.warnings}"
    message = response.json["message"]
    for part in [f'"{webhook}.holdfast.dev" denied the request', *parts]:
        assert part in message
    return message


def assert_warned(response, *parts):
    assert response.ok, response.text
    assert any(all(part in warning for part in parts) for warning in response.warnings), (
        response.warnings
    )


def assert_silent(response):
    assert response.ok, response.text
    assert response.warnings == []
