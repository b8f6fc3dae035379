"""What holds throughout the API: tokens, idempotency keys, pages, and its own schema."""

import io

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.strategies import booleans
from schemathesis.specs.openapi import checks

from dmmd_dash.cli import main
from dmmd_dash.services.workspace import Workspace
from tests.helpers import everything_stored, work_off

API = "/api/v1"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_token_is_shown_once_stored_hashed_and_works_until_revoked(server, owner, store, capsys):
    assert main(["token", "create", "cron"]) == 0
    (first,) = capsys.readouterr().out.split()
    asked = {"json": {"name": "ci"}, "headers": {"Idempotency-Key": "k"}}
    second, client = owner.post(f"{API}/tokens", **asked).json["token"], server.test_client()
    assert (main(["token", "list"]), main(["token", "create", "cron"])) == (0, 2)
    told = [capsys.readouterr().out, owner.get(f"{API}/tokens").text, owner.post(f"{API}/tokens", **asked).text]
    assert all("cron" in text and "ci" in text for text in told[:2])
    assert not any(token[-20:] in repr([told, everything_stored(store)]) for token in (first, second))

    def statuses(path="/datasets"):
        return [client.get(API + path, headers=bearer(token)).status_code for token in (first, second, first[:-1])]

    assert (statuses(), statuses("/tokens")) == ([200, 200, 401], [403, 403, 401])
    assert (main(["token", "revoke", "ci"]), statuses()) == (0, [200, 401, 401])
    assert (owner.delete(f"{API}/tokens/cron").status_code, statuses()) == (204, [401] * 3)


def test_a_post_that_is_repeated_with_its_key_is_done_once(owner, store):
    def send(content, key="k"):
        form = {"files": (io.BytesIO(content), "rows.csv")} if content else {}
        return owner.post(f"{API}/datasets/upload", data=form, headers={"Idempotency-Key": key})

    assert send(b"").status_code == 400, "which leaves the key free"
    first, again, other = send(b"x\n1\n2"), send(b"x\n1\n2"), send(b"x\n3\n4")
    assert (again.status_code, again.json, again.headers["Idempotent-Replayed"]) == (202, first.json, "true")
    assert (other.status_code, len(owner.get(f"{API}/jobs").json["items"])) == (409, 1)
    assert send(b"x\n3\n4", "another").json["id"] != first.json["id"]


def test_pages_give_each_entry_once_and_agree_with_the_result(owner, store, labelled):
    def entries(address):
        while address:
            page = owner.get(address).json
            yield from page["items"]
            address = page["next"]

    comparison, address = Workspace(store).open(labelled), f"{API}/comparisons/{labelled}"
    assert list(entries(f"{address}/items?limit=37")) == comparison.items().to_pylist()
    findings = owner.get(f"{address}/result").json["findings"]
    assert list(entries(f"{address}/findings?limit=1")) == findings != []
    assert sorted(own["name"] for own in entries(f"{API}/datasets?limit=1")) == ["live", "train"]
    assert owner.get(f"{API}/datasets?limit=0").status_code == 400


@pytest.fixture
def schema(server, store, labelled):
    """The description, with every route's arguments leading to something half of the time."""
    workspace = Workspace(store)
    monitor = workspace.monitors.start_from_comparison("m", labelled, "train", 2, 0, None)
    work_off(store)
    headers = bearer(workspace.sharing.create_token("test")[1])
    real = {
        "id_": labelled,
        "monitor": monitor.monitor_id,
        "number": 1,
        "job": monitor.id,
        "dataset": store.datasets.newest(1)[0].id,
    }
    return schemathesis.openapi.from_wsgi(f"{API}/openapi.json", server, headers=headers), headers, real


@pytest.mark.thorough
def test_every_route_is_described_and_answers_as_described(server, schema):
    described, headers, real = schema
    operations = [result.ok() for result in described.get_all_operations()]
    rules = [rule for rule in server.url_map.iter_rules() if rule.rule.startswith(API) and "<path:" not in rule.rule]
    assert len(operations) == sum(len(rule.methods - {"HEAD", "OPTIONS"}) for rule in rules) - 1  # But for itself.
    wanted = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    succeeded = set()
    # What deletes comes last, and a part before its whole.
    for operation in sorted(operations, key=lambda own: (own.method.lower() == "delete", -len(own.path))):

        @seed(0)
        @settings(
            max_examples=12,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(
            operation.as_strategy() | operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE),
            booleans(),
        )
        def check(case, is_real):
            if is_real:
                case.path_parameters |= {name: real[name] for name in real.keys() & case.path_parameters}
            if isinstance(case.body, dict):
                case.body.pop("notify", None)  # No alert may be aimed at a random address.
            case.headers.pop("Authorization", None)
            if case.call_and_validate(headers=headers, checks=wanted).status_code < 300:
                succeeded.add(case.operation.label)

        check()
    assert len(succeeded) > len(operations) / 2
