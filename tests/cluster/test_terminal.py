"""What a person at a terminal sees of an audit: progress, and an exec plugin's prompts."""

import json
import os
import pty
import select
import subprocess
from contextlib import contextmanager

import pytest

from harness import programs

VERSION = "client.authentication.k8s.io/v1"
# Like kubelogin it prompts on standard error. Some users are slow, or must be asked.
PLUGIN = """#!/bin/sh
printf 'Sign in to %s: ' "$1" >&2
case $KUBERNETES_EXEC_INFO in
*'"interactive":true'*) read -r token ;;
*) test -t 0 -o "$1" = asking && exit 9; touch "$0.$1"; token=$TOKEN
   while [ "$1" = slow ] && [ ! -e "$0.quick" ]; do sleep 0.1; done ;;
esac
sleep "$PAUSE"
echo '{"apiVersion": "'$VERSION'", "status": {"token": "'$token'"}}'
"""


@pytest.fixture
def audit(binary, cluster, namespace, tmp_path):
    """audit(mode, *contexts) gives a command whose users log in through the plugin."""
    (tmp_path / "plugin").write_text(PLUGIN)
    (tmp_path / "plugin").chmod(0o700)

    def command(mode, *names, pause=0):
        given = {"TOKEN": cluster.token("alice"), "VERSION": VERSION, "PAUSE": str(pause)}
        plugin = {"command": "./plugin", "apiVersion": VERSION, "interactiveMode": mode}
        plugin["env"] = [{"name": name, "value": value} for name, value in given.items()]
        place = {"server": cluster.url, "certificate-authority": str(cluster.ca_file)}
        config = {
            "clusters": [{"name": "c", "cluster": place}],
            "users": [{"name": n, "user": {"exec": plugin | {"args": [n]}}} for n in names],
            "contexts": [{"name": n, "context": {"cluster": "c", "user": n}} for n in names],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        contexts = [f"--context={name}" for name in names]
        return [binary, "audit", "--kubeconfig", tmp_path / "config", "-n", namespace, *contexts]

    return command


class Terminal:
    def __init__(self, command):
        self.descriptor, far_end = pty.openpty()
        self.screen = b""
        # As in a shell, the terminal controls the process, so only its group may read there.
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
            env=os.environ | {"TERM": "xterm"},
        )
        os.close(far_end)

    def wait_for(self, text, count=1):
        while self.screen.count(text) < count:
            assert select.select([self.descriptor], [], [], 30)[0], self.screen
            self.screen += os.read(self.descriptor, 4096)

    def type(self, text):
        os.write(self.descriptor, text.encode())


@contextmanager
def at_a_terminal(command):
    terminal = Terminal(command)
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.descriptor)


@pytest.mark.parametrize(("mode", "pause"), [("IfAvailable", 4), ("Always", 0)])
def test_a_plugin_asks_and_no_deadline_hurries_the_answer(cluster, audit, mode, pause):
    with at_a_terminal([*audit(mode, "east", pause=pause), "--request-timeout=3s"]) as terminal:
        terminal.wait_for(b"Sign in to east: ")
        terminal.type(cluster.token("alice") + "\n")
        terminal.wait_for(b"Checked 0 objects")
        assert terminal.process.wait(30) == 0
    progress, _, report = terminal.screen.rpartition(b"\r\x1b[K")
    assert b"Reading DaemonSets" in progress and report.startswith(b"Cluster east at ")


def test_a_plugin_that_may_not_read_is_still_heard(audit):
    with at_a_terminal(audit("Never", "east")) as terminal:
        terminal.wait_for(b"Checked 0 objects")
    assert b"Sign in to east: " in terminal.screen


def test_plugins_take_turns_and_no_progress_is_drawn_over_a_prompt(cluster, audit):
    with at_a_terminal(audit("Always", "east", "west")) as terminal:
        for turn in (1, 2):
            terminal.wait_for(b"Sign in to ", turn)
            while select.select([terminal.descriptor], [], [], 1.2)[0]:
                terminal.screen += os.read(terminal.descriptor, 4096)
                assert b"\x1b" not in terminal.screen.rpartition(b"Sign in to ")[2]
            assert terminal.screen.count(b"Sign in to ") == turn
            terminal.type(cluster.token("alice") + "\n")
        terminal.wait_for(b"Checked 0 objects")
        assert terminal.process.wait(30) == 0


def test_among_several_only_a_plugin_that_needs_input_takes_a_turn(cluster, audit):
    with at_a_terminal(audit("IfAvailable", "slow", "asking", "quick")) as terminal:
        terminal.wait_for(b"Sign in to asking: ", 2)
        terminal.type(cluster.token("alice") + "\n")
        terminal.wait_for(b"Checked 0 objects")
        assert terminal.process.wait(30) == 0


def test_with_no_terminal_a_plugin_is_told_so_or_refused(audit):
    slow = audit("IfAvailable", "east", "west", pause=4)
    said = programs.run(*slow, "--request-timeout=3s").stderr.splitlines()
    assert [line for line in said if "waiting for" not in line] == []
    refused = programs.run(*audit("Always", "east"), check=False)
    assert refused.returncode == 2 and "no terminal" in refused.stderr
