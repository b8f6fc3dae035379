"""What a page may read of the one comparison or monitor that it shows."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from dmmd_dash.analysis.result import Result
from dmmd_dash.analysis.tasks import map as map_task
from dmmd_dash.analysis.tasks.base import NoParameters, Parameters, Task
from dmmd_dash.analysis.tasks.map import MapLayout
from dmmd_dash.comparison import Comparison
from dmmd_dash.render import bubbles, selections
from dmmd_dash.render.presenter import Presenter
from dmmd_dash.services.monitors import History
from dmmd_dash.services.records import ComparisonInput, ComparisonRecord, Job, Monitor
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import urls


@dataclass(frozen=True)
class Visit:
    """Leave to read one comparison, which `access.visit` grants."""

    _workspace: Workspace
    record: ComparisonRecord
    address: str
    """/c/<id> for the owner, /s/<token> through a share link."""

    def at(self, address: str) -> "Visit":
        """Return the same leave, to draw with another address of its kind."""
        return replace(self, address=address)

    @property
    def as_owner(self) -> bool:
        return urls.local(self.address).startswith("/c/")

    @property
    def monitor_address(self) -> str | None:
        """The address of the monitor that it belongs to, if the visitor may read that."""
        if self.as_owner:
            return self.record.monitor_id and urls.monitor(self.record.monitor_id)
        token, dot, _ = self.address.rpartition("/")[2].partition(".")
        return urls.shared(token) if dot else None

    def followed_as(self) -> dict[str, int]:
        """Return the monitor's own number for each finding, where that is another."""
        own = self._workspace.monitors.sightings_in(self.record)
        return {each.finding.id: each.followed for each in own if each.finding.id != str(each.followed)}

    @property
    def may_build_on(self) -> bool:
        """Whether other comparisons can be made from it."""
        return self.as_owner and not self.record.monitor_id

    @cached_property
    def comparison(self) -> Comparison:
        """Raises `NotFoundError` until it is finished."""
        comparison = self._workspace.open(self.record.id)
        if not self.as_owner:
            comparison.hide_outsiders()
        return comparison

    @property
    def result(self) -> Result:
        return self.comparison.result

    @cached_property
    def presenter(self) -> Presenter:
        return self.comparison.presenter(partial(urls.image, self.address))

    @property
    def map_layout(self) -> MapLayout | None:
        return self.comparison.artifact(map_task.TASK, NoParameters())

    def select(self, pick: str) -> selections.Selection | None:
        return selections.select(self.presenter, pick, self.comparison.models, self.map_layout)

    def thumbnail(self, picture: str, size: str) -> bytes:
        return self._workspace.comparisons.thumbnail(self.record.id, picture, size)

    def inputs(self) -> list[ComparisonInput]:
        return self._workspace.comparisons.inputs(self.record.id)

    def main_job(self) -> Job | None:
        """Return the job that makes the comparison."""
        return self._workspace.comparisons.job(self.record.id)

    def first_look(self) -> str | None:
        """Draw what is known while it is computed."""
        look = self._workspace.comparisons.first_look(self.record.id)
        return bubbles.draw_first_look(look, partial(urls.image, self.address)) if look else None

    def task_job(self, task: Task[Parameters, Any], parameters: Parameters | None = None) -> Job | None:
        """Return a task's newest job with these parameters, or by default with any.

        One that has ended since the comparison was opened counts as running, so that the page is drawn again.
        """
        drawn = {run.job for run in self.comparison.runs}
        job = self._workspace.tasks.job(self.record.id, task, parameters)
        return replace(job, state="running") if job and job.state == "done" and job.id not in drawn else job

    def job_by_id(self, id_: str) -> Job | None:
        """Return a job, if it is one of this comparison's."""
        job = self._workspace.jobs.find(id_)
        return job if job and job.comparison_id == self.record.id else None

    def is_stranded(self, job: Job) -> bool:
        return self._workspace.jobs.is_stranded(job)


@dataclass(frozen=True)
class MonitorVisit:
    """Leave to read one monitor and its comparisons, which `access.monitor_visit` grants."""

    _workspace: Workspace
    monitor: Monitor
    address: str

    @property
    def as_owner(self) -> bool:
        return urls.local(self.address).startswith("/m/")

    @cached_property
    def history(self) -> History:
        return self._workspace.monitors.history(self.monitor)

    def jobs(self) -> list[Job]:
        return self._workspace.monitors.jobs(self.monitor)

    def is_stranded(self, job: Job) -> bool:
        return self._workspace.jobs.is_stranded(job)

    def address_of(self, comparison: str) -> str:
        return urls.comparison(comparison) if self.as_owner else f"{self.address}.{comparison}"

    def visit(self, comparison: str) -> Visit:
        """Take the id of one of its own comparisons."""
        return Visit(self._workspace, self._workspace.comparisons.record(comparison), self.address_of(comparison))

    def has_models(self, comparison: str) -> bool:
        return bool(self._workspace.tasks.models(comparison))
