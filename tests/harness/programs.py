"""Finding and running the programs that the harness drives."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness import ROOT

# Enough to install the chart and admit objects.
API_PROGRAMS = ("etcd", "kube-apiserver", "kubectl", "helm", "openssl")
ALL_PROGRAMS = (*API_PROGRAMS, "kube-controller-manager", "kube-scheduler")

Completed = subprocess.CompletedProcess[str]


def holdfast_binary() -> Path:
    return Path(os.environ.get("HOLDFAST_BINARY", ROOT / "build/holdfast")).resolve()


def search_path() -> str:
    """KUBEBUILDER_ASSETS, PATH, then .tools/. The API server's folder moves to the front, so
    that a kubectl of the same version wins over a stray one."""
    folders = [
        os.environ.get("KUBEBUILDER_ASSETS"),
        os.environ.get("PATH"),
        str(ROOT / ".tools/kubernetes/bin"),
        str(ROOT / ".tools/prometheus/usr/bin"),
    ]
    path = os.pathsep.join(filter(None, folders))
    api_server = shutil.which("kube-apiserver", path=path)
    return os.pathsep.join([os.path.dirname(api_server), path]) if api_server else path


def helm_3() -> Path:
    """Beside the Helm of search_path(), for the tests that need both major versions."""
    return ROOT / ".tools/helm3/bin/helm"


def open_tofu() -> tuple[Path, Path]:
    """The program, and the folder of its Kubernetes provider."""
    folder = ROOT / ".tools/tofu"
    [provider] = folder.glob("plugins/**/terraform-provider-kubernetes_*")
    return folder / "bin/tofu", provider.parent


def missing(programs: Iterable[str]) -> list[str]:
    path = search_path()
    return [name for name in programs if not shutil.which(name, path=path)]


def isolated_env(home: Path) -> dict[str, str]:
    """Our environment, without anything that could lead a program to the user's own cluster."""
    leads = ("KUBECONFIG", "KUBERNETES_", "HELM_", "XDG_", "HOLDFAST_SERVICE_ACCOUNT_DIR")
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(leads) and not name.lower().endswith("_proxy")
    }
    return env | {"HOME": str(home)}


def run(
    *command: str | Path,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    check: bool = True,
    timeout: int = 300,
) -> Completed:
    words = [str(word) for word in command]
    done = subprocess.run(
        words, env=env, input=stdin, capture_output=True, text=True, timeout=timeout, check=False
    )
    if check and done.returncode != 0:
        raise RuntimeError(
            f"{shlex.join(words)} exited {done.returncode}:\n{done.stderr or done.stdout}"
        )
    return done
