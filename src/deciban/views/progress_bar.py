"""A progress bar, which loads rich only if there is a terminal to draw in."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from deciban.core.progress import Progress, no_progress


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar on standard error that vanishes when the job ends. Nothing is drawn into a pipe."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich.progress import Progress as RichProgress

    from deciban.views.terminal import make_console

    with RichProgress(
        console=make_console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share_done: bar.update(task, completed=share_done)
