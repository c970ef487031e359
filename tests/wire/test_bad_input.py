"""Whatever arrives gets an answer that names the cause, and the server keeps serving."""

import copy
import json
import re
import subprocess

import pytest

from harness import programs
from harness.server import make_certificates

LIMIT = 16 * 1024 * 1024


@pytest.fixture(autouse=True)
def keeps_serving(server, review):
    yield
    assert "patch" in server.post("/mutate", review("daemonset-create-dry-run")).json["response"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "ends too early"),
        ('{"request": {"uid": "u"', "ends too early"),
        ("{} {}", "byte 3: text after the document"),
        (b"\xff\x00", "invalid JSON at byte 0"),
        ("[" * 100_000, "nested deeper than the limit of 200"),
        ("null", "/apiVersion is absent"),
        ({"apiVersion": "admission.k8s.io/v1beta1"}, 'must be "admission.k8s.io/v1"'),
        ({"apiVersion": "admission.k8s.io/v1", "request": {}}, "/request/uid is missing"),
        ({"apiVersion": "admission.k8s.io/v1", "request": {"uid": 1}}, "uid is a number"),
        ({"apiVersion": "admission.k8s.io/v1", "request": {"uid": "a\0"}}, "uid holds a NUL"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_broken_review_is_a_400(server, body, cause):
    answer = server.post("/validate", body)
    assert answer.status == 400
    assert cause in answer.text


@pytest.mark.parametrize(
    ("method", "path", "content_type", "status", "cause"),
    [
        ("POST", "/mutate", "text/plain", 415, '"text/plain", but must be application/json'),
        ("POST", "/mutate", "application/jsonx", 415, "must be application/json"),
        ("PUT", "/mutate", "application/json", 405, "takes POST, not PUT"),
        ("POST", "/healthz", "application/json", 405, "takes GET"),
        ("POST", "/mutate/%0Amore", "application/json", 404, "no route /mutate/\\x0amore"),
        ("POST", "/metrics", "application/json", 404, "no route /metrics"),
        ("POST", "/mutate", "Application/JSON; charset=utf-8", 200, "patch"),
    ],
)
def test_method_path_and_content_type(server, review, method, path, content_type, status, cause):
    sent = review("daemonset-create-dry-run")
    answer = server.request(method, path, sent, {"Content-Type": content_type})
    assert answer.status == status
    assert cause in answer.text


def test_a_body_at_the_limit_is_judged_and_one_past_it_is_a_413(server, review):
    body = json.dumps(review("daemonset-create-dry-run")).ljust(LIMIT)
    assert "patch" in server.post("/mutate", body).json["response"]
    answer = server.post("/mutate", body + " ")
    assert (answer.status, answer.text) == (
        413,
        f"the body is larger than the limit of {LIMIT} bytes\n",
    )


def test_a_declared_size_past_the_limit_is_refused_before_the_body(server):
    answer = server.post("/mutate", "", {"Content-Length": str(LIMIT + 1)})
    assert answer.status == 413


def test_a_chunked_body_has_the_same_limit(server):
    connection = server.connect()
    chunks = (b" " * (LIMIT // 16) for _ in range(17))
    connection.request("POST", "/mutate", chunks, {"Content-Type": "application/json"})
    assert connection.getresponse().status == 413


def test_a_large_role_is_judged_and_one_too_costly_to_parse_is_allowed(server, review):
    sent = review("clusterrole-update-rules-emptied")
    old = sent["request"]["oldObject"]
    old["metadata"]["labels"] = {"olm.owner": "agent"}
    old["rules"] = [
        {"verbs": ["get"], "apiGroups": [""], "resources": [f"r{i}"]} for i in range(10_000)
    ]
    assert not server.post("/validate", sent).json["response"]["allowed"]
    old["rules"] = [{}] * 1_000_000
    response = server.post("/validate", sent).json["response"]
    assert response["allowed"]
    assert "limit of 48 MiB" in response["warnings"][0]


def test_an_unknown_kind_is_allowed(server, review):
    sent = review("daemonset-create-dry-run")
    sent["request"]["kind"]["group"] = "apps.kruise.io"
    for path in "/mutate", "/validate":
        response = server.post(path, sent).json["response"]
        assert response == {"uid": sent["request"]["uid"], "allowed": True}


def fields(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield (*path, key), child
        if isinstance(child, dict | list) and key not in ("managedFields", "status"):
            yield from fields(child, (*path, key))


def replaced(document, path, value):
    document = parent = copy.deepcopy(document)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return document


ENVELOPE = r"/uid|/operation|/namespace|/userInfo(/username|/groups.*)?|/object/metadata/name"
PLACEMENT = r"/spec(/template(/spec(/nodeSelector.*|/tolerations.*)?)?)?"
# Mutation reads nothing of the old placement but its tolerations.
OLD_SELECTOR = "/request/oldObject/spec/template/spec/nodeSelector"
READ_BY_RULES = {
    route: re.compile(rf"/request({ENVELOPE}|/(object|oldObject)({PLACEMENT}|{more})?)?")
    for route, more in [
        ("/mutate", "/metadata"),
        ("/validate", "/metadata(/name|/labels.*)?|/rules.*"),
    ]
}


@pytest.mark.parametrize(
    "name", ["daemonset-update-node-selector-changed", "clusterrole-update-rules-emptied"]
)
def test_a_wrong_type_at_any_field_is_named_or_harmless(server, review, name):
    original = review(name)
    for path, value in fields(original):
        pointer = "".join(f"/{str(key).replace('/', '~1')}" for key in path)
        for wrong in (None, True, 7, "text", ["x"], {"a": 1}):
            if type(wrong) is type(value):
                continue
            for route, read in READ_BY_RULES.items():
                answer = server.post(route, replaced(original, path, wrong))
                assert answer.status == 400 or answer.json["response"]["allowed"], pointer
                is_read = route != "/mutate" or not pointer.startswith(OLD_SELECTOR)
                if wrong is not None and is_read and read.fullmatch(pointer):
                    assert f"{pointer} is " in answer.text
                elif wrong is not None and READ_BY_RULES["/validate"].fullmatch(pointer):
                    assert answer.text == server.post(route, original).text, pointer


def start_up_error(binary, directory, *flags):
    tls = make_certificates(binary, directory / "tls", "localhost")
    command = [binary, "serve", "--listen", "127.0.0.1:0"]
    command += ["--tls-cert", tls / "tls.crt", "--tls-key", tls / "tls.key", *flags]
    result = subprocess.run(
        command,
        env=programs.isolated_env(directory),
        capture_output=True,
        text=True,
        timeout=30,
        check=False,
    )
    assert result.returncode == 2
    return result.stderr


@pytest.mark.parametrize(
    ("flag", "content", "cause"),
    [
        ("--config", "rules:\n  rbac:\n    mod: warn\n", "line 3: rules/rbac/mod: unknown key"),
        ("--config", "rules: [\n", "line 2: did not find expected node"),
        ("--config", None, "No such file"),
        ("--tls-cert", "not a certificate\n", "certificate"),
        ("--tls-key", "not a key\n", "key"),
        ("--client-ca", "not a certificate\n", "holds no certificate: it is not PEM"),
        ("--kubeconfig", "a: b: c\n", "line 1"),
    ],
)
def test_a_bad_file_stops_start_up(binary, tmp_path, flag, content, cause):
    file = tmp_path / "input"
    if content is not None:
        file.write_text(content)
    error = start_up_error(binary, tmp_path, flag, file)
    assert cause in error.partition(str(file))[2]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--listen", "8443"], "not an address such as"),
        (["--listen", "127.0.0.1:99999"], "not an address such as"),
        (["--lisen", "x"], "unknown flag --lisen; the nearest is --listen"),
        (["--conf", "x"], "unknown flag --conf"),
        (["--config"], "--config needs a value"),
        (["extra"], 'unexpected argument "extra"'),
        (["--shutdown-delay", "5"], '--shutdown-delay: "5" is not a duration'),
        (["--max-connections", "0"], "not a whole number from 1"),
        (["--tls-priority", "NORMAL:+BOGUS"], 'at "+BOGUS"'),
        (["--log-level", "loud"], "not a log level"),
    ],
)
def test_a_bad_flag_stops_start_up(binary, tmp_path, flags, cause):
    assert cause in start_up_error(binary, tmp_path, *flags)


def test_a_port_in_use_stops_start_up(binary, tmp_path, server):
    assert "Address already in use" in start_up_error(binary, tmp_path, "--listen", server.address)
