"""A small Kubernetes client, for where starting kubectl each time would be too slow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from harness import Json
from harness.https import Connection, Response
from harness.wait import wait_for


class ApiError(Exception):
    def __init__(self, request: str, response: Response) -> None:
        super().__init__(f"{request}: {response.status} {response.text}")
        self.response = response


def ref(api_version: str, kind: str, name: str, namespace: str | None = None) -> Json:
    """The least that identifies an object to `Api`."""
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


class Api:
    """Objects name themselves: pass a whole one or a `ref`. A failure raises ApiError, unless
    `check` is false. For one thread."""

    def __init__(self, address: str, ca_file: Path, token: str) -> None:
        self._connection = Connection(address, ca_file)
        self._headers = {"Authorization": f"Bearer {token}"}
        self._plurals: dict[tuple[str, str], str] = {}

    def close(self) -> None:
        self._connection.close()

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        headers: Mapping[str, str] | None = None,
        dry_run: bool = False,
        check: bool = True,
    ) -> Response:
        if dry_run:
            path += "&dryRun=All" if "?" in path else "?dryRun=All"
        response = self._connection.exchange(
            method, path, body, {**self._headers, **(headers or {})}
        )
        if check and not response.ok:
            raise ApiError(f"{method} {path}", response)
        return response

    def collection_path(self, api_version: str, kind: str, namespace: str | None = None) -> str:
        """Waits for discovery to list the kind, since its CRD may be new."""
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        plural = wait_for(f"{kind} in {root}", lambda: self._plural(root, kind))
        return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"

    def path(self, obj: Json) -> str:
        return f"{self._collection_of(obj)}/{quote(obj['metadata']['name'], safe='')}"

    def get(self, obj: Json) -> Json:
        found: Json = self.request("GET", self.path(obj)).json
        return found

    def exists(self, obj: Json) -> bool:
        response = self.request("GET", self.path(obj), check=False)
        if not response.ok and response.status != 404:
            raise ApiError(f"GET {self.path(obj)}", response)
        return response.ok

    def items(self, api_version: str, kind: str, namespace: str | None = None) -> list[Json]:
        path = self.collection_path(api_version, kind, namespace)
        found: list[Json] = self.request("GET", path).json["items"]
        return found

    def create(self, obj: Json, **options: Any) -> Response:
        return self.request("POST", self._collection_of(obj), obj, **options)

    def replace(self, obj: Json, **options: Any) -> Response:
        return self.request("PUT", self.path(obj), obj, **options)

    def patch(self, obj: Json, patch: Json | list[Json], **options: Any) -> Response:
        """A list is a JSON Patch; a map is a merge patch."""
        style = "json" if isinstance(patch, list) else "merge"
        headers = {"Content-Type": f"application/{style}-patch+json"}
        return self.request("PATCH", self.path(obj), patch, headers=headers, **options)

    def apply(self, obj: Json, manager: str = "harness", **options: Any) -> Response:
        path = f"{self.path(obj)}?fieldManager={quote(manager)}&force=true"
        headers = {"Content-Type": "application/apply-patch+yaml"}
        return self.request("PATCH", path, obj, headers=headers, **options)

    def delete(self, obj: Json, propagation: str = "Background", **options: Any) -> Response:
        path = f"{self.path(obj)}?propagationPolicy={propagation}"
        return self.request("DELETE", path, **options)

    def wait_until_gone(self, obj: Json) -> None:
        wait_for(f"{self.path(obj)} to go", lambda: not self.exists(obj))

    def _collection_of(self, obj: Json) -> str:
        namespace = obj["metadata"].get("namespace")
        return self.collection_path(obj["apiVersion"], obj["kind"], namespace)

    def _plural(self, root: str, kind: str) -> str | None:
        if (root, kind) not in self._plurals:
            response = self.request("GET", root, check=False)
            for resource in response.json["resources"] if response.ok else []:
                if "/" not in resource["name"]:
                    self._plurals[root, resource["kind"]] = resource["name"]
        return self._plurals.get((root, kind))
