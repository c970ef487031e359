"""The ways in which a manifest reaches a cluster. Each takes the site and the manifest."""

import json

from harness import programs


def client_side(site, manifest):
    site.kubectl("apply", "-f", "-", stdin=manifest)


def server_side(site, manifest):
    site.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=manifest)


def replace(site, manifest):
    site.kubectl("replace" if site.api.exists(manifest) else "create", "-f", "-", stdin=manifest)


def _helm(program, site, manifest, *flags):
    name = manifest["metadata"]["name"]
    folder = site.directory / name
    (folder / "templates").mkdir(parents=True, exist_ok=True)
    (folder / "Chart.yaml").write_text("{apiVersion: v2, name: agent, version: 1.0.0}")
    (folder / "templates/agent.yaml").write_text(json.dumps(manifest, indent=1))
    command = ("upgrade", "--install", name, folder, "-n", site.namespace, *flags)
    programs.run(program, *command, env=site.cluster.env())


def helm_3(site, manifest):
    _helm(programs.helm_3(), site, manifest)


def helm_4(site, manifest):
    _helm("helm", site, manifest, "--force-conflicts")


def argo_cd(site, manifest):
    """It syncs with kubectl's own code, under this name."""
    site.kubectl("apply", "--field-manager=argocd-controller", "-f", "-", stdin=manifest)


def operator_update(site, manifest):
    (site.api.replace if site.api.exists(manifest) else site.api.create)(manifest)


def operator_apply(site, manifest):
    site.api.apply(manifest, manager="operator")


FOR_PEOPLE = [client_side, server_side, replace, helm_3, helm_4]
FOR_OPERATORS = [operator_update, operator_apply]
