"""The Kubernetes client, seen through `holdfast serve`: a stale selector is denied only if the
owner could be read, and otherwise a warning says why not."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harness import objects, programs, server
from harness.api import ref
from harness.relay import Relay
from harness.wait import wait_for

GROUP = "client.example.com"
EXEC_VERSION = "client.authentication.k8s.io/v1"
READ = "read"


def lookup(running, owner, connection=None):
    """READ, or the warnings."""
    namespace = owner["metadata"].get("namespace", "default")
    stale = objects.owned_by(owner, objects.daemonset("d", namespace, nodeSelector={"pool": "b"}))
    request = {
        "uid": "1",
        "kind": {"group": "apps", "version": "v1", "kind": "DaemonSet"},
        "resource": {"group": "apps", "version": "v1", "resource": "daemonsets"},
        "operation": "CREATE",
        "namespace": namespace,
        "userInfo": {"username": "alice"},
        "object": stale,
    }
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    send = connection.exchange if connection else running.request
    response = send("POST", "/validate", review).json["response"]
    return " ".join(response["warnings"]) if response["allowed"] else READ


def create_owner(cluster, kind, namespace, version="v1", group=GROUP):
    new = ref(f"{group}/{version}", kind, "main", namespace)
    return cluster.api.create(new | {"spec": {"nodeSelector": {"pool": "a"}}}).json


@pytest.fixture
def owner(cluster, namespace):
    cluster.install_crd(objects.crd(GROUP, "Goose", "geese"))
    return create_owner(cluster, "Goose", namespace)


@pytest.fixture
def connect(cluster, serve, tmp_path):
    """connect(user, **cluster_fields) starts a server with that kubeconfig, kept in tmp_path."""

    def start(user=None, env=None, **fields):
        user = {"token": cluster.token("alice")} if user is None else user
        place = {"server": cluster.url, "certificate-authority": str(cluster.ca_file)}
        place |= {name.replace("_", "-"): value for name, value in fields.items()}
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": place}],
            "users": [{"name": "u", "user": user}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        return serve(kubeconfig=tmp_path / "kubeconfig", env=env)

    return start


def inline(path):
    return base64.b64encode(path.read_bytes()).decode()


def plugin(directory, **status):
    """A user whose plugin prints `status`. Calling this again changes what it prints."""
    output = {"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status}
    (directory / "output").write_text(json.dumps(output))
    (directory / "plugin").write_text('#!/bin/sh\necho >>"$HERE/runs"\ncat "$HERE/$1"\n')
    (directory / "plugin").chmod(0o700)
    env = [{"name": "HERE", "value": str(directory)}]
    command = {"command": "./plugin", "args": ["output"], "env": env}
    return {"exec": command | {"apiVersion": EXEC_VERSION, "interactiveMode": "Never"}}


@pytest.mark.parametrize("user", ["alice", "bob"])
def test_a_token_and_a_certificate_in_files(cluster, serve, owner, user):
    assert lookup(serve(kubeconfig=cluster.kubeconfig(user)), owner) == READ


def test_a_kubeconfig_that_kubectl_has_flattened(cluster, serve, owner, tmp_path):
    flat = cluster.kubectl("config", "view", "--flatten", user="bob").stdout
    assert "client-key-data" in flat
    (tmp_path / "flat").write_text(flat)
    assert lookup(serve(kubeconfig=tmp_path / "flat"), owner) == READ


def test_merged_files_and_a_chosen_context(cluster, serve, owner, tmp_path):
    (tmp_path / "extra").write_text("contexts: [{name: nobody, context: {cluster: local}}]")
    env = {"KUBECONFIG": f"{tmp_path}/missing:{tmp_path}/extra:{cluster.kubeconfig('bob')}"}
    assert lookup(serve(env=env), owner) == READ
    assert "system:anonymous" in lookup(serve(env=env, flags=["--context=nobody"]), owner)


def test_a_token_file_is_read_again_after_a_401(cluster, connect, owner, tmp_path):
    (tmp_path / "token").write_text("stale\n")
    running = connect({"tokenFile": "token"})
    assert "401" in lookup(running, owner)
    (tmp_path / "token").write_text(cluster.token("alice") + "\n")
    assert lookup(running, owner) == READ


@pytest.mark.parametrize("kind", ["token", "certificate"])
def test_a_plugin_runs_again_after_a_401_and_not_before(cluster, connect, owner, tmp_path, kind):
    running = connect(plugin(tmp_path, token="stale"))
    assert "401" in lookup(running, owner)
    if kind == "token":
        plugin(tmp_path, token=cluster.token("alice"))
    else:
        certificate, key = ((cluster.directory / f"bob.{e}").read_text() for e in ("crt", "key"))
        plugin(tmp_path, clientCertificateData=certificate, clientKeyData=key)
    assert lookup(running, owner) == READ
    (tmp_path / "runs").unlink()
    assert [lookup(running, owner) for _ in range(5)] == [READ] * 5
    assert not (tmp_path / "runs").exists()


def test_a_missing_plugin_gives_its_hint(connect, owner):
    missing = {"command": "./absent", "apiVersion": EXEC_VERSION, "installHint": "Install it."}
    assert "No such file or directory. Install it." in lookup(connect({"exec": missing}), owner)


def test_a_pod_follows_its_rotated_token(cluster, serve, owner, namespace, tmp_path):
    def create_account(name):
        account = cluster.api.create(ref("v1", "ServiceAccount", name, namespace)).json
        return account, cluster.write_pod_credentials(tmp_path, namespace, name)

    first, env = create_account("first")
    running = serve(env=env)
    assert "forbidden" in lookup(running, owner).lower()
    second, _ = create_account("second")
    binding = objects.binding(objects.role("cluster-admin"), second)
    cluster.api.create(binding | {"metadata": {"generateName": "pod-"}})
    cluster.api.delete(first)
    wait_for("the new token to be used", lambda: lookup(running, owner) == READ)


def test_impersonation(cluster, connect, owner):
    user = {"token": cluster.token("admin"), "as": "carol"}
    assert lookup(connect(user), owner) != READ
    assert lookup(connect(user | {"as-groups": ["others", "admins"]}), owner) == READ


def test_the_server_is_verified_unless_that_is_switched_off(binary, connect, owner, tmp_path):
    stranger = inline(server.make_certificates(binary, tmp_path / "other", "127.0.0.1") / "ca.crt")
    no_file = {"certificate_authority": None}
    for fields in (no_file, no_file | {"certificate_authority_data": stranger}):
        assert "certificate verification failed" in lookup(connect(**fields), owner)
    assert lookup(connect(**no_file, insecure_skip_tls_verify=True), owner) == READ


def test_tls_server_name_is_the_name_that_is_verified(connect, owner):
    assert lookup(connect(tls_server_name="kubernetes.default.svc"), owner) == READ
    assert "does not match" in lookup(connect(tls_server_name="other.invalid"), owner)


def test_a_proxy_carries_lookups_on_one_connection(cluster, connect, owner):
    with closing(Relay(cluster.address, as_proxy=True)) as proxy:
        url = f"http://{proxy.address}"
        assert lookup(connect(env={"HTTPS_PROXY": url}), owner) == READ
        assert proxy.connections == 0
        running = connect(proxy_url=url, tls_server_name="kubernetes")
        assert [lookup(running, owner) for _ in range(20)] == [READ] * 20
        # The watches of nodes, namespaces, RuntimeClasses and the owner's kind have one each. The
        # search for NodePools may have opened one more as they started.
        wait_for("the watches", lambda: lookup(running, owner) and proxy.connections >= 5)
        assert proxy.connections <= 6


def test_threads_share_one_client_and_one_run_of_a_plugin(cluster, connect, owner, tmp_path):
    running = connect(plugin(tmp_path, token=cluster.token("alice")))

    def burst(_):
        with closing(running.connect()) as connection:
            return {lookup(running, owner, connection) for _ in range(10)}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(burst, range(8))) == [{READ}] * 8
    assert (tmp_path / "runs").read_text() == "\n"


def test_a_kind_that_comes_late_changes_and_goes(cluster, connect, namespace):
    running = connect()
    group = "late.example.com"
    early = ref(f"{group}/v1", "Ox", "main", namespace)
    early["metadata"]["uid"] = "1"
    assert lookup(running, early) != READ

    for plural, scope, version in [("oxen", "Namespaced", "v1"), ("cattle", "Cluster", "v2")]:
        crd = objects.crd(group, "Ox", plural, scope, version)
        cluster.install_crd(crd)
        home = namespace if scope == "Namespaced" else None
        owner = create_owner(cluster, "Ox", home, version, group) | {"apiVersion": f"{group}/v1"}
        assert lookup(running, owner) == READ
        cluster.api.delete(crd)
        cluster.api.wait_until_gone(crd)
    assert lookup(running, owner) != READ


def test_a_restart_of_the_api_server(cluster, connect, owner):
    running = connect()
    assert lookup(running, owner) == READ
    cluster.restart()
    wait_for("lookups to work again", lambda: lookup(running, owner) == READ)


def test_a_cluster_that_names_no_authority_trusts_ssl_cert_file(binary, cluster, tmp_path):
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": cluster.url}}],
        "users": [{"name": "u", "user": {"token": cluster.token("alice")}}],
    }
    (tmp_path / "config").write_text(json.dumps(config))
    command = [binary, "audit", "--kubeconfig", tmp_path / "config", "-n", "kube-public"]
    assert "certificate" in programs.run(*command, env={}, check=False).stderr
    trusting = programs.run(*command, env={"SSL_CERT_FILE": str(cluster.ca_file)}, check=False)
    assert "Checked" in trusting.stdout
