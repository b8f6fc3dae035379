import json

import pytest

from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import create_server


@pytest.fixture
def server(store, monkeypatch):
    monkeypatch.setenv("DMMD_PASSWORD", "sesame")
    return create_server(Workspace(store), "127.0.0.1")


@pytest.fixture
def owner(server):
    client = server.test_client()
    client.post("/login", data={"password": "sesame"})
    return client


@pytest.fixture
def call(server):
    """Run the Dash callback that has this output or input, as the browser would, and return its answer as text."""
    callbacks = [
        each for each in server.test_client().get("/_dash-dependencies").json if not each["clientside_function"]
    ]

    def call(client, name, **values):
        (found,) = [each for each in callbacks if each["output"].lstrip(".").startswith(f"{name}.")] or [
            each for each in callbacks if each["inputs"][0]["id"] == name
        ]
        outputs = [
            dict(zip(("id", "property"), part.split("."), strict=False))
            for part in found["output"].strip(".").split("...")
        ]

        def filled(parts):
            return [[] if "{" in part["id"] else part | {"value": values.get(part["id"])} for part in parts]

        body = {
            "output": found["output"],
            "outputs": [] if found["no_output"] else outputs if len(outputs) > 1 else outputs[0],
            "inputs": filled(found["inputs"]),
            "state": filled(found["state"]),
            "changedPropIds": [],
        }
        response = client.post("/_dash-update-component", json=body)
        assert response.status_code in (200, 204)
        return json.dumps(response.json if response.data else None, ensure_ascii=False)

    return call
