"""Portions of a job's embedding, which any worker may take. One that is taken and lost is redone by the job itself."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import delete, func, insert, select

from dmmd_dash.analysis.result_format import RESULT_KEYS
from dmmd_dash.encoders.base import Encoding
from dmmd_dash.serialisation import Schema
from dmmd_dash.stats.rows import slices
from dmmd_dash.store.catalogue import Catalogue
from dmmd_dash.store.schema import jobs, shards

SIZE = 32
# Fewer are done before another worker could have loaded the encoder.
_WORTH_HELPING = 4
_ENCODING = Schema(Encoding, RESULT_KEYS)


class Shards:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def offer(self, job: str, encoding: Encoding, digests: Sequence[str]) -> None:
        rows = [{"position": part.start, "digests": digests[part]} for part in slices(len(digests), SIZE)]
        with self._catalogue.transaction() as connection:
            connection.execute(delete(shards).where(shards.c.job_id == job))
            connection.execute(insert(shards).values(job_id=job, encoding=_ENCODING.dump(encoding)), rows)

    def taking(self, job: str) -> Iterator[str]:
        """Yield pictures, a shard at a time, until there are no more or the job has ended."""
        live = shards.c.job_id == job, select(jobs).where(jobs.c.id == job, _ACTIVE).exists()
        first = select(func.min(shards.c.position)).where(shards.c.job_id == job).scalar_subquery()
        while True:
            with self._catalogue.transaction() as connection:
                taken = connection.execute(
                    delete(shards).where(*live, shards.c.position == first).returning(shards.c.digests)
                ).scalar()
            if taken is None:
                return
            yield from taken

    def encoding(self, job: str) -> Encoding | None:
        found = self._catalogue.rows(select(shards.c.encoding).where(shards.c.job_id == job).limit(1))
        return _ENCODING.load(found[0].encoding) if found else None

    def job_in_need(self, but: Collection[str]) -> str | None:
        left = select(func.count()).where(shards.c.job_id == jobs.c.id).scalar_subquery()
        query = select(jobs.c.id).where(jobs.c.state == "running", jobs.c.id.not_in(but), left >= _WORTH_HELPING)
        return next((row.id for row in self._catalogue.rows(query.order_by(jobs.c.created))), None)

    def forget_ended(self) -> None:
        self._catalogue.change(delete(shards).where(shards.c.job_id.not_in(select(jobs.c.id).where(_ACTIVE))))


_ACTIVE = jobs.c.state.in_(["queued", "running"])
