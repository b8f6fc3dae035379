"""`dmmd compare` on the watercolours, beside the first release and other tools, all in one run.

The release comes out of git, and pip fetches the one package that only it needs. PyTorch and cleanvision run
where the Python in `DMMD_OTHER_PYTHON` has them.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.data import real
from benchmarks.measuring import Figure, timed
from dmmd_dash.stats.parallel import cores

RELEASE, ROOT, REPEATS = "12afb2d", Path(__file__).parents[1], 3

OTHERS = {
    "PyTorch's ResNet-18 with a DataLoader: vectors alone": f"""
import glob, sys, numpy, torch
from PIL import Image
from torch import nn
def layer(a, b, side, stride):
    return nn.Sequential(nn.Conv2d(a, b, side, stride, side // 2, bias=False), nn.BatchNorm2d(b))
class Block(nn.Module):
    def __init__(self, a, b):
        super().__init__()
        self.main = nn.Sequential(layer(a, b, 3, b // a), nn.ReLU(True), layer(b, b, 3, 1))
        self.shortcut = layer(a, b, 1, 2) if b > a else nn.Identity()
    def forward(self, x):
        return (self.main(x) + self.shortcut(x)).relu_()
widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
network = nn.Sequential(layer(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1), *map(Block, widths, widths[1:]))
network = network.eval().to(memory_format=torch.channels_last)
def load(paths):
    pixels = numpy.stack([Image.open(path).convert("RGB").resize((168, 168)) for path in paths])
    return torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255
torch.set_num_threads({cores()})
with torch.inference_mode():
    for images in torch.utils.data.DataLoader(glob.glob(sys.argv[1] + "/*/*"), 16, collate_fn=load, num_workers=1):
        network(images).mean((2, 3))
""",
    "cleanvision: its checks of quality and duplicates": f"""
import sys, cleanvision
cleanvision.Imagelab(data_path=sys.argv[1]).find_issues(n_jobs={cores()})
""",
}


def unpack_release(folder):
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "pip", "-q", "install", "--no-deps", "-t", folder, "pi-heif"], check=True)


def seconds(code, data, folder):
    command = [sys.executable, "-m", "dmmd_dash", "compare", folder, "--data-dir", data]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return timed(subprocess.run, command, check=True, capture_output=True, cwd=code, env=environment)[0]


def run():
    folder = real("watercolours/by_decade")
    with tempfile.TemporaryDirectory() as release, tempfile.TemporaryDirectory() as data:
        unpack_release(release)
        both = [(release, f"{data}/then"), (ROOT, f"{data}/now")]
        then, now = (seconds(*own, folder) for own in both)
        yield Figure(
            "Cold", f"{now:.0f} s against {RELEASE}'s {then:.0f} s = {then / now:.2f}×", "≥ 2×", then >= 2 * now
        )
        then, now = map(min, zip(*([seconds(*own, folder) for own in both] for _ in range(REPEATS)), strict=True))
        yield Figure("Cached", f"{now:.1f} s against {then:.1f} s = {then / now:.2f}×", "≥ 1×", then >= now)
    for name, code in OTHERS.items():
        command = [os.environ.get("DMMD_OTHER_PYTHON", sys.executable), "-c", code, folder]
        spent, ended = timed(subprocess.run, command, capture_output=True, text=True)
        yield Figure(name, ended.stderr.splitlines()[-1] if ended.returncode else f"{spent:.0f} s")
