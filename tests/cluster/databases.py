"""An operator that Holdfast has no profile for. A Shop owns a Database, which owns a StatefulSet
`NAME-server` and a Deployment `NAME-proxy`."""

from harness import objects
from harness.api import ref

GROUP = "unseen.example.com"
READABLE = [{"group": GROUP, "resource": plural} for plural in ("databases", "shops")]
OWNER = {"group": GROUP, "kind": "Database", "resource": "databases"}
KINDS = {"server": "StatefulSet", "proxy": "Deployment"}


def _struct(**properties):
    return {"type": "object", "properties": properties}


def _database_crd():
    crd = objects.crd(GROUP, "Database", "databases")
    selector = {"type": "object", "additionalProperties": {"type": "string"}}
    part = _struct(nodeSelector=selector, image={"type": "string"})
    crd["spec"]["versions"][0]["schema"] = {
        "openAPIV3Schema": _struct(spec=_struct(server=part, proxy=part))
    }
    return crd


CRDS = [_database_crd(), objects.crd(GROUP, "Shop", "shops")]


def link(part, field="nodeSelector", **keys):
    """For a profile."""
    return {"from": f"/spec/{part}/{field}", "to": field, "names": [f"{{owner}}-{part}"], **keys}


def owner(kind, name, namespace, **spec):
    return ref(f"{GROUP}/v1", kind, name, namespace) | {"spec": spec}


def workload(database, part, spec=None, **pod_spec):
    metadata = database["metadata"]
    name = f"{metadata['name']}-{part}"
    made = objects.workload(KINDS[part], name, metadata["namespace"], **pod_spec)
    made["spec"] |= spec or {}
    return objects.owned_by(database, made)


def create(api, namespace, selector, name="main", **server_spec):
    """A Database, its server and its proxy, all with that nodeSelector."""
    parts = {part: {"nodeSelector": selector} for part in KINDS}
    database = api.create(owner("Database", name, namespace, **parts)).json
    server = api.create(workload(database, "server", server_spec, nodeSelector=selector)).json
    return database, server, api.create(workload(database, "proxy", nodeSelector=selector)).json


def move(api, database, selector, parts=KINDS, **options):
    patch = [
        {"op": "add", "path": f"/spec/{part}/nodeSelector", "value": selector} for part in parts
    ]
    return api.patch(database, patch, **options)


def selector_of(api, workload):
    return objects.pod_spec(api.get(workload)).get("nodeSelector")
