"""A monitor loses nothing to kills, to batches that arrive together, or to a receiver of alerts that is down."""

import json
import logging
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from dmmd_dash.cli import main
from dmmd_dash.services import alerts
from dmmd_dash.services.alerts import checked_destination
from dmmd_dash.services.workspace import Workspace
from tests.helpers import embeddings

# Kills itself just before the first SQL statement that begins so.
KILLED = """
import os, signal, sys
from sqlalchemy import Engine, event
from dmmd_dash.cli import main
kill = lambda: os.kill(os.getpid(), signal.SIGKILL)
event.listen(Engine, "before_cursor_execute", lambda *a: a[2].startswith(sys.argv[1]) and kill())
main(sys.argv[2:])
"""


@pytest.fixture
def receiver():
    """A webhook on this machine. It answers with its `status`, and keeps what it has `accepted`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            content = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.accepted += [content] * (server.status == 200)
            self.send_response(server.status if self.path == "/hushed?key=a%2Bb&v=1" else 403)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.accepted, server.url = (
            200,
            [],
            f"http://127.0.0.1:{server.server_port}/hushed?key=a%2Bb&v=1",
        )
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def add(store, tmp_path, receiver):
    """Makes the monitor “m”. Returns a function that gives the arguments which add a week."""

    def saved(seed, size, planted):
        np.save(file := tmp_path / f"{seed}.npy", embeddings(np.random.default_rng(seed), size, planted))
        return str(file)

    assert main(["monitor", "create", "m", saved(0, 200, None), "--notify", receiver.url]) == 0
    return lambda week, planted=None: ["monitor", "add", "m", saved(week, 80, planted), "--name", f"week {week}"]


def history(store):
    return (monitors := Workspace(store).monitors).history(monitors.get("m"))


def test_batches_that_arrive_together_are_each_judged_once(store, add, receiver):
    commands = [add(1), add(2, {20: 30}), add(2, {20: 30}), add(3)]
    processes = [subprocess.Popen([sys.executable, "-m", "dmmd_dash", *arguments]) for arguments in commands]
    assert [process.wait() for process in processes] == [0, 1, 1, 0]
    batches = history(store).batches
    assert [batch.number for batch in batches] == [1, 2, 3]
    assert (sorted(batch.name for batch in batches), len(receiver.accepted)) == (["week 1", "week 2", "week 3"], 1)


def test_a_killed_batch_is_there_whole_or_not_at_all_and_its_alert_goes_once(store, add, receiver):
    arguments = add(1, {20: 30})
    for statement, kept in [("INSERT INTO comparisons", 0), ("INSERT INTO followed", 0), ("UPDATE batches", 1)]:
        assert subprocess.call([sys.executable, "-c", KILLED, statement, *arguments]) == -signal.SIGKILL
        assert (len(history(store).batches), len(history(store).followed), receiver.accepted) == (kept, kept, [])
    assert main(arguments) == 1
    assert (len(history(store).batches), len(receiver.accepted), main(["check"])) == (1, 1, 0)
    assert len(list((store.folder / "results").iterdir())) == 2


def test_an_alert_is_sent_for_each_alarm_and_retried_and_its_url_is_never_told(
    store, add, receiver, monkeypatch, capsys, caplog
):
    caplog.set_level(logging.DEBUG, "dmmd_dash"), caplog.set_level(logging.INFO)
    monkeypatch.setattr(alerts, "_PAUSES", (0, 0))
    monkeypatch.setattr(alerts, "_FIRST_WAIT", 0)
    monkeypatch.setenv("DMMD_PUBLIC_URL", "https://example.org/dmmd")
    assert (main(add(1)), receiver.accepted) == (0, [])
    receiver.status = 500
    assert (main(add(2, {20: 30})), main(["monitor", "show", "m", "--json", "-"])) == (1, 0)
    said = "".join(capsys.readouterr())
    assert (said.count("“week 2” could not be delivered"), "hushed" in said + caplog.text) == (2, False)

    receiver.status = 200
    for _ in range(2):
        Workspace(store).alerts.send_due()
    (alert,), (_, batch) = receiver.accepted, history(store).batches
    assert (alert["title"], batch.alert, batch.alert_attempts) == ("m: alarm in week 2", "sent", 4)
    link = f"https://example.org/dmmd/m/{batch.monitor_id}?batch=2"
    assert alert["message"].splitlines() == [batch.verdict.sightings[0].text, link]


@pytest.mark.parametrize("url", ["https://hooks.example.com/a/b", "http://example.com", "https://example.com/a?b=c"])
def test_a_webhook_needs_no_query(url):
    assert checked_destination(url) == url
