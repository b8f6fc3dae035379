"""The watercolours with and without a CUDA GPU: the time, and whether the vectors and findings are the same."""

import os
import tempfile

import numpy as np

import dmmd_dash as dmmd
from benchmarks.data import real
from benchmarks.measuring import Figure, in_new_process, timed
from dmmd_dash.encoders.runtime import has_accelerator


def compared(encoder, precision, on_gpu):
    """Returns the seconds of a first comparison, its vectors, and its findings with their counts."""
    if not on_gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    with tempfile.TemporaryDirectory() as data:
        folder = real("watercolours/by_decade")
        seconds, comparison = timed(dmmd.compare, folder, encoder=encoder, precision=precision, data_dir=data)
        assert has_accelerator() == on_gpu
        findings = [(own.kind, own.counts) for own in comparison.result.findings]
        return seconds, np.vstack([dataset.rows for dataset in comparison.item_table.datasets]), findings


def run():
    if not has_accelerator():
        yield Figure("A GPU", "none starts here")
        return
    for encoder in ("resnet18", "dinov2"):
        (seconds, vectors, findings), memory = in_new_process(compared, encoder, None, True)
        (full, expected, expected_findings), _ = in_new_process(compared, encoder, "full", False)
        yield Figure(f"{encoder} in full precision", f"{seconds:.1f} s and {memory:,.0f} MB; {full:.1f} s without")
        error = np.max(np.linalg.norm(vectors - expected, axis=1) / np.linalg.norm(expected, axis=1))
        yield Figure("The largest relative difference of a vector", f"{error:.1e}", "≤ 1e-04", error <= 1e-4)
        same = sum(own in expected_findings for own in findings)
        yield Figure("Findings with the same counts", f"{same} of {len(findings)}")
    yield Figure("resnet18 in int8, without", f"{in_new_process(compared, 'resnet18', None, False)[0][0]:.1f} s")
