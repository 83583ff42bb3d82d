"""The file of a saved fit: a NumPy archive of plain arrays, one of which is a JSON header. It holds no pickle."""

import json
from collections.abc import Hashable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from edgewright.core.design import Findings
from edgewright.core.loss import PerNode
from edgewright.core.model import Model
from edgewright.core.point import Point
from edgewright.core.selector import Candidate, Selection
from edgewright.core.transform import Scale
from edgewright.errors import EdgewrightError, InputError
from edgewright.recipes.composing import recipe_from_dict
from edgewright.recipes.plain import recipe_to_dict
from edgewright.recipes.plain_labels import label_from_plain, label_to_plain
from edgewright.registry.versions import versions
from edgewright.results.fit import Fit
from edgewright.results.fits import Fits

#: Format 2 adds kinds of label, and the fields in `_SINCE_2`.
FORMAT = 2
_SINCE_2: dict[str, Any] = {
    "coefficients": None,
    "findings": None,
    "covariates": [],
    "marks": None,
    "survey_weights": None,
    "precision": None,
    "predictive": None,
    "statistics": None,
    "results": [],
    "edge_columns": [],
}


def save(fits: Mapping[Hashable, Fit], path: Path) -> None:
    from edgewright.io.write import whole_file

    arrays: dict[str, Any] = {}

    def plain(value: Any) -> Any:
        """Arrays stand in the header by their names."""
        if not isinstance(value, np.ndarray):
            return label_to_plain(value)
        if value.dtype.hasobject:
            return {"labels": [label_to_plain(each) for each in value]}
        arrays[name := f"array_{len(arrays)}"] = value
        return {"array": name}

    groups = [{"label": label_to_plain(label), **_state(fit)} for label, fit in fits.items()]
    header = json.dumps({"format": FORMAT, "versions": versions(), "groups": groups}, default=plain)
    with whole_file(path) as file:
        np.savez_compressed(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load(path: str | PathLike[str]) -> Fit | Fits:
    """Open what `save` or `edgewright fit --out` stored.

    Args:
        path: The file, or a folder that holds a fit.npz.

    Returns:
        The Fit, or the Fits of several groups.
    """
    path = Path(path) / "fit.npz" if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise InputError(f"There is no saved fit at {path}.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes(), object_hook=lambda each: _with_arrays(each, archive))
        if header["format"] > FORMAT:
            raise InputError(f"It has the format {header['format']}, which needs a later edgewright.")
        fits = Fits({label_from_plain(state["label"]): _restored(_SINCE_2 | state) for state in header["groups"]})
    except EdgewrightError as error:
        raise type(error)(f"{path}: {error}") from None
    except (PermissionError, MemoryError):
        raise
    except Exception as error:  # The archive, its arrays and its header each fail in ways of their own.
        raise InputError(f"{path} is not a saved fit, or it is damaged ({' '.join(str(error).split())}).") from None
    return fits.unwrapped()


def _with_arrays(value: dict[str, Any], archive: Mapping[str, Any]) -> Any:
    if value.keys() == {"labels"}:
        return np.fromiter(map(label_from_plain, value["labels"]), object, len(value["labels"]))
    return archive[value["array"]] if value.keys() == {"array"} else value


def _state(fit: Fit) -> dict[str, Any]:
    point, scale = fit._point, fit._scale
    return {
        "nodes": fit.nodes,
        "dropped": fit.dropped,
        "label_columns": fit.label_columns,
        "columns": fit._columns,
        "n_samples": fit.n_samples,
        "n_gaps": fit.n_gaps,
        "recipe": recipe_to_dict(fit.recipe),
        "residual": fit.residual,
        "selection": fit.selection and attrs.asdict(fit.selection),
        "notes": fit.notes,
        **_point_state(point),
        "predictive": fit._predictive and _point_state(fit._predictive),
        "location": fit._location,
        "coefficients": fit._coefficients,
        "findings": fit._findings and attrs.asdict(fit._findings, recurse=False),
        "covariates": fit._covariates,
        "marks": fit._marks,
        "survey_weights": fit._survey_weights,
        "precision": fit._precision,
        "statistics": fit._statistics,
        "results": [
            (k, *((v.values, v.power) if isinstance(v, PerNode) else (v, None))) for k, v in fit._results.items()
        ],
        "edge_columns": list(fit._edge_columns.items()),
        "units": scale.units,
        "curves": list(scale.curves.items()),
        "row_labels": fit._row_labels,
        "empty_rows": fit._empty_rows,
        "weights": fit._weights,
        "cells": fit._cells,
        "cell_values": fit._cell_values,
    }


def _point_state(point: Point) -> dict[str, Any]:
    return {"support": point.support, "parameters": point.parameters[point.support]}


def _point(model: Model, state: dict[str, Any], n_nodes: int) -> Point:
    parameters = np.zeros(model.size(n_nodes))
    parameters[state["support"]] = state["parameters"]
    return Point(model, parameters, n_nodes)


def _restored(state: dict[str, Any]) -> Fit:
    recipe, nodes, selection = recipe_from_dict(state["recipe"]), label_from_plain(state["nodes"]), state["selection"]
    if selection:
        selection = Selection(**selection | {"candidates": tuple(Candidate(**c) for c in selection["candidates"])})
    as_stored = "n_samples", "n_gaps", "residual", "location", "empty_rows", "weights", "cells", "cell_values"
    return Fit(
        nodes=list(nodes),
        dropped=list(label_from_plain(state["dropped"])),
        label_columns=label_from_plain(state["label_columns"]),
        columns=label_from_plain(state["columns"]),
        recipe=recipe,
        selection=selection,
        notes=tuple(state["notes"]),
        point=_point(recipe.model, state, len(nodes)),
        predictive=state["predictive"] and _point(recipe.model, state["predictive"], len(nodes)),
        scale=Scale(state["units"], {column: tuple(curve) for column, curve in state["curves"]}),
        row_labels=tuple((label_from_plain(name), labels) for name, labels in state["row_labels"]),
        results={k: values if power is None else PerNode(values, power) for k, values, power in state["results"]},
        edge_columns=dict(state["edge_columns"]),
        coefficients=state["coefficients"],
        findings=state["findings"] and Findings(**state["findings"]),
        covariates=tuple((label_from_plain(name), values) for name, values in state["covariates"]),
        marks=state["marks"],
        survey_weights=state["survey_weights"],
        precision=state["precision"],
        statistics=state["statistics"],
        **{name: state[name] for name in as_stored},
    )
