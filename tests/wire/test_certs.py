"""`holdfast certs`, the controller's flags, and a server whose certificate files change."""

import resource
import signal
import ssl
import subprocess

import pytest

from harness import programs, server
from harness.wait import wait_for

FILES = ["ca.crt", "ca.key", "tls.crt", "tls.key"]


def certs(binary, directory, *flags):
    return programs.run(binary, "certs", "--dir", directory, *flags, check=False)


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_openssl_accepts_the_chain_for_each_host_and_no_other(binary, tmp_path):
    out = server.make_certificates(binary, tmp_path / "new/er", "a.b.svc", "127.0.0.1", "::1")

    def verifies(*name):
        strict = ("-x509_strict", "-purpose", "sslserver", "-CAfile", out / "ca.crt")
        done = programs.run("openssl", "verify", *strict, *name, out / "tls.crt", check=False)
        return done.returncode == 0

    assert verifies("-verify_hostname", "a.b.svc")
    assert verifies("-verify_ip", "127.0.0.1")
    assert verifies("-verify_ip", "::1")
    assert not verifies("-verify_hostname", "c.b.svc")
    modes = {path.name: path.stat().st_mode & 0o777 for path in out.iterdir()}
    assert modes == {name: 0o600 if name.endswith(".key") else 0o644 for name in FILES}


@pytest.mark.parametrize("name", FILES)
def test_one_existing_file_stops_all_four_unless_forced(binary, tmp_path, name):
    (tmp_path / name).write_text("mine")
    done = certs(binary, tmp_path, "--host=a")
    assert (done.returncode, contents(tmp_path)) == (2, {name: b"mine"})
    assert f"{name} already exists; --force" in done.stderr

    assert certs(binary, tmp_path, "--host=a", "--force").returncode == 0
    assert sorted(contents(tmp_path)) == FILES
    assert (tmp_path / "tls.key").stat().st_mode & 0o777 == 0o600
    ssl.create_default_context().load_cert_chain(tmp_path / "tls.crt", tmp_path / "tls.key")


def test_a_failed_write_leaves_the_old_files(binary, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    before = contents(server.make_certificates(binary, tmp_path, "a"))
    hosts = [f"--host=only-the-third-file-is-too-large-{i}" for i in range(20)]
    command = [binary, "certs", "--dir", tmp_path, "--force", *hosts]
    done = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert "tls.crt: File too large" in done.stderr
    assert (done.returncode, contents(tmp_path)) == (2, before)


@pytest.mark.parametrize("flag", ["--host=", "--host=a:443", "--host=a,b", "--lifetime=0s"])
def test_a_bad_value_writes_nothing(binary, tmp_path, flag):
    done = certs(binary, tmp_path / "out", "--host=a", flag)
    assert (done.returncode, contents(tmp_path)) == (2, {})
    assert flag.split("=")[0] in done.stderr


def test_a_server_swaps_its_pair_only_for_a_whole_and_current_one(binary, serve, tmp_path):
    running = serve(flags=["--tls-refresh=20ms"])
    served = running.directory / "tls"
    host, port = running.address.split(":")

    def presented():
        return ssl.get_server_certificate((host, int(port)))

    def install(source, *names):
        for name in names:
            (served / name).write_bytes((source / name).read_bytes())

    old = presented()
    new = server.make_certificates(binary, tmp_path / "new", host)
    install(new, "tls.crt")
    running.wait_for_log("keeping the certificate in use")
    assert presented() == old
    install(new, "tls.key")
    wait_for("the new certificate", lambda: presented() == (new / "tls.crt").read_text())

    stale = tmp_path / "stale"
    certs(binary, stale, "--host=a", "--lifetime=1s")
    check = ("openssl", "x509", "-checkend", "0", "-in", stale / "tls.crt")
    wait_for("it to expire", lambda: programs.run(*check, check=False).returncode)
    install(stale, "tls.crt", "tls.key")
    wait_for("the refusal", lambda: "has expired" in running.log_text)
    assert presented() == (new / "tls.crt").read_text()


MANAGED = ["--ca-secret=ca", "--tls-secret=tls", "--webhook-configuration=w", "--host=a"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "no cluster is configured"),
        (MANAGED[:3], "also needs --host"),
        ([*MANAGED, "--tls-secret=ca"], "must differ"),
        ([*MANAGED, "--tls-secret=ns/tls"], '--tls-secret: "ns/tls" is not a name'),
        ([*MANAGED, "--host=a b"], "is not a DNS name"),
        ([*MANAGED, "--ca-lifetime=1d"], "at least --tls-lifetime"),
        ([*MANAGED, "--tls-lifetime=5m"], "at least four times"),
        ([*MANAGED, "--certificate-check-interval=0s"], "more than 0"),
    ],
)
def test_the_controller_refuses_flags_that_cannot_work(binary, tmp_path, flags, cause):
    env = programs.isolated_env(tmp_path)
    done = programs.run(binary, "controller", "--namespace=n", *flags, env=env, check=False)
    assert done.returncode == 2
    assert cause in done.stderr
