import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import huggingface_hub
import numpy as np
import onnx
import pytest
from PIL import Image

import dmmd_dash as dmmd
from dmmd_dash.analysis.cache import RunCache
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.vectors.embedding import choose_encoding, embed
from dmmd_dash.analysis.vectors.representation import embed_inputs
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.images import decode
from dmmd_dash.data.sources import Source
from dmmd_dash.encoders import BUILT_IN, find_encoder, resnet18, siglip
from dmmd_dash.encoders.own_model import _vectors
from dmmd_dash.encoders.runtime import normalised, preferred_providers
from dmmd_dash.errors import WeightsError
from dmmd_dash.examples import EXAMPLES
from dmmd_dash.examples.vectors import shipped_vectors
from dmmd_dash.examples.weekly import weeks
from dmmd_dash.progress import silent
from dmmd_dash.services.comparisons import OF_EXAMPLES

REFERENCE = np.load(Path(__file__).with_name("reference.npz"))


def reference_pixels(size):
    pixels = []
    for example, _, path in (image.partition("/") for image in REFERENCE["images"]):
        with zipfile.ZipFile(EXAMPLES[example].archive) as archive:
            pixels.append(decode(archive.read(path), size).resize((size, size), Image.Resampling.BICUBIC))
    return np.stack(pixels)


def assert_alike(ours, theirs, cosine=0.9999, length=1e-3):
    lengths = np.linalg.norm(ours, axis=1), np.linalg.norm(theirs, axis=1)
    assert np.min(np.sum(ours * theirs, axis=1) / lengths[0] / lengths[1]) >= cosine
    np.testing.assert_allclose(*lengths, rtol=length)


@pytest.mark.parametrize(
    ("name", "size"), [(name, size) for name in ("resnet18", "dinov2", "siglip") for size in BUILT_IN[name].sizes]
)
def test_vectors_agree_with_pytorch(name, size):
    assert_alike(BUILT_IN[name].load(size)(reference_pixels(size)), REFERENCE[f"{name}-{size}"])


@pytest.mark.thorough
def test_siglips_texts_agree_with_pytorch():
    assert_alike(siglip.text_tower()(REFERENCE["texts"].tolist()), REFERENCE["siglip-texts"])


def test_siglip_in_int8_is_near_pytorch_whatever_else_is_in_the_batch():
    assert_alike(siglip.image_tower(224, int8=True)(reference_pixels(224)), REFERENCE["siglip-224"], 0.98, 0.05)
    texts, network = REFERENCE["texts"].tolist(), siglip.text_tower(int8=True)
    assert_alike(together := network(texts), REFERENCE["siglip-texts"], 0.995, 0.05)
    assert_alike(network(texts[:1]), together[:1])


def test_a_download_tells_its_size_and_how_far_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    file, reports = siglip.ENCODER.weights[0], []
    assert file.needs_download()
    size = file.fetch(lambda *report: reports.append(report)).stat().st_size
    assert reports[-1] == ("Downloading siglip (2 MB)", size, size)
    assert not file.needs_download()
    monkeypatch.undo()
    assert round(sum(own.fetch().stat().st_size for own in siglip.ENCODER.weights) / 1e6) == siglip.MEGABYTES


@pytest.fixture
def offline(monkeypatch):
    path = resnet18.WEIGHTS._download()

    def refuse(*arguments, **options):
        raise ConnectionError("Check your connection.") from OSError("certificate verify failed")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    return path


def test_a_failed_download_says_why_and_what_to_do(offline):
    with pytest.raises(WeightsError, match=r"certificate verify failed.*pixels encoder.*DMMD_WEIGHTS_DIR"):
        BUILT_IN["resnet18"].load(112)


def test_weights_can_come_from_a_local_folder(offline, tmp_path, monkeypatch):
    monkeypatch.setenv("DMMD_WEIGHTS_DIR", str(tmp_path))
    with pytest.raises(WeightsError, match="There is no"):
        BUILT_IN["resnet18"].load(112)
    (tmp_path / "resnet18").mkdir()
    copy = Path(shutil.copy(offline, tmp_path / "resnet18" / "model.safetensors"))
    assert BUILT_IN["resnet18"].load(112)(np.zeros((1, 112, 112, 3), np.uint8)).shape == (1, 512)
    copy.write_bytes(b"cut short")
    with pytest.raises(WeightsError, match="damaged"):
        BUILT_IN["resnet18"].load(112)


def identity_model(path, shape):
    text = f'<ir_version: 9, opset_import: ["": 17]> m (float[{shape}] x) => (float[{shape}] y) {{ y = Identity(x) }}'
    onnx.save(onnx.parser.parse_model(text), path)
    return str(path)


@pytest.mark.parametrize("batch", ["n", 1, 2])
def test_an_own_model_takes_any_number_of_images(tmp_path, batch):
    encoder = find_encoder(identity_model(tmp_path / "mine.onnx", f"{batch},3,8,8"))
    pixels = np.random.default_rng(0).integers(0, 255, (5, 8, 8, 3), np.uint8)
    assert encoder.sizes == (8,)
    np.testing.assert_allclose(encoder.load(8)(pixels), normalised(pixels).mean(axis=(2, 3)), atol=1e-6)


def test_a_comparison_names_an_own_model_but_not_its_place(tmp_path, decades):
    found = dmmd.compare(decades, encoder=identity_model(tmp_path / "mine.onnx", "n,3,h,h")).to_dict()
    assert found["settings"]["encoder"] == "mine.onnx"
    assert str(tmp_path) not in str(found)


def test_an_unfit_model_says_what_is_expected(tmp_path):
    with pytest.raises(dmmd.InputError, match=r"\(batch, 3, size, size\)"):
        find_encoder(identity_model(tmp_path / "mine.onnx", "n,8,8,3"))
    (tmp_path / "text.onnx").write_text("hello")
    with pytest.raises(dmmd.InputError, match="not a model"):
        find_encoder(str(tmp_path / "text.onnx"))


def test_accelerators_come_first_and_remote_providers_never():
    offered = ["AzureExecutionProvider", "CoreMLExecutionProvider", "CPUExecutionProvider", "CUDAExecutionProvider"]
    assert preferred_providers(offered) == ["CUDAExecutionProvider", "CPUExecutionProvider"]


@pytest.mark.parametrize("first", ["", "import huggingface_hub.constants"])
def test_no_library_loads_with_its_telemetry_on(first):
    script = f"""
import os, sys
{first}
def on_import(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(on_import)
from dmmd_dash.encoders import BUILT_IN
BUILT_IN["resnet18"].load(112)
print(sys.modules["huggingface_hub"].constants.HF_HUB_DISABLE_TELEMETRY, os.environ["HF_HUB_DISABLE_TELEMETRY"])
"""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"1", b"True", b"1"]


@pytest.mark.parametrize("shape", [(1, 9), (9,), (1, 9, 1, 1), (1, 9, 4, 4), (1, 4, 4, 9), (1, 5, 9), (1, 9, 1)])
def test_an_own_models_output_gives_a_vector_in_any_usual_shape(shape):
    along_channels = [9 if side == 9 else 1 for side in shape]
    output = np.broadcast_to(np.arange(9.0).reshape(along_channels), shape)
    assert _vectors(output, 1, "mine.onnx").tolist() == [list(range(9))]


def test_an_own_model_may_be_given_its_size_and_must_give_vectors(tmp_path):
    assert find_encoder(identity_model(tmp_path / "mine.onnx", "n,3,h,h") + ":40").sizes == (40,)
    with pytest.raises(dmmd.InputError, match="must give a vector"):
        _vectors(np.zeros((8, 1)), 8, "mine.onnx")


@pytest.mark.parametrize("size", BUILT_IN["resnet18"].sizes)
def test_resnet18_in_int8_is_near_pytorch_whatever_else_is_in_the_batch(size):
    network, pixels = resnet18.ENCODER.load_int8(size), reference_pixels(size)
    assert_alike(together := network(pixels), REFERENCE[f"resnet18-{size}"], 0.97, 0.1)
    np.testing.assert_array_equal(network(pixels[:1]), together[:1])


def test_the_shipped_calibration_never_changes():
    ranges = json.loads(resnet18.RANGES.read_bytes())
    assert (len(ranges), np.abs(list(ranges.values())).sum()) == (28, pytest.approx(637.74))


def test_the_examples_shipped_vectors_are_the_encoders_and_spare_its_download(store, tmp_path, monkeypatch):
    key, shipped = shipped_vectors()
    week = list(weeks())[3]
    encoding = choose_encoding([week], resnet18.ENCODER, False, "int8")
    (week,) = embed([week], resnet18.ENCODER, encoding, RunCache(), silent)
    assert encoding.cache_key == key
    np.testing.assert_allclose([shipped[digest] for digest in week.pictures()], week.rows, atol=0.02)
    monkeypatch.setenv("DMMD_WEIGHTS_DIR", str(tmp_path))
    for example in EXAMPLES.values():
        inputs = Inputs(discover(Source(example.archive).files()))
        store.cache.keep_vectors(key, shipped)
        assert embed_inputs(inputs, OF_EXAMPLES, store.cache, silent).representation.encoding == encoding
