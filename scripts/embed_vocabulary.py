"""Bring the vocabulary's vectors in step with its words: python -m scripts.embed_vocabulary"""

import numpy as np

from dmmd_dash.analysis.words.vocabulary import VECTORS_FILE, listed_words, stored_vectors
from dmmd_dash.encoders.siglip import text_tower
from dmmd_dash.stats.parallel import in_parallel
from dmmd_dash.stats.rows import slices

if __name__ == "__main__":
    captions, known = [word.caption for word in listed_words()], stored_vectors() if VECTORS_FILE.exists() else {}
    missing = [caption for caption in captions if caption not in known]
    batches = [missing[part] for part in slices(len(missing), 4)]
    for batch, vectors in zip(batches, in_parallel(text_tower(), batches), strict=True):
        known.update(zip(batch, np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)), strict=True))
    np.savez_compressed(VECTORS_FILE, captions=captions, vectors=np.int8([known[caption] for caption in captions]))
