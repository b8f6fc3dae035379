import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
import waitress
from waitress.channel import HTTPChannel

from dmmd_dash.web.dispatcher import Dispatcher
from dmmd_dash.web.event_loop import run_forever


def echo(environ, start_response):
    body = environ["wsgi.input"].read()
    start_response("200 OK", [("Content-Length", str(len(body)))])
    return [body]


@pytest.fixture
def port(request):
    options = {"host": "127.0.0.1", "port": 0, "connection_limit": 500, "cleanup_interval": 1}
    server = waitress.create_server(echo, channels := {}, channel_timeout=getattr(request, "param", 60), **options)
    (loop := threading.Thread(target=run_forever, args=[channels], daemon=True)).start()
    yield int(server.effective_port)
    server.trigger.pull_trigger(lambda: waitress.wasyncore.close_all(channels))
    loop.join()
    server.task_dispatcher.shutdown()


def echoed(connection, body, **headers):
    connection.request("POST", "/", body, headers)
    return connection.getresponse().read()


def test_answers_arrive_whole_while_connections_come_and_go(port):
    def talk(seed):
        connection, bodies = (
            HTTPConnection("127.0.0.1", port, timeout=30),
            [bytes([seed]) * 7**size for size in range(9)] * 3,
        )
        answers = [
            echoed(connection, body, Connection="keep-alive" if i % 3 else "close") for i, body in enumerate(bodies)
        ]
        connection.request("POST", "/", bodies[-1])  # And leave without the answer.
        connection.close()
        return answers == bodies

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(talk, range(24)))


def test_idle_connections_are_not_asked_at_every_request(port, monkeypatch):
    asked, readable = [], HTTPChannel.readable
    held = [HTTPConnection("127.0.0.1", port, timeout=30) for _ in range(100)]
    assert all(echoed(connection, b"x") for connection in held)
    monkeypatch.setattr("dmmd_dash.web.event_loop.time", type("Stopped", (), {"monotonic": lambda: 0}))
    monkeypatch.setattr(HTTPChannel, "readable", lambda self: asked.append(self) or readable(self))
    assert all(echoed(held[-1], b"x") for _ in range(20))
    assert sum(asked.count(channel) > 1 for channel in set(asked)) == 1


@pytest.mark.parametrize("port", [1], indirect=True)
def test_a_silent_connection_is_closed_in_the_end(port):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        assert connection.recv(1) == b""


def test_views_pass_pictures_and_a_slow_one_holds_up_nobody():
    dispatcher, served, release, done = Dispatcher(), [], threading.Event(), threading.Event()

    def ask(path, then=lambda: None):
        service = lambda: served.append(path) or then()  # noqa: E731
        dispatcher.add_task(SimpleNamespace(requests=[SimpleNamespace(path=path)], service=service))

    with dispatcher._changed:  # So that all of them are waiting when the first is taken.
        ask("/1.webp")
        ask("/slow/_dash-update-component", release.wait)
        ask("/2.webp", done.set)
        ask("/_dash-update-component", lambda: 1 / 0)
    assert done.wait(30)
    assert served == ["/slow/_dash-update-component", "/_dash-update-component", "/1.webp", "/2.webp"]
    release.set()
    dispatcher.shutdown()
