"""What `eval` and `sweep` have in common: options, and how an experiment is run."""

import contextlib
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.output import UNUSABLE_INPUT, report, report_guesses
from recognizer.cli.tables import Measures
from recognizer.runtime.files import HTML, check_folder_of, check_replaceable

if TYPE_CHECKING:
    from recognizer.evaluation.setups import Setup

BySpeaker = Annotated[bool, typer.Option("--by-speaker", help="Give each speaker's measures too.")]
RunFolder = Annotated[
    Path | None, typer.Option("--run", help="Save the results in this folder, or resume there.")
]
Report = Annotated[Path | None, typer.Option("--report", help="Also write this .html page.")]


@dataclass(frozen=True)
class Plan:
    """Where an experiment runs, and what is kept of it."""

    jobs: int
    scheduler: str | None
    run: Path | None
    overwrite: bool
    page: Path | None

    def __post_init__(self) -> None:
        check_replaceable(self.page, self.overwrite, *HTML)
        if self.page and self.page.parent != self.run:
            check_folder_of(self.page)

    def carry_out(
        self,
        setups: Sequence["Setup"],
        subfolders: Sequence[str],
        manifest: Path,
        show: Callable[[list[Measures]], None],
    ) -> None:
        """Evaluate the set-ups, show their measures, and exit with the status that fits."""
        from recognizer.evaluation.experiment import Experiment

        experiment = Experiment(setups, manifest, self.jobs, self.scheduler)
        report_guesses(experiment.guesses)
        with contextlib.ExitStack() as stack:
            if self.run or self.page:
                root = self.run or Path(stack.enter_context(tempfile.TemporaryDirectory()))
                folders = [root / name for name in subfolders]
                show([dict(run.summary) for run in experiment.store(folders, self.overwrite)])
            else:
                show(experiment.measure())
            for failure in experiment.failures.values():
                report(failure)
            if self.page:
                from recognizer.report.page import write_report

                write_report(folders, self.page, overwrite=self.overwrite)
        raise typer.Exit(UNUSABLE_INPUT if experiment.failures else 0)
