"""What the other tests take for granted about scripts/control-plane.sh."""

from harness.api import ref


def test_a_client_certificate_names_its_user(cluster):
    whoami = cluster.kubectl(
        "auth", "whoami", "-o=jsonpath={.status.userInfo.username}", user="bob"
    )
    assert whoami.stdout == "bob"


def test_restarting_the_api_server_keeps_its_address_and_data(cluster, namespace):
    pid_file = cluster.directory / "kube-apiserver.pid"
    before = pid_file.read_text()
    cluster.restart()
    assert pid_file.read_text() != before
    assert cluster.api.exists(ref("v1", "Namespace", namespace))
