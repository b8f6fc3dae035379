"""A provisional summary of a small sample, to show while the comparison is computed. It tests nothing."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from dmmd_dash import cluster
from dmmd_dash.analysis.cache import Cache
from dmmd_dash.analysis.inputs.assembly import Inputs
from dmmd_dash.analysis.mean_embeddings import choose_kernel, mean_embeddings
from dmmd_dash.analysis.reference import Reference
from dmmd_dash.analysis.result import Provenance, Representation, Result
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.analysis.summary import describe_datasets, describe_exemplars
from dmmd_dash.analysis.vectors.embedding import choose_encoding, looks
from dmmd_dash.analysis.vectors.representation import embed_inputs, encoding_for
from dmmd_dash.data.datasets import Contents, Dataset
from dmmd_dash.encoders import Encoder, pixels, resnet18
from dmmd_dash.encoders.base import Encoding
from dmmd_dash.progress import silent
from dmmd_dash.stats.rows import sample

ITEMS = 480
_DATASETS, _EXEMPLARS, _SECONDS = 8, 14, 4
_TOO_FEW = 130
"""So few items are compared in full about as soon."""


def first_look(inputs: Inputs, settings: Settings, cache: Cache, like: Representation | None = None) -> Result | None:
    """Summarise a sample of up to eight datasets, on this machine. The vectors are cached for the comparison."""
    if sum(dataset.size for dataset in inputs.datasets) < _TOO_FEW:
        return None
    filled, rng = [dataset for dataset in inputs.datasets if dataset.size], np.random.default_rng(settings.seed)
    shown = [filled[t] for t in np.unique(np.linspace(0, len(filled) - 1, _DATASETS).round().astype(int))]
    drawn = [own.take(rng.permutation(sample(own.size, ITEMS // len(shown), rng))) for own in shown]
    plain = Settings(columns=settings.columns, group_by=settings.group_by, seed=settings.seed)
    if all(own.has_images and own.vectors is None for own in drawn):
        if (encoder := _quick_encoder(settings.encoder)).name == settings.encoder:
            encoding = encoding_for(filled, encoder, settings, like)
        else:
            encoding = choose_encoding(filled, encoder, settings.fast)
        with cluster.using(""):
            data, representation = Inputs(_embedded_in_time(drawn, encoder, encoding, cache)), Representation()
    else:
        data = embed_inputs(Inputs(drawn), plain, cache, silent)
        representation = data.representation
    if not data.datasets:
        return None
    embeddings = mean_embeddings(data, Reference(plain, choose_kernel(data.datasets, plain, cache)))
    coreset = embeddings.coreset(np.zeros(len(data.datasets)), plain.algorithm, _EXEMPLARS)
    scales, candidates = coreset.kernel.scales, len(embeddings.means.candidates)
    return Result(
        settings=plain,
        method=Provenance(
            **vars(representation), kernel_scales=scales, candidates=candidates, stop=coreset.stop, versions={}
        ),
        datasets=[
            replace(own, skipped=[]) for own in describe_datasets(embeddings, coreset, [None] * len(data.datasets))
        ],
        exemplars=describe_exemplars(embeddings, coreset, None, ()),
    )


def _quick_encoder(chosen: str) -> Encoder:
    """Any other encoder, or a download, would take longer than a first look may."""
    is_ready = chosen != pixels.ENCODER.name and resnet18.WEIGHTS.is_here()
    return resnet18.ENCODER if is_ready else pixels.ENCODER


def _embedded_in_time(datasets: Sequence[Dataset], encoder: Encoder, encoding: Encoding, cache: Cache) -> list[Dataset]:
    """Embed the datasets' images in turn for a few seconds, and keep those that were reached."""
    deadline, pictures = time.monotonic() + _SECONDS, [own.pictures() for own in datasets]
    in_turn = list(dict.fromkeys(picture for turn in zip_longest(*pictures) for picture in turn if picture))
    known = cache.vectors(encoding.cache_key, in_turn)
    missing = [picture for picture in in_turn if picture not in known]
    with closing(looks(missing, Contents(datasets), encoder, encoding, cache, silent)) as batches:
        for seen in batches:
            known |= seen.vectors
            if time.monotonic() > deadline and len(known) >= _EXEMPLARS:
                break
    reached = [[row for row, picture in enumerate(own) if picture in known] for own in pictures]
    return [
        replace(dataset.take(np.array(rows)), vectors=np.array([known[own[row]] for row in rows]))
        for dataset, own, rows in zip(datasets, pictures, reached, strict=True)
        if rows
    ]
