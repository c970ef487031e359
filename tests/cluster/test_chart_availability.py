"""The chart under failurePolicy Fail, where any gap in Holdfast refuses a write."""

import base64
from contextlib import ExitStack, closing

import pytest

from harness import chart, objects
from harness.api import ref
from harness.relay import Relay
from harness.server import is_ready, make_certificates
from harness.traffic import Traffic, misplaced_daemonset
from harness.wait import wait_for

FAIL = {"webhooks": {"failurePolicy": "Fail"}}


def stored(cluster, secret, key):
    return base64.b64decode(cluster.api.get(secret)["data"][key])


@pytest.fixture
def forwarded(cluster, install):
    """forwarded(values) gives a release, a relay on its ClusterIP that stands in for kube-proxy,
    and a function that starts one more server."""
    with ExitStack() as stack:

        def start(values):
            release = install(values | {"service": {"port": 9443}}, start=False)

            def add_server():
                # A Service reserves an address on loopback that nothing else has.
                spare = ref("v1", "Service", "", chart.NAMESPACE) | {
                    "spec": {"ports": [{"port": 1}]}
                }
                spare["metadata"]["generateName"] = "pod-address-"
                spare = cluster.api.create(spare).json
                stack.callback(cluster.api.delete, spare)
                server = release.run_server(spare["spec"]["clusterIP"])
                stack.callback(server.stop)
                return server

            release.start_controller()
            first = add_server()
            relay = Relay(first.address, listen=(release.cluster_ip(), 9443))
            stack.callback(relay.close)
            release.wait_until_called()
            return release, relay, first, add_server

        yield start


def test_a_first_install_locks_out_neither_helm_nor_the_controller(install, alice, namespace):
    release = install(FAIL, start=False)
    assert set(release.bundles()) == {b""}
    daemonset = objects.daemonset("agent", namespace)

    def refused():
        return "failed calling" in alice.create(daemonset, dry_run=True, check=False).text

    wait_for("the webhooks to be in force", refused)
    release.upgrade(FAIL | {"extraOwners": [{"group": "example.com", "resource": "agents"}]})
    for kind in ("ClusterRole", "ClusterRoleBinding"):
        assert alice.delete(ref(objects.RBAC, kind, chart.CONTROLLER), dry_run=True).ok
    release.start()
    assert not refused()


def test_no_admission_fails_through_a_leaf_and_a_ca_rotation(cluster, forwarded):
    timing = {
        "tlsLifetime": "18s",
        "caLifetime": "27s",
        "propagationWait": "4s",
        "checkInterval": "200ms",
    }
    release, relay, _, _ = forwarded(FAIL | {"certificates": timing})
    first_ca = stored(cluster, chart.CA_SECRET, "ca.crt")
    issuers = {}

    def rotated():
        # A kept-alive connection would hide a certificate that the API server does not trust.
        relay.hang_up()
        data = cluster.api.get(chart.TLS_SECRET)["data"]
        issuers[data["tls.crt"]] = base64.b64decode(data["ca.crt"])
        return all(bundle and first_ca not in bundle for bundle in release.bundles())

    with Traffic(cluster) as traffic:
        wait_for("the first CA to be dropped", lambda: traffic.between(rotated))
    assert [issuer == first_ca for issuer in issuers.values()][:3] == [True, True, False]
    assert relay.connections > 50


def test_no_admission_fails_through_an_upgrade_and_a_rolling_replacement(cluster, forwarded):
    values = FAIL | {"shutdownDelay": "2s"}
    release, relay, old, add_server = forwarded(values)
    before = release.bundles(), stored(cluster, chart.TLS_SECRET, "tls.crt")
    changed = {
        "webhooks": {"failurePolicy": "Fail", "timeoutSeconds": 6},
        "service": {"port": 9443},
        "config": {"rules": {"rbac": {"mode": "warn"}}},
    }
    with Traffic(cluster) as traffic:
        release.upgrade(values | changed)
        release.stop()
        release.start_controller()
        new = add_server()
        old.process.terminate()
        wait_for("the old server to go unready", lambda: not is_ready(old.metrics_address))
        traffic.wait_for_more(2)  # Endpoints lag behind readiness.
        relay.target = new.address
        assert old.process.wait(30) == 0
    assert (release.bundles(), stored(cluster, chart.TLS_SECRET, "tls.crt")) == before


def test_it_recovers_from_an_api_server_restart_and_a_rotated_token(cluster, install):
    release = install(FAIL)
    # A token dies with its ServiceAccount.
    account = ref("v1", "ServiceAccount", chart.NAME, chart.NAMESPACE)
    cluster.api.delete(account)
    cluster.api.create(account)
    cluster.restart()
    credentials = release.server.directory / "serviceaccount"
    with closing(cluster.connect((credentials / "token").read_text())) as revoked:
        assert revoked.request("GET", "/api", check=False).status == 401
    cluster.write_pod_credentials(credentials, chart.NAMESPACE, chart.NAME)
    misplaced = misplaced_daemonset(cluster)

    def denied():
        return "denied the request" in cluster.api.create(misplaced, dry_run=True, check=False).text

    wait_for("a lookup with the new token", denied)
    assert is_ready(release.server.metrics_address)


def test_a_wiped_bundle_comes_back_and_an_uninstall_leaves_no_secrets(cluster, install):
    release = install(FAIL | {"certificates": {"checkInterval": "200ms"}})
    before = release.bundles()
    wipe = [{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]
    cluster.api.patch(chart.CONFIGURATIONS[1], wipe)
    wait_for("the bundle", lambda: release.bundles() == before)
    release.stop()
    release.uninstall()
    for secret in (chart.CA_SECRET, chart.TLS_SECRET):
        cluster.api.wait_until_gone(secret)


@pytest.mark.parametrize("controller", [True, False])
def test_an_existing_secret_serves(cluster, install, binary, tmp_path, controller):
    tls = make_certificates(binary, tmp_path / "own", chart.SERVER_NAME)
    files = {name: (tls / name).read_text() for name in ("tls.crt", "tls.key")}
    cluster.api.apply(ref("v1", "Namespace", chart.NAMESPACE), manager="own-secret")
    cluster.api.apply(ref("v1", "Secret", "own", chart.NAMESPACE) | {"stringData": files})
    ca = (tls / "ca.crt").read_text()
    values = {
        "certificates": {"mode": "existingSecret", "secretName": "own", "caBundle": ca},
        "controller": {"enabled": controller},
    }
    release = install(FAIL | values)
    assert set(release.bundles()) == {ca.encode()}
    assert bool(release.controller) == controller
    assert not cluster.api.exists(chart.CA_SECRET)


def test_tls_values_reach_the_server(install, binary, tmp_path):
    ca = (make_certificates(binary, tmp_path / "clients", "client") / "ca.crt").read_text()
    tls = {"priority": "NORMAL:-VERS-ALL:+VERS-TLS1.2:%SERVER_PRECEDENCE", "clientCA": ca}
    release = install({"tls": tls}, start=False)
    release.start_controller()
    release.server = release.run_server(release.cluster_ip())
    with closing(release.server.connect()) as connection:
        connection.connect()
        assert connection.sock.version() == "TLSv1.2"
        assert connection.exchange("POST", "/mutate", {}).status == 403
