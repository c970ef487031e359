"""Whoever reads standard error may stop, and the server must not."""

import json
import os
import pty
import socket
import subprocess
from contextlib import closing, contextmanager

import pytest

from harness import programs
from harness.https import Connection
from harness.server import make_certificates, metric

DROPPED = "holdfast_log_lines_dropped_total"
CHANNELS = {
    "pipe": os.pipe,
    "terminal": pty.openpty,
    "socket": lambda: [end.detach() for end in socket.socketpair()],
}


@contextmanager
def overflowed(binary, directory, channel, review):
    """A server that has dropped lines. Gives it, its log, the count, and a way to log more."""
    tls = make_certificates(binary, directory, "127.0.0.1")
    reading, writing = CHANNELS[channel]()
    command = [binary, "serve", "--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"]
    command += ["--tls-cert", tls / "tls.crt", "--tls-key", tls / "tls.key"]
    process = subprocess.Popen(command, stderr=writing, env=programs.isolated_env(directory))
    os.close(writing)
    with open(reading) as log:
        try:
            listening = next(json.loads(line) for line in log if '"listening"' in line)
            write = review("daemonset-create-dry-run")
            write["request"] |= {"dryRun": False, "userInfo": {"username": "x" * 20_000}}
            with closing(Connection(listening["address"], tls / "ca.crt")) as connection:

                def post():
                    assert "patch" in connection.exchange("POST", "/mutate", write).json["response"]
                    return metric(listening["metrics"], DROPPED)

                dropped = max(post() for _ in range(100))
                assert 0 < dropped < 100
                yield process, log, dropped, post
        finally:
            process.kill()
            process.wait()


@pytest.mark.parametrize("channel", CHANNELS)
def test_it_goes_on_answering_and_ends_when_told(binary, tmp_path, review, channel):
    with overflowed(binary, tmp_path, channel, review) as (process, *_):
        process.terminate()
        assert process.wait(30) == 0


def test_a_reader_who_comes_back_gets_whole_lines_and_the_count(binary, tmp_path, review):
    with overflowed(binary, tmp_path, "pipe", review) as (process, log, dropped, post):
        for _ in range(100 - int(dropped)):
            assert json.loads(log.readline())["msg"] == "admission"
        # The queue may not have noticed yet that it is empty.
        while (now := post()) > dropped:
            dropped = now
        notice = json.loads(log.readline())
        assert (notice["msg"], int(notice["count"])) == ("dropped log lines", dropped)
        process.terminate()
        assert [json.loads(line)["msg"] for line in log] == ["admission", "shutting down"]
