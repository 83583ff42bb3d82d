"""What a single fit and a joint one can both be turned into. The modules that do it load when first used."""

from collections.abc import Hashable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from edgewright.report import text

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from edgewright.results.fit import Fit


class Shareable:
    if TYPE_CHECKING:

        @property
        def edges(self) -> "pd.DataFrame": ...

        def summary(self) -> str: ...

        def by_group(self) -> Mapping[Hashable, "Fit"]: ...

    def to_networkx(self) -> "nx.Graph[Hashable]":
        """Nodes carry their measures, and edges their `weight` and its absolute `strength`.

        Groups give a multigraph, whose edges also carry their `group`.
        """
        from edgewright.report.graph_files import to_networkx

        return to_networkx(self.by_group())

    def save(self, path: str | PathLike[str]) -> None:
        """Store everything in one file, for `ew.load`."""
        from edgewright.results.saved import save

        save(self.by_group(), Path(path))

    def write(self, folder: str | PathLike[str]) -> None:
        """Write the report and all the other files of `edgewright fit --out`."""
        from edgewright.results.folder import write_folder

        write_folder(self, Path(folder))

    def __str__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return text.notebook_html(self.summary(), self.edges)
