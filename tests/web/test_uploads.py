import json
import shutil
from pathlib import Path

import pytest

from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import create_server, urls
from tests.helpers import upload, write_discs, write_metadata


def last_line(response):
    return json.loads(response.text.splitlines()[-1])


def finished_sizes(client, store, id_):
    return {each.name: each.size for each in store.datasets.get(client.post(f"/uploads/{id_}/finish").json["datasets"])}


def test_an_archive_arrives_in_pieces_and_resumes_where_it_broke_off(owner, store, decades, tmp_path):
    content = Path(shutil.make_archive(tmp_path / "packed", "gztar", decades)).read_bytes()
    id_ = owner.post("/uploads?fingerprint=abc").json["id"]

    def send(start, stop):
        return owner.post(f"/uploads/{id_}/archive?name=a.tgz&offset={start}", data=content[start:stop]).json["size"]

    assert [send(0, 1000), send(0, 1000), send(5000, 6000)] == [1000] * 3
    assert "cut short" in last_line(owner.post(f"/uploads/{id_}/unpack?name=a.tgz"))["error"]
    assert owner.post("/uploads?fingerprint=abc").json["id"] == id_
    assert send(1000, None) == len(content)
    assert last_line(owner.post(f"/uploads/{id_}/unpack?name=a.tgz")) == {"done": True}
    assert finished_sizes(owner, store, id_) == {"1970s": 42, "1980s": 42, "1990s": 42}
    assert not list((store.folder / "incoming").iterdir())
    assert owner.post(f"/uploads/{id_}/files", data={"paths": "[]"}).status_code == 400


@pytest.mark.parametrize("allowed", [True, False])
def test_server_folders_import_only_from_allowed_roots(store, decades, tmp_path, monkeypatch, allowed):
    outside = write_discs(tmp_path / "discs-private", {"black": 2})
    (decades / "1970s" / "folder").symlink_to(outside)
    (decades / "1970s" / "file.png").symlink_to(outside / "black0.png")
    monkeypatch.setenv("DMMD_IMPORT_ROOTS", str(decades) if allowed else "")
    client = create_server(Workspace(store), "127.0.0.1").test_client()
    id_ = client.post("/uploads").json["id"]

    def import_(path):
        return last_line(client.post(f"/uploads/{id_}/import", query_string={"path": str(path)}))

    for path in (outside, decades / ".." / outside.name, decades / "1970s" / "folder", decades / "absent"):
        assert "no such folder" in import_(path)["error"]
    assert ("done" in import_(decades)) == allowed
    if allowed:
        assert finished_sizes(client, store, id_) == {"1970s": 42, "1980s": 42, "1990s": 42}


def test_a_table_is_never_served_as_an_image(owner, store, decades):
    write_metadata(decades)
    table = upload(store, decades)[-1]
    assert owner.get(urls.image(urls.dataset(table.id), store.datasets.samples(table.id, 1)[0])).status_code == 404


def test_a_table_per_image_is_skipped_and_not_kept(store, decades):
    for i, file in enumerate(sorted(decades.glob("*/*.png"))):
        file.with_suffix(".csv").write_text(f"x,y\n{i},2\n")
    assert [(each.size, each.skipped) for each in upload(store, decades)] == [(42, 42)] * 3
    assert len(list((store.folder / "files").glob("*/*"))) <= 126
