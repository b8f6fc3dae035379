"""S3, as moto's server on loopback."""

import logging
import threading
import uuid

import boto3
import fsspec
import numpy as np
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from dmmd_dash.data import files
from tests.helpers import disc


class Bucket:
    """A bucket of red and blue discs, and a record of what was downloaded."""

    def __init__(self):
        self.name, self.downloaded, self.breaking, self.meeting = uuid.uuid4().hex, [], {}, None
        self.denied = set()
        self.url, self._moto = f"s3://{self.name}", DomainDispatcherApplication(create_backend_app)

    def __call__(self, environ, start_response):
        key = environ["PATH_INFO"].removeprefix(f"/{self.name}").lstrip("/")
        if environ["REQUEST_METHOD"] == "GET" and key:
            self.downloaded.append(key)
            if self.meeting and len(self.downloaded) <= self.meeting.parties:
                self.meeting.wait(20)
            if key in self.denied:
                start_response("403 Forbidden", [])
                return [b"<Error><Code>AccessDenied</Code><Message>No</Message></Error>"]
            if self.breaking.get(key):
                self.breaking[key] -= 1
                start_response("400 Bad Request", [])  # A status that the libraries do not retry themselves.
                return [b""]
        return self._moto(environ, start_response)

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)


def served_bucket(monkeypatch):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, made := Bucket(), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    variables = {"ENDPOINT_URL": f"http://127.0.0.1:{server.port}", "EC2_METADATA_DISABLED": "true"}
    for name, value in (
        variables | {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "DEFAULT_REGION": "us-east-1"}
    ).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(files, "_PAUSES", (0, 0))
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    made.client, rng = boto3.Session().client("s3"), np.random.default_rng(0)
    made.client.create_bucket(Bucket=made.name)
    for colour, i in ((colour, i) for colour in ("red", "blue") for i in range(9)):
        made.put(f"photos/{colour}/{i}.png", disc(rng, colour))
    yield made
    server.shutdown()
