"""The Selector role: which setting, or which set of edges, is best?"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import attrs

from edgewright.core.plan import Plan
from edgewright.core.reweighting import Graph
from edgewright.data.samples import Data

if TYPE_CHECKING:
    import pandas as pd


@attrs.frozen
class Candidate:
    """One value that a selector tried."""

    value: float
    edges: int | None = None
    score: float | None = None
    #: Why there is no score.
    failure: str | None = None


@attrs.frozen
class Selection:
    """What a selector chose, and everything that it tried."""

    #: The name of the score, and of the setting that was chosen.
    criterion: str
    setting: str
    value: float
    candidates: tuple[Candidate, ...] = attrs.field(repr=False)
    #: What the choice means for the user, if anything.
    remark: str | None = None

    @property
    def scores(self) -> "pd.DataFrame":
        """One row for each candidate, failed ones included."""
        import pandas as pd

        table = pd.DataFrame([attrs.asdict(candidate) for candidate in self.candidates])
        table["chosen"] = table["value"] == self.value
        return table.astype({"edges": "Int64", "score": float}).rename(columns={"value": self.setting})


@attrs.frozen(eq=False)
class Choice:
    """A selector's answer."""

    #: A plan that gives the same fit again.
    recipe: Plan
    #: A graph for each group.
    outcome: tuple[Graph, ...]
    selection: Selection | None
    #: What the user should be warned of.
    notes: tuple[str, ...] = ()


class Selector(ABC):
    """A search that calls the loop from outside."""

    @abstractmethod
    def select(self, groups: tuple[Data, ...], recipe: Plan) -> Choice:
        """Fit the groups. Every setting is filled in, except perhaps a penalty's strength."""

    def notes_on(self, data: Data, recipe: Plan) -> list[str]:
        """What the user should be warned of in one group's table, as it was given."""
        return []

    def refusal(self, recipe: Plan, has_rows: bool) -> str | None:
        """Why this selector cannot work on the recipe, or None if it can."""
        return None
