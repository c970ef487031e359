"""An API server that is down, or that accepts and never answers, which a real one cannot be told
to do."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.server import metric
from harness.wait import wait_for


@pytest.fixture
def silent_api():
    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        listener.settimeout(30)
        yield listener


@pytest.fixture
def kubeconfig(silent_api, tmp_path):
    cluster = {
        "server": f"https://127.0.0.1:{silent_api.getsockname()[1]}",
        "insecure-skip-tls-verify": True,
    }
    settings = {
        "clusters": [{"name": "c", "cluster": cluster}],
        "users": [{"name": "u", "user": {"token": "t"}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "c",
    }
    (tmp_path / "kubeconfig").write_text(json.dumps(settings))
    return tmp_path / "kubeconfig"


@pytest.fixture
def owned(review):
    sent = review("daemonset-update-node-selector-changed")
    sent["request"]["object"]["metadata"]["name"] = "aide-example"
    return sent


def ask(server, path, sent):
    return server.connect().exchange("POST", path, sent).json["response"]


def accept_watches(silent_api):
    """The server's first two connections are for its lists of nodes and namespaces."""
    return [silent_api.accept()[0] for _ in range(2)]


def assert_unknown(response):
    assert response["allowed"]
    assert "its owner FileIntegrity example is unknown" in response["warnings"][0]


def test_an_unreachable_api_server_allows_with_a_warning(serve, silent_api, kubeconfig, owned):
    silent_api.close()
    assert_unknown(ask(serve(kubeconfig=kubeconfig), "/validate", owned))


def test_a_waiting_review_holds_up_no_other(serve, silent_api, kubeconfig, owned, review):
    def overtakes():
        """On a busy machine the first may reach its deadline meanwhile, so it takes tries."""
        waiting = pool.submit(ask, server, "/validate", owned)
        with silent_api.accept()[0]:
            unowned = ask(server, "/mutate", review("daemonset-create-dry-run"))
            was_first = metric(server.metrics_address, "holdfast_lookups_total") == len(answered)
            answered.append(waiting.result())
        assert "the nodes cannot be read" in unowned["warnings"][0]
        assert_unknown(answered[-1])
        return was_first

    server = serve(kubeconfig=kubeconfig)
    held, answered = accept_watches(silent_api), []
    with ThreadPoolExecutor(1) as pool:
        wait_for("an answer while another review waits", overtakes)
    for connection in held:
        connection.close()


def test_more_waiting_reviews_than_workers_are_all_answered(serve, kubeconfig, owned):
    server = serve(kubeconfig=kubeconfig)
    with ThreadPoolExecutor(150) as pool:
        for response in pool.map(lambda _: ask(server, "/validate?timeout=2s", owned), range(150)):
            assert_unknown(response)


def test_sigterm_goes_unready_keeps_answering_and_finishes_what_it_has(
    serve, silent_api, kubeconfig, owned
):
    server = serve(kubeconfig=kubeconfig, flags=["--shutdown-delay", "1h"])
    held = accept_watches(silent_api)
    wait_for("readiness despite stalled lists", lambda: server.request("GET", "/readyz").ok)
    server.process.terminate()
    server.wait_for_log("shutting down")
    unready = server.request("GET", "/readyz")
    assert (unready.status, unready.headers["Connection"]) == (503, "close")
    assert server.request("GET", "/healthz").status == 200
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(ask, server, "/validate", owned)
        with silent_api.accept()[0]:
            server.process.terminate()  # The second signal ends the delay.
            assert_unknown(waiting.result())
    wait_for("the exit", lambda: server.process.poll() is not None)
    assert server.process.returncode == 0
    for connection in held:
        connection.close()
