"""Helm 3, Helm 4 and kubectl keep working, in any order, on what Holdfast has changed."""

import itertools
import json
import shlex

import pytest

from harness import commands, objects, programs
from harness.api import ref

OWN = {"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}
ADDED = "holdfast.dev/added-tolerations"
STEPS = ("upgrade", "rollback", "undo", "apply")
TEMPLATE = """
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}, annotations: {"roll-{{ .Values.roll }}": "yes"}}
    spec:
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      containers: [{name: agent, image: example.com/agent}]
"""


class AgentRelease:
    def __init__(self, cluster, namespace, helm, directory, tolerations):
        self.cluster, self.namespace, self.program, self.chart = cluster, namespace, helm, directory
        self.own, self.roll = tolerations, 0
        (directory / "templates").mkdir()
        (directory / "templates/agent.yaml").write_text(TEMPLATE)
        (directory / "Chart.yaml").write_text("{apiVersion: v2, name: agent, version: 1.0.0}")
        (directory / "values.yaml").write_text(json.dumps({"tolerations": tolerations}))

    def helm(self, *args):
        return programs.run(
            self.program, *args, "-n", self.namespace, env=self.cluster.env()
        ).stdout

    def kubectl(self, *args, **options):
        return self.cluster.kubectl("-n", self.namespace, *args, **options)

    def get(self):
        return self.cluster.api.get(ref("apps/v1", "DaemonSet", "agent", self.namespace))

    def tolerations(self):
        return objects.pod_spec(self.get()).get("tolerations", [])

    def upgrade(self):
        """Each rolls by a new field: tools that change one field conflict without Holdfast too."""
        self.roll += 1
        self.helm("upgrade", "--install", "agent", self.chart, "--set", f"roll={self.roll}")
        assert f"roll-{self.roll}" in self.get()["spec"]["template"]["metadata"]["annotations"]

    def rollback(self):
        self.helm("rollback", "agent")

    def undo(self):
        self.kubectl("rollout", "undo", "daemonset/agent")

    def apply(self):
        """Two managers cannot share a list that holds more than they applied."""
        manager = "helm" if self.own and self.program == "helm" else "kubectl"
        manifest = self.helm("get", "manifest", "agent")
        self.kubectl(
            "apply", "--server-side", f"--field-manager={manager}", "-f", "-", stdin=manifest
        )


@pytest.fixture(params=["helm 3", "helm 4"])
def new_release(request, cluster, holdfast, namespace, tmp_path):
    helm = programs.helm_3() if request.param == "helm 3" else "helm"
    return lambda tolerations: AgentRelease(cluster, namespace, helm, tmp_path, tolerations)


@pytest.mark.parametrize("own", [[], [OWN]], ids=["no tolerations", "one of its own"])
def test_each_step_works_after_each_other(new_release, own):
    release = new_release(own)
    release.upgrade()
    release.upgrade()
    for step in itertools.chain(*itertools.permutations(STEPS, 2)):
        getattr(release, step)()
        assert release.tolerations() == [*own, objects.CATCH_ALL], step
        assert json.loads(release.get()["metadata"]["annotations"][ADDED]) == [objects.CATCH_ALL]


@pytest.mark.parametrize("own", [[], [OWN]], ids=["no tolerations", "one of its own"])
def test_the_undo_annotation_lasts(new_release, own):
    release = new_release(own)
    release.upgrade()
    release.upgrade()
    said = release.kubectl("annotate", "daemonset/agent", "holdfast.dev/undo=toleration").stderr
    assert "took out the tolerations" in said
    assert release.tolerations() == own
    for step in ("undo", "upgrade", "rollback", "apply"):
        getattr(release, step)()
        assert release.tolerations() == own, step
    release.kubectl("annotate", "daemonset/agent", "holdfast.dev/undo-")
    assert "holdfast.dev/undo" not in release.get()["metadata"]["annotations"]
    assert release.tolerations() == own
    release.upgrade()
    assert release.tolerations() == [*own, objects.CATCH_ALL]


def test_after_an_undo_and_a_rollback_the_chart_may_list_what_it_likes(new_release):
    release = new_release([OWN])
    release.upgrade()
    release.upgrade()
    release.kubectl("annotate", "daemonset/agent", "holdfast.dev/undo=toleration")
    release.undo()
    for own in [OWN | {"key": "other"}], [OWN, objects.CATCH_ALL]:
        (release.chart / "values.yaml").write_text(json.dumps({"tolerations": own}))
        release.upgrade()
        release.kubectl("label", "daemonset/agent", f"own-{len(own)}=yes")
        assert release.tolerations() == own


@pytest.mark.parametrize("first", STEPS)
def test_each_step_works_after_a_fix(new_release, first, cluster, namespace, binary):
    release = new_release([OWN])
    release.upgrade()
    release.kubectl("annotate", "daemonset/agent", "holdfast.dev/ignore=toleration")
    release.kubectl("annotate", "daemonset/agent", f"{ADDED}-")
    release.upgrade()
    release.kubectl("annotate", "daemonset/agent", "holdfast.dev/ignore-")
    audit = ("audit", "--kubeconfig", cluster.kubeconfig(), "-n", namespace)
    [finding] = commands.report(binary, *audit).findings
    assert finding["editFirst"] == f"the chart or values of Helm release {namespace}/agent"
    programs.run(*shlex.split(finding["fix"]), env=cluster.env())
    assert release.tolerations() == [OWN, objects.CATCH_ALL]
    for step in (first, "upgrade"):
        getattr(release, step)()
    assert commands.report(binary, *audit).findings == []
