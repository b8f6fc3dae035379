"""One decoding for all that is measured, precisions, input sizes, and the first look."""

import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import dmmd_dash as dmmd
from dmmd_dash.analysis import first_look
from dmmd_dash.analysis.cache import RunCache
from dmmd_dash.analysis.inputs.assembly import assemble
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.vectors import looking, properties, texture
from dmmd_dash.analysis.vectors.embedding import choose_encoding
from dmmd_dash.data.images import decode
from dmmd_dash.encoders import BUILT_IN, runtime
from dmmd_dash.render.exports.command import drift_check
from dmmd_dash.services.reading import Reader
from dmmd_dash.services.running import perform
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.stats import parallel
from tests.helpers import clusters, scene, upload, write_discs, write_people


def precision_of(comparison):
    return comparison.to_dict()["method"]["encoding"]["precision"]


@pytest.mark.parametrize("cache", [True, False])
def test_each_image_is_decoded_once(decades, monkeypatch, cache):
    decoded = []
    monkeypatch.setattr(looking, "decode", lambda content, *rest: decoded.append(content) or decode(content, *rest))
    monkeypatch.setattr(properties, "decode", None)
    monkeypatch.setattr("dmmd_dash.analysis.vectors.intensity._file_depth", None)
    dmmd.compare(decades, cache=cache)
    assert sorted(decoded) == sorted({file.read_bytes() for file in decades.glob("*/*")})


@pytest.mark.parametrize("size", [224, 384])
def test_full_precision_gives_the_vectors_of_earlier_releases(tmp_path, monkeypatch, size):
    monkeypatch.setitem(BUILT_IN, "resnet18", replace(BUILT_IN["resnet18"], sizes=(size,)))
    rng, network = np.random.default_rng(0), BUILT_IN["resnet18"].load(size)
    for side in (300, 460, 1000, 1900):
        scene(rng).resize((side, side + 40)).save(tmp_path / f"{side:04}.jpg")
    images = [decode(file.read_bytes(), size) for file in sorted(tmp_path.glob("*.jpg"))]
    expected = network(np.stack([image.resize((size, size), Image.Resampling.BICUBIC) for image in images]))
    (dataset,) = dmmd.compare(tmp_path, precision="full", cache=False).analysis.items.datasets
    np.testing.assert_allclose(dataset.rows, expected, atol=1e-5)


def test_a_comparison_keeps_its_precision_and_never_takes_vectors_of_the_other(decades):
    two = [decades / "1970s", decades / "1980s"]
    usual, full = dmmd.compare(two), dmmd.compare(two, precision="full")
    assert (precision_of(usual), precision_of(full)) == ("int8", "full")
    assert 0 < np.abs(usual.analysis.data.datasets[0].rows - full.analysis.data.datasets[0].rows).mean() < 0.05
    assert ["--precision=full" in drift_check(own.result) for own in (usual, full)] == [False, True]
    as_released = full.to_dict()
    del as_released["settings"]["precision"], as_released["method"]["encoding"]["precision"]
    assert [precision_of(dmmd.compare(decades, extend=own)) for own in (usual, as_released)] == ["int8", "full"]
    with pytest.raises(dmmd.InputError, match="has full precision, and keeps it"):
        dmmd.compare(decades, extend=as_released, precision="int8")


def test_an_encoder_without_int8_says_so(decades):
    comparison = dmmd.compare(decades, encoder="pixels", precision="int8")
    assert (precision_of(comparison), "full precision" in comparison.result.warnings[0]) == ("full", True)


def test_a_gpu_gets_full_precision(decades, monkeypatch):
    monkeypatch.setattr(runtime, "working_providers", lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"])
    assert choose_encoding(Reader().dataset("a", decades), BUILT_IN["resnet18"], False).precision == "full"


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_does_not_start_is_none_and_its_complaints_stay_out_of_the_output(monkeypatch, capsys):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr("onnxruntime.preload_dlls", lambda: print("Failed to load"))
    assert runtime.working_providers.__wrapped__() == ["CPUExecutionProvider"]
    printed = capsys.readouterr()
    assert (printed.out, "Failed to load" in printed.err) == ("", True)


@pytest.mark.parametrize(("fast", "expected"), [(False, 224), (True, 112)])
def test_dinov2_sees_even_tiny_images_large(decades, fast, expected):
    assert choose_encoding(Reader().dataset("a", decades), BUILT_IN["dinov2"], fast).input_size == expected


def test_the_grain_equals_its_naive_twin():
    planes = texture.colour_planes(scene(np.random.default_rng(0)).resize((83, 61)))
    found, expected = texture.grain(planes), []
    for stride in (3, 2, 1):
        rows = np.arange(1, planes.shape[1] - 1, stride)
        level, down = planes[:, rows].astype(float), planes[:, rows + 1] - planes[:, rows]
        bend = planes[:, rows + 1] - 2 * level + planes[:, rows - 1]
        for size in map(np.abs, (np.diff(level), down, np.diff(level, 2), bend, np.diff(down))):
            expected += [*np.log(size.mean(axis=(1, 2)) + 0.05), *np.log(size + 0.5).mean(axis=(1, 2))]
        height, width = planes.shape[1] // 2, planes.shape[2] // 2
        planes = planes[:, : 2 * height, : 2 * width].reshape(3, height, 2, width, 2).mean(axis=(2, 4))
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_first_look_comes_before_the_bulk_of_the_work_and_goes_with_it(store, tmp_path):
    for seed, name in enumerate("ab"):
        write_discs(tmp_path / "many" / name, {"red": 300 - 200 * seed, "blue": 20 + 200 * seed}, seed)
    comparisons, looks = Workspace(store).comparisons, {}
    id_ = comparisons.start(upload(store, tmp_path / "many"), Settings(encoder="pixels"))
    job = store.jobs.claim(store.jobs.latest(id_, "compare").id)
    perform(store, job, lambda stage, done, total: looks.setdefault(stage, (total, comparisons.first_look(id_))))
    left, look = looks["Looking at the images"]
    assert ([own.size for own in look.datasets], left <= 160, look.pairs, look.findings) == ([240, 240], True, [], [])
    is_red = np.array(["red" in exemplar.path for exemplar in look.exemplars])
    assert look.weights[:, is_red].sum(axis=1) == pytest.approx([300 / 320, 100 / 320], abs=0.1)
    assert comparisons.first_look(id_) is None


def test_a_slow_encoder_gives_a_smaller_first_look(tmp_path, monkeypatch):
    monkeypatch.setattr(first_look, "_SECONDS", 0)
    folders = [write_discs(tmp_path / name, {"red": 50, "blue": 50}, seed) for seed, name in enumerate("ab")]
    inputs = assemble(Reader().datasets(folders, True)[0], settings := Settings(encoder="pixels"))
    look = first_look.first_look(inputs, settings, RunCache())
    assert [own.size for own in look.datasets] == pytest.approx([8, 8], abs=2)  # Some discs are equal.


def test_tables_and_vectors_get_a_first_look_too(tmp_path):
    for seed, name in enumerate("ab"):
        write_people(tmp_path / f"{name}.csv", seed)
    for given in ({name: tmp_path / f"{name}.csv" for name in "ab"}, clusters(0)):
        inputs = assemble(Reader().datasets(given, True)[0], Settings())
        assert first_look.first_look(inputs, Settings(), RunCache()).names == list(given)


@pytest.mark.parametrize("encoder", ["siglip", "resnet18"])
def test_a_first_look_waits_for_no_weights(tmp_path, monkeypatch, encoder):
    monkeypatch.setenv("DMMD_WEIGHTS_DIR", str(tmp_path / "none"))
    folders = [write_discs(tmp_path / name, {"red": 50, "blue": 50}, seed) for seed, name in enumerate("ab")]
    inputs = assemble(Reader().datasets(folders, True)[0], settings := Settings(encoder=encoder))
    assert first_look.first_look(inputs, settings, RunCache()).names == ["a", "b"]


def test_without_a_cache_the_rows_of_a_run_come_back_and_are_not_held_in_memory():
    rows, cache = np.random.default_rng(0).normal(size=(500, 2000)).astype(np.float32), RunCache()
    tracemalloc.start()
    for start in range(0, len(rows), 50):
        cache.keep_vectors("wide", {str(i): rows[i].copy() for i in range(start, start + 50)})
        cache.keep_vectors("narrow", {str(start): rows[start, :3]})
        np.testing.assert_equal(cache.vectors("wide", ["7", "other"]), {"7": rows[7]})
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < rows.nbytes / 10
    np.testing.assert_equal(cache.vectors("narrow", ["450", "451"]), {"450": rows[450, :3]})


@pytest.mark.parametrize(("setting", "expected"), [("", 4), ("2", 2)])
def test_work_that_takes_turns_gets_spare_threads_unless_their_number_is_set(monkeypatch, setting, expected):
    monkeypatch.setenv("DMMD_THREADS", setting)
    monkeypatch.setattr(parallel, "_usable_cores", lambda: 2)
    together = threading.Barrier(expected)

    def work(_):
        together.wait(20)
        return threading.get_ident()

    assert len(set(parallel.anywhere(work, range(24), takes_turns=True))) == expected
