"""Embedding shared among workers. A job offers its images as shards and takes them itself; idle workers join in."""

from collections.abc import Iterable, Sequence

from dmmd_dash.analysis.vectors.embedding import embed_batches
from dmmd_dash.data.images import DECODER_VERSION
from dmmd_dash.encoders import BUILT_IN
from dmmd_dash.encoders.base import Encoding
from dmmd_dash.errors import InputError
from dmmd_dash.store import Store
from dmmd_dash.store.cache import StoredCache


class SharingCache(StoredCache):
    def __init__(self, store: Store, job: str) -> None:
        super().__init__(store.catalogue)
        self._shards, self._job = store.shards, job

    def share(self, encoding: Encoding, pictures: Sequence[str]) -> Iterable[str]:
        self._shards.offer(self._job, encoding, pictures)
        # After a lost worker, this job may be running twice for a moment, and each has its own idea of what is missing.
        return filter(set(pictures).__contains__, self._shards.taking(self._job))


def help_with(store: Store, job: str) -> int:
    """Embed shards of another worker's job, and return the number of images."""
    encoding = store.shards.encoding(job)
    if encoding is None:
        return 0
    encoder = BUILT_IN.get(encoding.encoder)
    if encoder is None or (encoder.revision, DECODER_VERSION) != (encoding.revision, encoding.decoder_version):
        raise InputError("This worker's encoder or decoder is not the job's.")
    network = encoder.load(encoding.input_size)
    return sum(map(len, embed_batches(store.shards.taking(job), store.files.read, network, encoding, store.cache)))
