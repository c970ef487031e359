"""The kubelet's part: turns a Deployment into a command, an environment and files."""

import base64
import re
from dataclasses import dataclass
from pathlib import Path

from harness import Json
from harness.api import Api, ref
from harness.control_plane import ControlPlane
from harness.objects import pod_spec


@dataclass
class Pod:
    args: list[str]
    env: dict[str, str]


def prepare(cluster: ControlPlane, deployment: Json, directory: Path, pod_ip: str) -> Pod:
    """Writes the volumes and the ServiceAccount's credentials under `directory`, and points the
    container's arguments at them."""
    namespace = deployment["metadata"]["namespace"]
    spec = pod_spec(deployment)
    (container,) = spec["containers"]
    fields = {
        "metadata.name": f"{deployment['metadata']['name']}-{directory.name}",
        "metadata.namespace": namespace,
        "status.podIP": pod_ip,
    }
    env: dict[str, str] = {}
    for variable in container.get("env", []):
        if "valueFrom" in variable:
            env[variable["name"]] = fields[variable["valueFrom"]["fieldRef"]["fieldPath"]]
        else:
            env[variable["name"]] = _expand(variable.get("value", ""), env)
    args = [_expand(arg, env) for arg in container["args"]]

    volumes = {volume["name"]: volume for volume in spec.get("volumes", [])}
    for mount in container.get("volumeMounts", []):
        folder = directory / "volumes" / mount["name"]
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in _files(cluster.api, namespace, volumes[mount["name"]]).items():
            (folder / name).write_bytes(content)
        args = [arg.replace(f"={mount['mountPath']}/", f"={folder}/") for arg in args]

    account = spec["serviceAccountName"]
    credentials = cluster.write_pod_credentials(directory / "serviceaccount", namespace, account)
    return Pod(args, env | credentials)


def _expand(text: str, env: dict[str, str]) -> str:
    """As in Kubernetes: $$ is a dollar sign, and an unknown $(NAME) stays."""
    return re.sub(
        r"\$\$|\$\((\w+)\)", lambda found: env.get(found[1], found[0]) if found[1] else "$", text
    )


def _files(api: Api, namespace: str, volume: Json) -> dict[str, bytes]:
    if "configMap" in volume:
        config_map = api.get(ref("v1", "ConfigMap", volume["configMap"]["name"], namespace))
        return {name: text.encode() for name, text in config_map["data"].items()}
    secret = api.get(ref("v1", "Secret", volume["secret"]["secretName"], namespace))
    return {name: base64.b64decode(text) for name, text in secret["data"].items()}
