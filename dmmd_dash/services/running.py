"""What a job's process does. A job that is run again after a crash must come to the same end."""

from dmmd_dash.progress import Progress
from dmmd_dash.services.comparisons import COMPARE
from dmmd_dash.services.computing import compute_comparison
from dmmd_dash.services.imports import IMPORT
from dmmd_dash.services.monitor_jobs import perform_for_monitor
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.store import Store
from dmmd_dash.store.jobs import Job


def perform(store: Store, job: Job, progress: Progress) -> None:
    workspace = Workspace(store)
    if job.task == IMPORT:
        workspace.imports.perform(job, progress)
    elif job.monitor_id:
        perform_for_monitor(store, workspace, job, progress)
    elif job.task == COMPARE:
        compute_comparison(store, workspace, job, progress)
    else:
        workspace.tasks.perform(job, progress)
