import os
import shutil
import socket
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.steps import compare_by_pixels, drop, expect_painted, open_view
from tests.helpers import ROOT, serving, wait_for


@pytest.fixture
def site(store, tmp_path):
    """The documented configuration, with only its two addresses changed."""
    if not shutil.which("nginx"):
        (pytest.fail if os.environ.get("DMMD_TEST_DATABASE_URL") else pytest.skip)("needs nginx on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    site = "http://{}:{}/dmmd/".format(*address)
    with serving(store.folder, DMMD_PASSWORD="sesame", DMMD_PUBLIC_URL=site, DMMD_PROXIES="1") as inner:
        server = (ROOT / "docs/deploy/nginx.conf").read_text().replace("http://web:8050", inner)
        server = server.replace("listen 8080", "listen {}:{}".format(*address))
        scratch = "".join(
            f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        main = f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ {scratch}\n{server} }}"
        (tmp_path / "nginx.conf").write_text(main)
        with subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as nginx:
            try:
                wait_for((tmp_path / "pid").exists)
                yield site
            finally:
                nginx.terminate()


@pytest.mark.thorough
def test_from_login_to_a_link_that_is_revoked_under_a_prefix(site, new_page, decades):
    page, viewer = new_page(), new_page()
    page.goto(site)
    page.get_by_label("Password").fill("sesame")
    page.keyboard.press("Enter")
    expect(page.locator(".dropzone")).to_be_visible()
    drop(page, decades)
    compare_by_pixels(page)
    open_view(page, "Bubbles")
    page.get_by_role("button", name="Share").click()
    first = page.get_by_label("Share link").input_value()
    page.get_by_label("Expiry of link 1").select_option("7")
    expect(page.get_by_role("dialog")).to_contain_text("Expires on")
    page.get_by_role("button", name="Make another link").click()
    expect(page.get_by_label("Earlier link 1")).to_have_value(first)
    assert first.startswith(f"{site}s/")
    viewer.goto(first)
    viewer.locator(".bubble").first.click()
    expect_painted(viewer.locator(".portrait img"))
    page.get_by_label("Revoke link 2").click()
    expect(page.locator(".share-link")).to_have_count(1)
    viewer.reload()
    expect(viewer.locator("h1")).to_contain_text("does not work any more")
    viewer.goto(page.get_by_label("Share link").input_value())
    expect(viewer.locator(".bubble").first).to_be_visible()


def test_the_proxy_redirects_by_path_takes_long_addresses_and_logs_no_token(capfd, site):
    def get(path):
        with closing(HTTPConnection(urlsplit(site).netloc)) as connection:
            connection.request("GET", path)
            return connection.getresponse()

    assert get("/dmmd").getheader("Location") == "/dmmd/"
    assert get("/dmmd/healthz?datasets=" + "a" * 20_000).status == 200
    assert get("/elsewhere/s/secret-token").status == 404
    assert "secret-token" not in capfd.readouterr().err
