"""The one choice between standardisation and models, and each method's name in print."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ...data.cells import LevelsDifferError, UnmatchedError, ValuesDifferError
from ...text.messages import option
from ...text.names import listed
from ..comparison import Comparison, WeightPlan
from ..settings import Method, Settings
from .risk_sets import RiskSets

_MODELLED = {
    "doubly-robust": "targeted maximum likelihood (TMLE), which is doubly robust",
    "weighting": "inverse probability weighting, from logistic models",
    "regression": "the parametric g-formula, which averages an outcome regression",
}


def method_in_words(method: Method, strata: Sequence[str]) -> str:
    if method != "strata":
        return _MODELLED[method]
    if not strata:
        return "plain averages of the sample"
    return f"standardisation (the g-formula), in strata of {listed(strata, 8)}"


@contextmanager
def offering_models(settings: Settings) -> Iterator[None]:
    """Where standardisation was asked for, a refusal for an empty stratum offers TMLE."""
    try:
        yield
    except UnmatchedError as error:
        is_label = isinstance(error, LevelsDifferError) and not isinstance(error, ValuesDifferError)
        if is_label or settings.method != "strata":
            raise
        tmle = option("method", "doubly-robust")
        raise UnmatchedError(
            f"{error} Merge levels or, to let a model fill the gaps, use {tmle}."
        ) from None


def choose_method(comparison: Comparison, plan: WeightPlan, settings: Settings) -> Method:
    """The method asked for. Under "auto": "strata" where they serve, and otherwise TMLE.

    The sample and the population are coded as for models, so their measurements may differ.
    """
    if settings.method != "auto":
        return settings.method
    serve = not settings.estimators and _strata_serve(comparison, plan, settings)
    return "strata" if serve else "doubly-robust"


def _strata_serve(comparison: Comparison, plan: WeightPlan, settings: Settings) -> bool:
    """Whether they are filled at each step. One without covariates has nothing for a model."""
    sample, population = comparison.sample, comparison.population
    apart = comparison.stratifiers(plan)
    for name in set(plan.external) - apart if population else ():
        assert population is not None
        ours, theirs = (np.bincount(side.columns[name].codes) > 0 for side in (sample, population))
        if not np.array_equal(ours, theirs):
            return False
    for name in set(plan.confounders) - apart:
        # Each row is then a stratum of its own, which lacks an exposure group.
        if np.bincount(sample.columns[name].codes).max() == 1:
            return False
    sets = RiskSets(comparison, plan, settings.without_models())
    return all(
        apart.issuperset(step.history) or sets.fill_strata(step.history, k, k + 1, is_strict=False)
        for k, step in enumerate(sets.steps)
    )
