"""The user's own scikit-learn estimators, cross-fitted in place of the default learner."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...data.columns import Floats
from ...errors import DataError, InputError
from ...text.messages import option
from .features import Points
from .folds import is_ordered
from .ridge import Training


@dataclass(frozen=True)
class Custom:
    """One unfitted estimator. It sees numbers in their own units, and labels as indicators."""

    estimator: Any

    @property
    def name(self) -> str:
        return " ".join(repr(self.estimator).split())

    @property
    def is_classifier(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def fit(self, data: Training, seed: int) -> Callable[[Points, range], Sequence[Floats]]:
        table = _table(data.rows)
        models = [self._fitted(data, table, k, seed) for k in data.folds]

        def predictor(rows: Points, folds: range) -> Sequence[Floats]:
            return [np.array([self._predicted(models[k], rows.values(_table)) for k in folds])] * 3

        return predictor

    def _predicted(self, model: Any, table: Floats) -> Any:
        if isinstance(model, float):
            return np.full(len(table), model)
        with self._reporting():
            if self.is_classifier:
                return model.predict_proba(table)[:, 1]
            return np.ravel(model.predict(table))

    def _fitted(self, data: Training, table: Floats, k: int, seed: int) -> Any:
        from sklearn.base import clone

        data.deadline.check()
        own, model = data.trains[k], clone(self.estimator, safe=False)
        response, weight = data.response[own], data.weight[own]
        if np.ptp(response) == 0:
            return float(response[0])
        for name, value in getattr(model, "get_params", dict)().items():
            if name.endswith("random_state") and value is None:
                model.set_params(**{name: seed})
        more = {}
        if np.ptp(weight) > 1e-9 * weight.max():
            step = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
            more[f"{step}sample_weight"] = weight
        with self._reporting(is_weighted=bool(more)):
            model.fit(table[own], response, **more)
        return model

    @contextmanager
    def _reporting(self, *, is_weighted: bool = False) -> Iterator[None]:
        try:
            yield
        except (TypeError, ValueError) as error:
            need = " These rows are weighted, so it must take `sample_weight`." * is_weighted
            fault = str(error).partition("\n")[0].rstrip(".")
            raise DataError(
                f"The learner {self.name} could not be fitted: {fault}.{need} Pass another, or "
                f"leave out {option('learner')}."
            ) from None


def _table(rows: Points) -> Floats:
    columns = []
    for column, codes in zip(rows.encoding.columns, rows.codes, strict=True):
        count = len(column.levels)
        if is_ordered(column):
            columns.append(column.levels[codes][:, None])
        else:
            columns.append(codes[:, None] == np.arange(count == 2, count))
    return np.hstack(columns, dtype=float)


@dataclass(frozen=True)
class Estimators:
    """A classifier for yes/no responses, and a regressor for the rest. Either may be None."""

    classifier: Custom | None
    regressor: Custom | None

    @classmethod
    def of(cls, learner: object) -> Self:
        """From one estimator, or a classifier and a regressor in any order."""
        given = [
            Custom(each) for each in (learner if isinstance(learner, list | tuple) else [learner])
        ]
        for each in given:
            is_usable = hasattr(each.estimator, "fit") and hasattr(each.estimator, "predict")
            is_mute = hasattr(each.estimator, "decision_function") and not each.is_classifier
            if isinstance(each.estimator, type) or not is_usable or is_mute:
                raise InputError(
                    "A learner is a scikit-learn regressor, or a classifier that gives "
                    f"probabilities, such as RandomForestClassifier(), not {each.name}."
                )
        kinds = {each.is_classifier: each for each in given}
        if not given or len(kinds) < len(given):
            raise InputError(
                f"{option('learner')} takes a classifier, a regressor, or one of each."
            )
        return cls(kinds.get(True), kinds.get(False))

    def for_response(self, data: Training) -> Custom | None:
        """None if only the default learner can fit it."""
        is_yes_no = data.is_logistic and np.isin(data.response, (0, 1)).all()
        return (self.classifier if is_yes_no else None) or self.regressor
