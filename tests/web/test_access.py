import re

import pytest

from dmmd_dash.analysis.settings import Settings
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import create_server, urls
from tests.helpers import upload, work_off, write_discs


@pytest.fixture
def other(store, tmp_path):
    """A second finished comparison, of other images."""
    id_ = Workspace(store).comparisons.start(
        upload(store, write_discs(tmp_path / "black", {"black": 6})), Settings(encoder="pixels")
    )
    work_off(store)
    return id_


def an_image(store, comparison):
    return store.results.load(comparison).exemplars[0].digest


def test_on_loopback_there_is_no_login(store):
    assert create_server(Workspace(store), "127.0.0.1").test_client().post("/uploads").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
        {"X-Forwarded-For": "203.0.113.5"},
    ],
)
def test_without_a_login_foreign_and_forwarded_requests_are_refused(store, headers):
    assert (
        create_server(Workspace(store), "127.0.0.1").test_client().post("/uploads", headers=headers).status_code == 403
    )


@pytest.mark.parametrize(("host", "public_url"), [("0.0.0.0", ""), (None, ""), ("127.0.0.1", "http://dmmd.example")])
def test_anywhere_else_a_generated_password_is_needed(store, host, public_url, monkeypatch, capsys):
    monkeypatch.setenv("DMMD_PUBLIC_URL", public_url)
    client = create_server(Workspace(store), host).test_client()
    assert client.post("/uploads").status_code == 401
    assert client.post("/login", data={"password": ""}).status_code == 401
    client.post("/login", data={"password": capsys.readouterr().err.split()[5]})
    assert client.post("/uploads").status_code == 200


@pytest.mark.parametrize(
    ("wish", "target"), [("/c/1?view=x", "/c/1?view=x"), ("//evil.example", "/"), ("/\\evil.example", "/")]
)
def test_login_leads_back_but_never_elsewhere(server, wish, target):
    assert server.test_client().post(urls.login(wish), data={"password": "sesame"}).location == target


def test_a_link_gives_its_own_images_and_no_others(server, store, finished, other):
    viewer, link = server.test_client(), urls.shared(store.shares.token(finished))
    own = viewer.get(urls.image(link, an_image(store, finished)))
    assert (own.status_code, own.mimetype) == (200, "image/webp")
    assert "private" in own.headers["Cache-Control"]
    assert viewer.get(urls.image(link, an_image(store, other))).status_code == 404
    assert viewer.get(urls.image(urls.comparison(finished), an_image(store, finished))).status_code == 302
    store.shares.revoke(finished)
    assert viewer.get(urls.image(link, an_image(store, finished))).status_code == 404


@pytest.mark.parametrize("output", ["page", "toolbar", "view", "detail"])
def test_callbacks_answer_the_owner_and_a_live_link_only(server, owner, call, store, finished, output):
    def shows_data(client, path):
        state = {"path": path, "query": "view=differences", "selection": "exemplar=0"}
        return "1970s" in call(client, output, location=state, **state)

    stranger, link = server.test_client(), urls.shared(store.shares.token(finished))
    assert shows_data(owner, urls.comparison(finished))
    assert shows_data(stranger, link)
    assert not shows_data(stranger, urls.comparison(finished))
    assert not shows_data(stranger, urls.shared(finished))
    store.shares.revoke(finished)
    assert not shows_data(stranger, link)


@pytest.mark.parametrize("output", ["past-comparisons", "kept-datasets", "chosen-datasets"])
def test_lists_are_the_owners(server, owner, call, finished, output):
    assert "1970s" in call(owner, output, query="")
    assert "1970s" not in call(server.test_client(), output, query="")


def test_only_the_owner_acts(server, owner, store, finished):
    address = f"/api/v1/comparisons/{finished}/links"
    assert (server.test_client().post(address).status_code, store.shares.links(finished)) == (401, [])
    assert owner.post(address).json["token"] == store.shares.links(finished)[0].token


def test_links_are_built_from_the_public_url(store, finished, call, monkeypatch):
    monkeypatch.setenv("DMMD_PUBLIC_URL", "http://dmmd.example/")
    client = create_server(Workspace(store)).test_client()
    client.post("/login", data={"password": "sesame"})
    client.post(f"/api/v1/comparisons/{finished}/links")
    asked = {"name": "share", "id": finished, "query": "?view=timeline", "origin": "http://localhost", "copy": True}
    answer = call(client, "ask", ask=asked)
    assert f"http://dmmd.example/s/{store.shares.token(finished)}?view=timeline" in answer
    assert "only works on this machine" not in answer


def test_guessing_is_throttled_by_address_and_across_servers(server, store, monkeypatch):
    monkeypatch.setenv("DMMD_PROXIES", "1")
    proxied = create_server(Workspace(store)).test_client()

    def attempt(password, forwarded):
        return proxied.post("/login", data={"password": password}, headers={"X-Forwarded-For": forwarded})

    assert [attempt("guess", f"10.0.0.{i}, 127.0.0.1").status_code for i in range(11)] == [401] * 10 + [429]
    refused = server.test_client().post("/login", data={"password": "sesame"}, headers={"X-Forwarded-For": "192.0.2.1"})
    assert (refused.status_code, int(refused.headers["Retry-After"]) > 500) == (429, True)
    assert attempt("sesame", "192.0.2.7").status_code == 302


def test_the_cookie_and_headers_are_strict(store, monkeypatch):
    monkeypatch.setenv("DMMD_PASSWORD", "sesame")
    monkeypatch.setenv("DMMD_PUBLIC_URL", "https://example.org/dmmd")
    response = create_server(Workspace(store)).test_client().post("/dmmd/login", data={"password": "sesame"})
    assert {"Secure", "HttpOnly", "SameSite=Lax", "Path=/dmmd"} <= set(response.headers["Set-Cookie"].split("; "))
    assert response.location == "/dmmd/"
    assert "unsafe" not in re.search("script-src[^;]*", response.headers["Content-Security-Policy"])[0]


@pytest.mark.parametrize("headers", [{"Origin": "http://evil.example"}, {"Sec-Fetch-Site": "same-site"}])
def test_another_site_cannot_use_the_owners_cookie(owner, headers):
    assert (owner.post("/uploads", headers=headers).status_code, owner.post("/uploads").status_code) == (403, 200)


def test_an_upload_is_never_served_as_it_came(owner, store, tmp_path):
    write_discs(tmp_path / "up", {"red": 3})
    (tmp_path / "up" / "page.csv").write_text("<svg onload=alert(1)>,b\n1,2")
    (tmp_path / "up" / "red0.png").write_bytes((tmp_path / "up" / "red0.png").read_bytes() + b"<script>")
    for dataset in upload(store, tmp_path / "up"):
        for digest in store.datasets.samples(dataset.id, 9):
            response = owner.get(urls.image(urls.dataset(dataset.id), digest, "full"))
            assert response.status_code == 404 if dataset.is_table else response.mimetype == "image/webp"
            assert b"<script>" not in response.data


def test_health_tells_whether_a_worker_is_alive(server, store):
    client = server.test_client()
    assert (client.get("/healthz").json["workers"], client.get("/healthz?worker").status_code) == (0, 503)
    store.workers.beat("one")
    assert client.get("/healthz?worker").json == {"status": "ok", "workers": 1}
