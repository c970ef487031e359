"""The controller's certificates, behind webhooks with failurePolicy: Fail. The controller has the
rights that docs/certificates.md lists, and the server may read only its own Secret."""

import base64
import http.server
import re
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import pytest
import yaml

from harness import ROOT, objects, programs, server
from harness.api import ref
from harness.relay import Relay
from harness.wait import wait_for

FORMAT = "holdfast.dev/certificates-format"
KINDS = {"mutate": "MutatingWebhookConfiguration", "validate": "ValidatingWebhookConfiguration"}


def encode(text):
    return base64.b64encode(text.encode()).decode()


def http_get(address, path):
    with closing(HTTPConnection(address, timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


class Rig:
    """A server and two webhook configurations, which cover only the test's namespace."""

    def __init__(self, cluster, binary, namespace, directories, stack):
        self.cluster, self.api, self.namespace = cluster, cluster.api, namespace
        self._binary, self._directories, self._stack = binary, directories, stack
        self.ca, self.tls = (ref("v1", "Secret", f"holdfast-{n}", namespace) for n in ("ca", "tls"))
        self.configurations = [
            ref("admissionregistration.k8s.io/v1", kind, namespace) for kind in KINDS.values()
        ]
        self._grant_rights()
        flags = ["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0", "--tls-refresh=100ms"]
        self.server = self._run("server", "serve", *flags, f"--tls-secret={namespace}/holdfast-tls")
        self.listening = self.server.wait_for_log("listening")
        self.relay = stack.enter_context(closing(Relay(self.listening["address"])))
        for configuration in self.configurations:
            stack.callback(self.api.delete, configuration, check=False)
        self.register()

    def _grant_rights(self):
        manual = (ROOT / "docs/certificates.md").read_text()
        role, cluster_role, server_role = yaml.safe_load_all(
            manual.split("```yaml")[1].split("```")[0]
        )
        cluster_role["metadata"]["name"] = self.namespace
        cluster_role["rules"][0]["resourceNames"] = [self.namespace]
        for name, roles in {"controller": [role, cluster_role], "server": [server_role]}.items():
            account = self.api.create(ref("v1", "ServiceAccount", name, self.namespace)).json
            for granted in roles:
                if granted["kind"] == "Role":
                    granted["metadata"]["namespace"] = self.namespace
                self.api.create(granted)
                self.api.create(objects.binding(granted, account))

    def _run(self, account, *args):
        directory = self._directories.mktemp(account)
        env = self.cluster.write_pod_credentials(directory, self.namespace, account)
        started = server.Process([self._binary, *args], directory, env)
        self._stack.callback(lambda: started.process.returncode == -9 or started.stop())
        return started

    def register(self):
        rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["daemonsets"]}
        for path, configuration in zip(KINDS, self.configurations, strict=True):
            webhook = {
                "name": f"{path}.certificates.example.com",
                "clientConfig": {"url": f"https://{self.relay.address}/{path}"},
                "rules": [rule | {"operations": ["CREATE"]}],
                "namespaceSelector": {
                    "matchLabels": {"kubernetes.io/metadata.name": self.namespace}
                },
                "failurePolicy": "Fail",
                "sideEffects": "None",
                "admissionReviewVersions": ["v1"],
            }
            self.api.apply(configuration | {"webhooks": [webhook]})

    def controller(self, *flags):
        return self._run(
            *("controller", "controller", f"--namespace={self.namespace}", "--host=127.0.0.1"),
            *("--ca-secret=holdfast-ca", "--tls-secret=holdfast-tls"),
            *(f"--webhook-configuration={self.namespace}", "--metrics-listen=127.0.0.1:0"),
            *("--certificate-check-interval=100ms", "--propagation-wait=1s", *flags),
        )

    def data(self, secret):
        found = self.api.request("GET", self.api.path(secret), check=False).json
        return {k: base64.b64decode(v).decode() for k, v in found.get("data", {}).items()}

    def bundles(self):
        hooks = (self.api.get(c)["webhooks"][0] for c in self.configurations)
        return {base64.b64decode(h["clientConfig"].get("caBundle", "")).decode() for h in hooks}

    def wipe_bundles(self):
        for configuration in self.configurations:
            path = "/webhooks/0/clientConfig/caBundle"
            self.api.patch(configuration, [{"op": "remove", "path": path}])

    def presented(self):
        host, port = self.listening["address"].split(":")
        try:
            return ssl.get_server_certificate((host, int(port)))
        except OSError:
            return None

    def admit(self, api=None):
        """A dry run, over new connections: open ones would hide a certificate that is wrong."""
        self.relay.hang_up()
        before = self.relay.connections
        daemonset = objects.daemonset("probe", self.namespace)
        answer = (api or self.api).create(daemonset, dry_run=True, check=False)
        if answer.ok and self.relay.connections == before:
            return "the webhooks were not called"
        return "admitted" if answer.ok else answer.text

    def is_at_rest(self):
        ca, tls = self.data(self.ca), self.data(self.tls)
        return (
            set(ca) == {"ca.crt", "ca.key"}
            and self.bundles() == {ca["ca.crt"]} == {tls.get("ca.crt")}
            and self.presented() == tls["tls.crt"]
        )

    def wait_until_working(self):
        wait_for("the certificates to come to rest", self.is_at_rest)
        wait_for("an admission", lambda: self.admit() == "admitted")

    @contextmanager
    def no_failed_admission(self):
        finished = threading.Event()

        def traffic():
            with closing(self.cluster.connect(self.cluster.token("admin"))) as api:
                answers = [self.admit(api)]
                while not finished.wait(0.02):
                    answers.append(self.admit(api))
                return [*answers, self.admit(api)]

        with ThreadPoolExecutor(1) as pool:
            answers = pool.submit(traffic)
            try:
                yield
            finally:
                finished.set()
        assert set(answers.result()) == {"admitted"}

    def wait_for_new(self, secret, key, old):
        wait_for(f"a new {key}", lambda: self.data(secret).get(key) not in (old, None, ""))
        wait_for("the certificates to come to rest", self.is_at_rest)


@pytest.fixture
def rig(cluster, binary, namespace, tmp_path_factory):
    with ExitStack() as stack:
        yield Rig(cluster, binary, namespace, tmp_path_factory, stack)


def metrics(controller):
    _, text = http_get(controller.wait_for_log("started")["metrics"], "/metrics")
    return {name: float(value) for name, value in re.findall(r"^(\w\S*) (\S+)$", text, re.M)}


def test_a_first_start_and_a_restart_that_writes_nothing(rig):
    assert http_get(rig.listening["metrics"], "/readyz")[0] == 503
    first = rig.controller()
    rig.wait_until_working()
    assert http_get(rig.listening["metrics"], "/readyz")[0] == 200
    assert set(rig.data(rig.tls)) == {"tls.crt", "tls.key", "ca.crt"}
    first.stop()

    before = [rig.api.get(o) for o in (rig.ca, rig.tls, *rig.configurations)]
    assert [secret["metadata"]["annotations"] for secret in before[:2]] == [{FORMAT: "1"}] * 2
    second = rig.controller()
    address = second.wait_for_log("started")["metrics"]
    wait_for("readiness", lambda: http_get(address, "/readyz")[0] == 200)
    assert [rig.api.get(o) for o in before] == before
    found = metrics(second)
    for role, days in {"ca": 1825, "serving": 90}.items():
        expiry = found[f'holdfast_certificate_expiry_timestamp_seconds{{certificate="{role}"}}']
        assert expiry == pytest.approx(time.time() + days * 86400, abs=600)
        assert found[f'holdfast_certificate_rotations_total{{certificate="{role}"}}'] == 0


def reads_in_ten_checks(rig):
    def total():
        text = rig.api.request("GET", "/metrics").text
        series = r'^apiserver_request_total{.*"mutatingwebhookconfigurations".*"GET".*} (\S+)$'
        return sum(map(float, re.findall(series, text, re.M)))

    before = total()
    time.sleep(1)
    return total() - before


def test_nothing_is_read_while_nothing_changes_unless_it_cannot_be_watched(rig):
    watching = rig.controller()
    rig.wait_until_working()
    wait_for("the reads to stop", lambda: reads_in_ten_checks(rig) == 0)
    rig.wipe_bundles()
    rig.wait_until_working()
    watching.stop()

    role = ref(objects.RBAC, "ClusterRole", rig.namespace)
    rig.api.patch(role, [{"op": "replace", "path": "/rules/0/verbs", "value": ["get", "patch"]}])
    rig.controller()
    wait_for("the reads to go on", lambda: reads_in_ten_checks(rig) > 4)
    rig.wipe_bundles()
    rig.wait_until_working()


def test_the_documented_rights_allow_no_other_secret(rig):
    other = ref("v1", "Secret", "other", rig.namespace)
    tokens = (rig.cluster.service_account_token(rig.namespace, n) for n in ("controller", "server"))
    controller, servers = map(rig.cluster.connect, tokens)
    with closing(controller), closing(servers):
        assert controller.create(other, check=False).status == 403
        assert controller.apply(other, check=False).status == 403
        secrets = rig.api.collection_path("v1", "Secret", rig.namespace)
        assert controller.request("GET", secrets, check=False).status == 403
        assert servers.request("GET", rig.api.path(rig.ca), check=False).status == 403


def test_two_controllers_rotate_the_leaf_and_then_the_ca(rig):
    controllers = [rig.controller("--ca-lifetime=15s", "--tls-lifetime=9s") for _ in range(2)]
    rig.wait_until_working()
    ca, leaf = rig.data(rig.ca)["ca.crt"], rig.presented()
    with rig.no_failed_admission():
        rig.wait_for_new(rig.tls, "tls.crt", leaf)
        assert rig.data(rig.ca)["ca.crt"] == ca
        rig.wait_for_new(rig.ca, "ca.crt", ca)
    issued = 'holdfast_certificate_rotations_total{certificate="ca"}'
    assert sum(metrics(controller)[issued] for controller in controllers) == 2


class KillingProxy(http.server.HTTPServer):
    """Passes a controller's requests on, and kills it after its first write."""

    def __init__(self, rig, directory):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.rig = rig
        self.api = rig.cluster.connect(rig.cluster.token("admin"))
        self.kubeconfig = directory / "kubeconfig"
        self.kubeconfig.write_text(
            "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: "
            f"[{{name: c, cluster: {{server: 'http://127.0.0.1:{self.server_port}'}}}}]}}"
        )
        self.timeout = 0.05
        self.victim = None

    def allow_writes(self, count):
        """Runs that many controllers, one after the other."""
        for _ in range(count):
            self.victim = self.rig.controller(f"--kubeconfig={self.kubeconfig}").process
            deadline = time.monotonic() + 60
            while self.victim.poll() is None:
                assert time.monotonic() < deadline, "the controller wrote nothing"
                self.handle_request()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            # With no state the audit never starts. Any watch would hold this one thread.
            if "/configmaps/" in self.path or "?" in self.path:
                self.send_error(403)
                return
            answer = self.server.api.request("GET", self.path, check=False)
            self.send_response_only(answer.status)
            self.end_headers()
            self.wfile.write(answer.text.encode())

        def do_PATCH(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            headers = {"Content-Type": self.headers["Content-Type"]}
            self.server.api.request("PATCH", self.path, body, headers=headers)
            self.server.victim.kill()
            self.server.victim.wait()


def test_a_controller_that_is_killed_after_every_write(rig, tmp_path):
    with KillingProxy(rig, tmp_path) as proxy, closing(proxy.api):
        # The CA Secret, its data, two bundles, the serving Secret, its data.
        proxy.allow_writes(6)
        rig.wait_until_working()
        old = rig.data(rig.ca)["ca.crt"]
        with rig.no_failed_admission():
            rig.api.delete(rig.ca)
            # The CA Secret, its data, two bundles, the leaf, the drop, two bundles.
            proxy.allow_writes(8)
            assert rig.is_at_rest()
        assert rig.bundles() != {old}


def test_deleted_and_corrupt_secrets(rig):
    rig.controller()
    rig.wait_until_working()

    def corrupt(secret, key):
        return lambda: rig.api.patch(secret, {"data": {key: encode("garbage")}})

    harms = [
        (lambda: rig.api.delete(rig.tls), False),
        (corrupt(rig.tls, "tls.key"), False),
        (lambda: rig.api.delete(rig.ca), True),
        (corrupt(rig.ca, "ca.key"), True),
        (lambda: [rig.api.delete(secret) for secret in (rig.ca, rig.tls)], True),
    ]
    with rig.no_failed_admission():
        for harm, replaces_ca in harms:
            bundles, leaf = rig.bundles(), rig.presented()
            harm()
            rig.wait_for_new(rig.tls, "tls.crt", leaf)
            assert (rig.bundles() != bundles) == replaces_ca


def test_a_wiped_bundle_and_changed_hosts(rig):
    first = rig.controller()
    rig.wait_until_working()
    first.stop()
    bundles, leaf = rig.bundles(), rig.presented()
    rig.wipe_bundles()
    wait_for("admission to fail", lambda: "unknown authority" in rig.admit())

    rig.controller("--host=added.example.com")
    rig.wait_for_new(rig.tls, "tls.crt", leaf)
    names = programs.run("openssl", "x509", "-noout", "-text", stdin=rig.presented()).stdout
    assert "DNS:added.example.com" in names
    rig.wipe_bundles()
    rig.wait_until_working()
    assert rig.bundles() == bundles


def test_a_start_with_everything_expired_does_not_wait(rig, binary, tmp_path):
    programs.run(binary, "certs", "--dir", tmp_path, "--host=127.0.0.1", "--lifetime=1s")
    for secret, names in [(rig.ca, "ca.crt ca.key"), (rig.tls, "tls.crt tls.key ca.crt")]:
        files = {name: (tmp_path / name).read_text() for name in names.split()}
        metadata = secret["metadata"] | {"annotations": {FORMAT: "1"}}
        rig.api.create(secret | {"metadata": metadata, "stringData": files})
    wait_for("expiry", lambda: "expired" in http_get(rig.listening["metrics"], "/readyz")[1])
    rig.controller("--propagation-wait=1h")
    rig.wait_until_working()
    assert http_get(rig.listening["metrics"], "/readyz")[0] == 200


@pytest.mark.parametrize(
    ("annotations", "cause"), [({}, "did not write"), ({FORMAT: "2"}, 'its format is "2"')]
)
def test_a_foreign_or_newer_secret_is_left_alone(rig, annotations, cause):
    metadata = rig.tls["metadata"] | {"annotations": annotations}
    theirs = rig.api.create(rig.tls | {"metadata": metadata, "stringData": {"tls.key": "x"}}).json
    controller = rig.controller()
    wait_for("the refusal", lambda: any(cause in e.get("error", "") for e in controller.logs()))
    assert metrics(controller)["holdfast_certificate_errors_total"] > 0
    assert rig.api.get(theirs) == theirs
    rig.api.patch(theirs, {"metadata": {"annotations": {FORMAT: "1"}}})
    rig.wait_until_working()


def test_configurations_that_come_late_and_take_the_secrets_when_they_go(rig):
    for configuration in rig.configurations:
        rig.api.delete(configuration)
    controller = rig.controller()
    controller.wait_for_log("a webhook configuration is missing")
    wait_for("a certificate all the same", rig.presented)
    rig.register()
    rig.wait_until_working()
    wait_for("owners", lambda: len(rig.api.get(rig.ca)["metadata"].get("ownerReferences", [])) == 2)

    for configuration in rig.configurations:
        rig.api.delete(configuration)
    for secret in (rig.ca, rig.tls):
        rig.api.wait_until_gone(secret)
    expiry = 'holdfast_certificate_expiry_timestamp_seconds{certificate="ca"}'
    wait_for("the controller to see that", lambda: expiry not in metrics(controller))
    controller.stop()
    assert rig.api.items("v1", "Secret", rig.namespace) == []
