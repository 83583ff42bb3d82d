"""A finished study, and its files."""

import json
from functools import cached_property
from pathlib import Path

import attrs
import pandas as pd

from edgewright.io.output_folder import OutputFolder, starts_with
from edgewright.io.write import write_csv
from edgewright.registry.versions import versions
from edgewright.study.design import MEASURES, Design
from edgewright.study.summary import AXES, latex, markdown, summarise

#: Of the record, and of the tables beside it.
FORMAT = 1
OUTPUTS = (
    *("record.json", "results.csv", "tuning.csv", "summary.csv", "summary.md", "summary.tex"),
    *("figure.png", "figure.pdf", "all_metrics.png"),
)


def output_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, "study", OUTPUTS, _unlisted)


def _unlisted(folder: Path) -> list[str]:
    """Version 0.1's files are known by its record."""
    if not starts_with(folder / "record.json", '{\n  "format": 1,\n  "versions": {\n    "python"'):
        return []
    return [name for name in OUTPUTS if name != "tuning.csv" or starts_with(folder / name, "graph,nodes,samples,")]


@attrs.frozen(eq=False, slots=False, repr=False)
class Comparison:
    design: Design
    #: One row for each fit, by scenario, then repeat, then method.
    results: pd.DataFrame
    #: The same for the fits from which settings were chosen.
    tuning: pd.DataFrame
    #: How many fits were taken from an earlier run.
    reused: int

    @cached_property
    def metrics(self) -> list[str]:
        """Those that apply to this study."""
        return [name for name in (*self.design.metrics, *MEASURES) if self.results[name].notna().any()]

    @cached_property
    def headline(self) -> list[str]:
        """The metrics that the printed tables and the figure show."""
        wanted = self.design.named or ["f_score", "relative_error", "held_out_error"]
        return [name for name in dict.fromkeys(wanted) if name in self.metrics]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each scenario and method: each metric's mean and standard error, and its paired difference's."""
        return summarise(self.results, self.metrics, self.design.baseline)

    def to_markdown(self) -> str:
        return markdown(self.summary, self.headline, self.design.baseline)

    def to_latex(self) -> str:
        return latex(self.summary, self.headline, self.design.baseline)

    def write(self, folder: Path) -> None:
        from edgewright.study.plots import figure

        record = {"format": FORMAT, "versions": versions(), "study": self.design.description}
        record |= {name: getattr(self.design, name) for name in ("repeats", "tuning_repeats", "seed", "time_limit")}
        record["recipes"] = {
            each.label: repr(each.candidates[0].recipe) for each in self.design.contestants if not each.goal
        }
        with output_folder(Path(folder)).replacing() as draft:
            write_csv(self.results, draft / "results.csv")
            write_csv(self.summary, draft / "summary.csv")
            if len(self.tuning):
                write_csv(self.tuning, draft / "tuning.csv")
            (draft / "summary.md").write_text(self.to_markdown(), "utf-8")
            (draft / "summary.tex").write_text(self.to_latex(), "utf-8")
            (draft / "record.json").write_text(json.dumps(record, indent=2, default=str), "utf-8")
            if self.headline:
                per_node = "samples_per_node" in self.design.description
                drawn = figure(self.summary, self.headline, per_node)
                drawn.savefig(draft / "figure.png")
                drawn.savefig(draft / "figure.pdf")
                # Log-densities of different models do not belong on one axis.
                comparable = [name for name in self.metrics if name != "held_out_log_density"]
                figure(self.summary, comparable, per_node, wrap=4).savefig(draft / "all_metrics.png")

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def __repr__(self) -> str:
        scenarios = len(self.results.drop_duplicates(list(AXES)))
        return f"<Comparison: {len(self.design.contestants)} methods, {scenarios} scenarios, {len(self.results)} fits>"
