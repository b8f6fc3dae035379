"""Rebuild tests/encoders/reference.npz with the publishers' own code.

Run it in an environment of its own, with torch, timm, transformers and sentencepiece: the project needs none of them.
"""

import zipfile
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from PIL import Image

ROOT = Path(__file__).parents[1]
IMAGES = {
    "emoji": ["2016/2016_female-scientist.webp", "2017/2017_t-rex.webp"],
    "fashion": ["training/dress/000.png"],
}
SIZES = (112, 168, 224)
TEXTS = ["a picture of dinosaurs.", "Cut in  HALF!", "crème brûlée, 2 T-shirts", "far too long " * 30]


def on_white(example: str, name: str) -> Image.Image:
    with zipfile.ZipFile(ROOT / "dmmd_dash/examples" / f"{example}.zip") as archive:
        image = Image.open(archive.open(name)).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


if __name__ == "__main__":
    images = [on_white(example, name) for example, names in IMAGES.items() for name in names]
    resnet = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    dino = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()
    mean, deviation = (torch.tensor(resnet.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
    vectors = {"images": np.array([f"{example}/{name}" for example, names in IMAGES.items() for name in names])}
    with torch.no_grad():
        for size in SIZES:
            pixels = np.stack([image.resize((size, size), Image.Resampling.BICUBIC) for image in images])
            batch = (torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255 - mean) / deviation
            vectors[f"resnet18-{size}"] = resnet(batch).numpy()
            vectors[f"dinov2-{size}"] = dino(batch).pooler_output.numpy()
        name = "google/siglip-base-patch16-224"
        siglip = transformers.AutoModel.from_pretrained(name).eval()
        tokens = transformers.AutoTokenizer.from_pretrained(name)(TEXTS, padding="max_length", truncation=True)
        pixels = np.stack([image.resize((224, 224), Image.Resampling.BICUBIC) for image in images])
        batch = torch.from_numpy(pixels).permute(0, 3, 1, 2) / 127.5 - 1
        vectors["siglip-224"] = siglip.vision_model(batch).pooler_output.numpy()
        vectors["siglip-texts"] = siglip.text_model(torch.tensor(tokens["input_ids"])).pooler_output.numpy()
    vectors["texts"] = np.array(TEXTS)
    np.savez_compressed(ROOT / "tests/encoders/reference.npz", **vectors)
