"""The data of a study. Every random choice is seeded by the axes that it depends on, and by nothing else."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from edgewright.errors import PartError
from edgewright.numerics.arrays import Flags, Floats
from edgewright.study.world import World, labelled, worlds_of

TRUE_MATRIX, TRUE_EDGES, HELD_OUT = "a generated graph", "known edges", "held-out rows"


@attrs.frozen(eq=False)
class Call:
    """A registered generator or contamination, with its settings."""

    name: str
    function: Callable[..., Any]
    settings: Mapping[str, Any]

    @property
    def label(self) -> str:
        return self.label_without()

    def label_without(self, *left_out: str) -> str:
        shown = [
            f"{k}={v:g}" if isinstance(v, float) else f"{k}={v}" for k, v in self.settings.items() if k not in left_out
        ]
        return self.name + (f"({', '.join(shown)})" if shown else "")

    @property
    def seed(self) -> object:
        """Neither the order of the settings nor writing 10.0 for 10 changes the data."""
        return [self.name, sorted((k, float(v) if isinstance(v, int) else v) for k, v in self.settings.items())]


@attrs.frozen(eq=False)
class Group:
    """One group's rows, and the fields of a Trial that say what is known about them."""

    values: Floats
    known: Mapping[str, Any]
    #: The rows' dates, subjects and covariates by name, and their survey weights.
    labels: Mapping[str, Any] = attrs.Factory(dict)
    weights: Floats | None = None


@attrs.frozen(eq=False)
class Generated:
    """Rows from a random graph."""

    generator: Call

    provides = (TRUE_MATRIX, TRUE_EDGES)

    @property
    def label(self) -> str:
        return self.generator.label

    @property
    def seed(self) -> object:
        return self.generator.seed

    def worlds(self, rng: np.random.Generator) -> list[World]:
        return worlds_of(self.generator.name, self.generator.function(rng=rng, **self.generator.settings))

    def groups(self, samples: int | None, graph_rng: np.random.Generator, rng: np.random.Generator) -> list[Group]:
        return [
            Group(
                world.draw(samples or 0, rng),
                {"truth": world.truth},
                world.labels(samples or 0) if world.labels else {},
            )
            for world in self.worlds(graph_rng)
        ]


@attrs.frozen(eq=False)
class Observed:
    """Rows drawn, without replacement, from the user's own table."""

    label: str
    tables: tuple[Floats, ...]
    true_edges: Flags | None
    held_out: float
    #: For each table, its rows' labels by name, and which of those holds survey weights.
    labels: tuple[Mapping[str, Any], ...]
    weights: str | None

    @property
    def seed(self) -> object:
        return "observed"

    @property
    def provides(self) -> tuple[str, ...]:
        return (TRUE_EDGES,) * (self.true_edges is not None) + (HELD_OUT,) * (self.held_out > 0)

    @property
    def most_samples(self) -> int:
        return min(len(table) - round(self.held_out * len(table)) for table in self.tables)

    def groups(self, samples: int | None, graph_rng: np.random.Generator, rng: np.random.Generator) -> list[Group]:
        groups = []
        for table, labels in zip(self.tables, self.labels, strict=True):
            held, rest = np.split(graph_rng.permutation(len(table)), [round(self.held_out * len(table))])
            known: dict[str, Any] = {"true_edges": self.true_edges, "held_out": table[held] if len(held) else None}
            known |= {"whole_table": labelled(table, labels), "held_rows": held}
            rows = np.sort(rng.permutation(rest)[:samples])
            own = {name: values[rows] for name, values in labels.items()}
            groups.append(Group(table[rows], known, own, own[self.weights] if self.weights else None))
        return groups


@attrs.frozen(eq=False)
class Scenario:
    """One point on the axes graphs × sample sizes × contamination."""

    source: Generated | Observed
    nodes: int
    #: None for all the rows of a user's table.
    samples: int | None
    contamination: tuple[Call, ...]

    @property
    def axes(self) -> dict[str, Any]:
        samples = self.source.most_samples if isinstance(self.source, Observed) and not self.samples else self.samples
        spoiled = " + ".join(call.label for call in self.contamination)
        return {"graph": self.source.label, "nodes": self.nodes, "samples": samples, "contamination": spoiled}

    def draw(self, seed: int, purpose: str, repeat: int) -> list[Group]:
        """A repeat has the same graph at every sample size, and the same clean rows under every contamination."""
        graph = seed, purpose, repeat, self.source.seed
        groups = self.source.groups(self.samples, _rng(graph), _rng(graph, self.samples))
        for step, call in enumerate(self.contamination):
            rng = _rng(graph, self.samples, step, call.seed)
            groups = [spoil(group, call, rng) for group in groups]
        return groups


def spoil(group: Group, call: Call, rng: np.random.Generator) -> Group:
    result, shape = call.function(group.values.copy(), rng=rng, **call.settings), group.values.shape
    if not isinstance(result, tuple) or [np.shape(each) for each in result] not in (
        [shape, flags] for flags in ((), shape[:1], shape)
    ):
        raise PartError(f"The contamination {call.name!r} must return a table, and flags for rows or cells or None.")
    values, bad = result
    if bad is None:
        return attrs.evolve(group, values=values)
    field = "bad_rows" if np.ndim(bad) == 1 else "bad_cells"
    return attrs.evolve(
        group, values=values, known={**group.known, field: np.asarray(bad, bool) | group.known.get(field, False)}
    )


def _rng(*axes: object) -> np.random.Generator:
    return np.random.default_rng(list(hashlib.sha256(json.dumps(axes, default=str).encode()).digest()))
