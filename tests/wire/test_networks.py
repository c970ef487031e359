"""Where kubectl connects, Holdfast connects: proxies, logins and dropped connections."""

import base64
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import parse_qs

import pytest
import yaml

from fake_api import FakeProxy, kubeconfig
from harness import programs
from harness.wait import PATIENCE_S


def audit(binary, flags, env=None):
    return programs.run(binary, "audit", *flags, env=env or {}, check=False)


# All three hosts are this machine, but none is spelt so that Go would keep it from a proxy.
@pytest.mark.parametrize(
    ("host", "variables", "is_proxied"),
    [
        ("api.localhost", {"HTTPS_PROXY": "socks5://{proxy}"}, True),
        ("api.localhost", {"https_proxy": "{proxy}", "NO_PROXY": ".api.localhost"}, True),
        ("api.localhost", {"HTTPS_PROXY": "http://me:p@s%20s@{proxy}"}, True),
        ("api.localhost", {"HTTPS_PROXY": "https://{proxy}"}, True),
        ("LocalHost", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "localhost:1"}, True),
        ("LocalHost", {"HTTPS_PROXY": "{proxy}", "no_proxy": "a, localhost:{port}"}, False),
        ("LocalHost", {"ALL_PROXY": "{proxy}", "all_proxy": "{proxy}"}, False),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "0.0.0.0/8"}, False),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "a,*"}, False),
        ("0.0.0.0", {"HTTP_PROXY": "{proxy}"}, False),
    ],
)
@pytest.mark.usefixtures("kubernetes_programs")
def test_it_takes_the_way_that_kubectl_takes(
    binary, fake_api, tmp_path, host, variables, is_proxied
):
    api = fake_api()
    place = f"{host}:{api.server_port}"
    flags = kubeconfig(tmp_path / "config", {"c": api.entry | {"server": f"https://{place}"}})
    with closing(FakeProxy(api, api.tls if "https:" in str(variables) else None)) as proxy:
        env = {n: v.format(proxy=proxy.address, port=api.server_port) for n, v in variables.items()}
        env |= {"PATH": programs.search_path(), "HOME": str(tmp_path)}
        programs.run("kubectl", *flags, "get", "--raw", "/api/v1", env=env)
        by_kubectl, proxy.asked = proxy.asked, set()
        assert audit(binary, flags, env).returncode == 0
        assert proxy.asked == by_kubectl
    assert [target for target, _ in by_kubectl] == [place.lower()] * is_proxied


def test_a_read_that_is_cut_off_or_put_off_is_tried_again(binary, fake_api, tmp_path):
    faults = ["silence", "half", "later"]

    def fault(request):
        if not faults or not request.route.endswith("/daemonsets"):
            return False
        kind, request.close_connection = faults.pop(), True
        if kind == "half":
            request.answer(200, {}, {"Content-Length": 99})
        return kind != "later" or request.answer(503, {}, {"Retry-After": 1})

    done = audit(binary, kubeconfig(tmp_path / "config", {"c": fake_api(fault=fault).entry}))
    assert (done.returncode, faults) == (0, [])


def test_a_proxy_that_refuses_a_password_is_asked_once(binary, fake_api, tmp_path):
    tunnels = []
    proxy = fake_api(fault=lambda r: not tunnels.append(r.command) and r.answer(407))
    entry = proxy.entry | {"proxy-url": proxy.url.replace("//", "//me:wrong@")}
    done = audit(binary, kubeconfig(tmp_path / "config", {"c": entry}))
    assert (done.returncode, tunnels) == (2, ["CONNECT"]) and "407" in done.stderr


def test_a_password_is_sent_and_never_shown(binary, fake_api, tmp_path):
    api = fake_api()
    in_url = api.entry | {"server": api.url.replace("//", "//me:hunter%32@")}
    for entry, user in (in_url, {"as": ""}), (api.entry, {"username": "me", "password": "hunter2"}):
        done = audit(binary, [*kubeconfig(tmp_path / "config", {"c": entry}, user), "-ojson"])
        assert done.returncode == 0 and "hunter" not in done.stdout
    assert api.logins == {"Basic " + base64.b64encode(b"me:hunter2").decode()}


def id_token(seconds_left):
    claims = json.dumps({"exp": time.time() + seconds_left, "sub": "???>>>"}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


class Issuer:
    """Takes each refresh token once, and the client's secret only in the form."""

    def __init__(self, fake_api):
        self.api = fake_api(fault=self.answer)
        self.refresh_token, self.tokens = "hunter2&", {"id_token": id_token(3600)}

    def answer(self, request):
        if request.route == "/realm/.well-known/openid-configuration":
            return request.answer(200, {"token_endpoint": f"{self.api.url}/token?p=1"})
        wanted = {"grant_type": "refresh_token", "refresh_token": self.refresh_token}
        wanted |= {"client_id": "me", "client_secret": "s"}
        if parse_qs(request.body) != {key: [value] for key, value in wanted.items()}:
            refusal = {"error": "invalid_grant", "error_description": request.body}
            return request.answer(400, refusal)
        self.refresh_token += "+"
        tokens = self.tokens | {"access_token": "a", "refresh_token": self.refresh_token}
        return request.answer(200, tokens, {"Content-Type": "application/json"})

    def user(self, token):
        config = {"idp-issuer-url": f"{self.api.url}/realm/", "client-id": "me"}
        config |= {"client-secret": "s", "id-token": token, "refresh-token": self.refresh_token}
        config["idp-certificate-authority"] = self.api.entry["certificate-authority"]
        return {"auth-provider": {"name": "oidc", "config": config}}


@pytest.mark.usefixtures("kubernetes_programs")
def test_oidc_renews_a_token_once_and_stores_what_kubectl_would(binary, fake_api, tmp_path):
    issuer, api, path = Issuer(fake_api), fake_api(), tmp_path / "config"
    clusters = dict.fromkeys(["a", "b", "c"], api.entry)
    fresh = id_token(600)
    flags = kubeconfig(path, clusters, issuer.user(fresh))
    written = path.read_text()
    assert audit(binary, flags).returncode == 0
    assert (api.logins, path.read_text()) == ({f"Bearer {fresh}"}, written)

    kubeconfig(path, clusters, issuer.user(id_token(-1)))
    path.chmod(0o640)
    (tmp_path / "link").symlink_to(path)
    assert audit(binary, ["--kubeconfig", tmp_path / "link", "--all-contexts"]).returncode == 0
    assert issuer.refresh_token == "hunter2&+"
    kubeconfig(tmp_path / "wanted", clusters, issuer.user(issuer.tokens["id_token"]))
    assert yaml.safe_load(path.read_text()) == json.loads((tmp_path / "wanted").read_text())
    assert (tmp_path / "link").is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert list(tmp_path.glob("config.*")) == []
    env = {"PATH": programs.search_path(), "HOME": str(tmp_path)}
    programs.run("kubectl", *flags, "get", "--raw", "/api/v1", env=env)
    assert api.logins == {f"Bearer {fresh}", f"Bearer {issuer.tokens['id_token']}"}


def test_oidc_takes_turns_with_other_processes_and_reads_a_pipe(binary, fake_api, tmp_path):
    issuer, path = Issuer(fake_api), tmp_path / "config"
    flags = kubeconfig(path, {"c": fake_api().entry}, issuer.user(id_token(-1)))
    together, answer = threading.Barrier(3, timeout=PATIENCE_S), issuer.answer

    def answer_together(request):
        if request.command == "GET":
            together.wait()
        return answer(request)

    issuer.api.fault = answer_together
    with ThreadPoolExecutor(3) as pool:
        assert [d.stderr for d in pool.map(lambda _: audit(binary, flags), range(3))] == [""] * 3
    assert issuer.refresh_token == "hunter2&+"
    programs.run(binary, "audit", "--kubeconfig=/dev/stdin", env={}, stdin=path.read_text())


def test_oidc_that_fails_keeps_the_refresh_token_and_does_not_show_it(binary, fake_api, tmp_path):
    issuer, path = Issuer(fake_api), tmp_path / "config"
    flags = kubeconfig(path, {"c": fake_api().entry}, issuer.user(""))
    issuer.tokens = {}
    (tmp_path / "config.lock").touch()
    assert "gave no id_token" in audit(binary, flags).stderr
    assert yaml.safe_load(path.read_text())["users"][0]["user"] == issuer.user("")
    assert issuer.refresh_token == "hunter2&+"

    issuer.refresh_token, written = "revoked", path.read_text()
    said = audit(binary, flags).stderr
    assert "400 invalid_grant" in said and "hunter2" not in said and path.read_text() == written
