"""Progress in a terminal or a notebook."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from dmmd_dash.progress import Progress, silent


@contextmanager
def progress_bar(shown: bool) -> Iterator[Progress]:
    if not shown:
        yield silent
        return
    with tqdm(leave=False, bar_format="{desc} {percentage:3.0f}% |{bar:30}| {remaining} left") as bar:

        def report(stage: str, done: float, total: float) -> None:
            if stage != bar.desc:
                bar.set_description_str(stage, refresh=False)
                bar.reset(total)
            bar.update(max(done - bar.n, 0))

        yield report
