"""What the R package asks of Python. Data arrive flat, labels as text, and models as bytes."""

import io
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import fdaclass as fc

from ..classifiers.base import Classifier
from ..classifiers.registry import CLASSIFIERS, by_name, read_model
from ..data.atomic import replacing
from ..data.labels import labelled
from .flat import column, from_flat, to_flat

Plain = dict[str, Any]


def _folds(options: Plain, n: int) -> Plain:
    """In R, `cv` may give each subject's fold."""
    if not isinstance(options.get("cv"), list):
        return options
    folds = np.array(options["cv"])
    if folds.shape != (n,):
        raise ValueError(
            f"cv has {len(folds)} entries. "
            f"Give a number of folds, or the fold of each of the {n} subjects."
        )
    return options | {"cv": [(folds != fold, folds == fold) for fold in np.unique(folds)]}


def _estimator(method: str, parameters: Plain) -> Classifier:
    return by_name(method)().set_params(**parameters or {})


@lru_cache(maxsize=2)
def _opened(state: bytes) -> Classifier:
    return read_model(io.BytesIO(state), "The fit")


def _packed(model: Classifier) -> Plain:
    file = io.BytesIO()
    model._write(file)
    names = model.classes_.astype(str)
    return {"state": bytearray(file.getbuffer()), "method": type(model).__name__, "classes": names}


def parameters() -> Plain:
    return {name: list(kind().get_params()) for name, kind in CLASSIFIERS.items()}


def fit(method: str, parameters: Plain, x: Plain, y: list, levels: list) -> Plain:
    """Classes keep the order of R's levels, so the first is a logistic model's reference."""
    data, classes, codes = labelled(from_flat(x), column(y))
    model, ordered = _estimator(method, _folds(parameters, len(data))), column(levels)
    model._fit(data, ordered, pd.Index(ordered).get_indexer(classes)[codes])
    return _packed(model)


def predict(state: bytearray, x: Plain, sets: Plain | None) -> np.ndarray:
    model, data = _opened(bytes(state)), from_flat(x)
    return model.predict_proba(data) if sets is None else model.predict_set(data, **sets)


def summary(state: bytearray) -> Plain:
    found = _opened(bytes(state)).summary()
    return vars(found) | {"heading": found.heading()}


def panels(state: bytearray, x: Plain | None, y: list | None, channel: int) -> list[Plain]:
    model = _opened(bytes(state))
    return model.panels(from_flat(x) if x else None, column(y) if x else None, channel)


def save(state: bytearray, path: str) -> None:
    with replacing(path) as file:
        file.write(state)


def load(path: str) -> Plain:
    return _packed(fc.load(path))


def read(path: str, options: Plain) -> Plain:
    if Path(path).suffix.lower() in (".rds", ".rda", ".rdata"):
        raise ValueError(
            f"{path} is R's own. Open it with readRDS() or load(), and pass the object."
        )
    data, labels = fc.read(path, **options or {})
    return {"x": to_flat(data), "y": labels}


def describe(x: Plain) -> str:
    return from_flat(x).describe()


def _results(table: Any) -> Plain:
    flat = pd.DataFrame(table).reset_index(drop=table.index.name is None)
    return {"table": flat, "text": repr(table), "panels": table.panels()}


def _contestants(models: Plain | None) -> Plain | None:
    return {name: _estimator(**model) for name, model in models.items()} if models else None


def compare(x: Plain, y: list, models: Plain | None, test: list | None, options: Plain) -> Plain:
    data, held = from_flat(x), (from_flat(test[0]), column(test[1])) if test else None
    return _results(
        fc.compare(data, column(y), _contestants(models), test=held, **_folds(options, len(data)))
    )


def sampling_curves(x: Plain, y: list, model: Plain, options: Plain) -> Plain:
    data = from_flat(x)
    return _results(
        fc.sampling_curves(data, column(y), _estimator(**model), **_folds(options, len(data)))
    )


def diagnose(name: str, x: Plain, y: list, options: Plain) -> Any:
    return getattr(fc, name)(from_flat(x), column(y), **options or {})


def formula(name: str, options: Plain) -> Any:
    """A function of numbers alone."""
    if name == "from_paper":
        preset, usual = fc.FDNN.from_paper(**options).get_params(), fc.FDNN().get_params()
        return {key: value for key, value in preset.items() if value != usual[key]}
    return getattr(fc if name == "existence_boundary" else fc.simulation, name)(**options)


def _simulated(model: Plain) -> Any:
    return getattr(fc.simulation, model["maker"])(**model["arguments"] or {})


def describe_model(model: Plain) -> str:
    return repr(_simulated(model))


def sample(model: Plain, options: Plain) -> Plain:
    data, labels = _simulated(model).sample(**options)
    return {"x": to_flat(data), "y": labels}


def bayes_risk(model: Plain, n_points: float | None) -> float:
    return _simulated(model).bayes_risk(n_points)


def bayes_proba(model: Plain, x: Plain) -> np.ndarray:
    return _simulated(model).bayes_proba(from_flat(x))


def study(models: Plain, classifiers: Plain | None, options: Plain) -> Plain:
    known = {name: _simulated(model) for name, model in models.items()}
    return _results(fc.simulation.study(known, _contestants(classifiers), **options))
