"""How the outcome's regression holds each covariate: conditioned out, or as flexible terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np

from ...data.cells import Cells
from ...data.columns import Column, Floats, Integers, Mask
from ...data.groups import Groups, group_rows
from ...deadline import Deadline
from ...errors import DataError
from ...text.names import listed
from ..fitting.clustered_terms import default_terms
from ..fitting.terms import (
    EVENTS_FOR_A_TERM,
    Term,
    category_term,
    curve_term,
    interactions,
    is_ordered,
    quantiles,
    require_room,
    spline,
)
from .matched_sets import MOST_WASTE, has_both, waste
from .outcome_model import OutcomeFit, OutcomeModel

MOST_INDICATORS = 20
FEWEST_EVENTS_FOR_A_TERM = 5
_WASTE_FOR_CODES = 0.5
_LACK_OF_FIT = 0.05
_CLUSTERED = 1.645
_MOST_KNOTS, _MOST_KNOTS_ON_A_SURFACE = 60, 12
_MOST_SURFACES = 6


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A model with its covariates.

    used: the sample's rows that it holds; the others are in a set with one outcome.
    conditioned: the covariates whose joint levels are its sets.
    """

    model: OutcomeModel
    used: Mask
    conditioned: tuple[str, ...]
    terms: tuple[Term, ...]
    covariates: Floats


@dataclass(frozen=True)
class _Finer:
    """A curve in one covariate, or a surface in two, of `width` terms in each."""

    names: tuple[str, ...]
    width: int

    def term(self, sample: Cells) -> Term:
        parts = []
        for column in (sample.columns[name].pruned() for name in self.names):
            require_room(len(sample), self.width)
            if column.is_numeric and len(column.levels) > self.width + 1:
                values = spline(column, _towards_tails(column, sample.people), self.width)
                parts.append(curve_term(column, values))
            else:
                parts.append(category_term(column))
        values = reduce(interactions, (part.values for part in parts))
        return Term(":".join(part.name for part in parts), values)

    def p_value(self, model: OutcomeModel, fit: OutcomeFit) -> float:
        return model.score(fit, self.term(model.sample).values)[2]


@dataclass(frozen=True, eq=False)
class Covariates:
    """The rows that are compared, and the covariates to hold. `matched` is among `names`."""

    sample: Cells
    outcome: Floats
    names: tuple[str, ...]
    matched: tuple[str, ...]
    deadline: Deadline

    def adjustment(self, exposure: Floats) -> tuple[Adjustment, OutcomeFit]:
        """The default terms, refined wherever they fail to fit, and the fit with `exposure`."""
        first = self._adjusted(self._conditioned(), [])
        model, conditioned = first.model, first.conditioned
        fit = model.fit(exposure[first.used], first.covariates)
        columns = [model.sample.columns[name].pruned() for name in self.names]
        columns = [c for c in columns if len(c.levels) > 1 and may_modify(c, self.matched)]
        finer: list[_Finer] = []
        for column in columns:
            name = column.name
            if name in conditioned or not is_ordered(column):
                continue
            if _may_be_sets(column) and _clustering(model, fit, [column.codes]) > _CLUSTERED:
                if self._may_condition(self.sample.groups([*conditioned, name]), _WASTE_FOR_CODES):
                    conditioned += (name,)
                    continue
                if len(column.levels) * FEWEST_EVENTS_FOR_A_TERM <= model.events:
                    finer.append(_Finer((name,), len(column.levels)))
                    continue
            # Few knots give the test its power; what it finds may take many to remove.
            few, many = (int(min(model.events**power, _MOST_KNOTS)) for power in (0.35, 0.5))
            if _Finer((name,), few).p_value(model, fit) < _LACK_OF_FIT:
                finer.append(_Finer((name,), many))
        finer = _affordable(finer, model, fit)
        finer += _surfaces(model, fit, columns, sum(each.width for each in finer))
        if not finer and conditioned == first.conditioned:
            return first, fit
        second = self._adjusted(conditioned, finer)
        return second, second.model.fit(exposure[second.used], second.covariates)

    def _conditioned(self) -> tuple[str, ...]:
        """Conditioning assumes nothing, so it takes all it can where that wastes little."""
        if self.matched:
            if not self._may_condition(self.sample.groups(self.matched), 1):
                raise DataError(
                    f"The levels of {listed(self.matched)} are matched sets, and conditional "
                    "logistic regression needs whole counts and one weight for all of a set. "
                    'Leave the weights out, or use the method "strata".'
                )
            return self.matched
        sizes = {name: self.sample.groups([name]).count for name in self.names}
        chosen: tuple[str, ...] = ()
        for name in sorted(self.names, key=lambda name: -sizes[name]):
            column = self.sample.columns[name]
            is_long_list = not column.is_numeric and sizes[name] > MOST_INDICATORS
            most = _WASTE_FOR_CODES if is_long_list else MOST_WASTE / (2 if chosen else 1)
            if _may_be_sets(column) and self._may_condition(
                self.sample.groups([*chosen, name]), most
            ):
                chosen += (name,)
        most = float(MOST_INDICATORS)
        if any(is_ordered(self.sample.columns[name]) for name in chosen):
            # With no room for indicators, numbers that may be codes would get only a curve.
            events = OutcomeModel(self.sample, self.outcome, None, self.deadline).events
            most = min(most, events / (4 * EVENTS_FOR_A_TERM))
        return chosen if self.sample.groups(chosen).count > most else ()

    def _may_condition(self, sets: Groups, most_waste: float) -> bool:
        weight, survey = self.sample.mass / self.sample.people, self.sample.survey
        if survey and not survey.nests(sets):
            # A small set would tie together the residuals of different clusters.
            most_waste = min(most_waste, MOST_WASTE)
        return (
            self.sample.kind != "exact"
            and not (self.sample.people % 1).any()
            # The sandwich for weights takes each set as one draw, so it needs many.
            and (self.sample.kind == "counts" or bool(self.matched))
            and np.allclose(weight / weight[sets.first[sets.of]], 1)
            and waste(self.sample, self.outcome, sets) <= most_waste
        )

    def _adjusted(self, conditioned: tuple[str, ...], finer: Sequence[_Finer]) -> Adjustment:
        sets = self.sample.groups(conditioned)
        used = has_both(self.sample, self.outcome, sets)[sets.of] > 0
        if not used.any():
            raise DataError(f"No level of {listed(conditioned)} has both a case and a non-case.")
        sample = self.sample.take(used)
        tamed = {name: _tamed(sample.columns[name], sample.people) for name in self.names}
        sample = replace(sample, columns={**sample.columns, **tamed})
        model = OutcomeModel(
            sample,
            self.outcome[used],
            sample.groups(conditioned) if conditioned else None,
            self.deadline,
        )
        # What is conditioned out may still change the slope of another covariate.
        columns = [
            column
            for column in (sample.columns[name].pruned() for name in self.names)
            if column.name not in conditioned or may_modify(column, self.matched)
        ]
        self._require_events(
            model,
            sum(len(c.levels) - 1 for c in columns if not (c.is_numeric or c.name in conditioned)),
        )
        # Unlike a prediction, a coefficient is inflated by every term beside it: take half as many.
        terms = default_terms(columns, model.events / 2, sample.people, sample.survey)
        for each in finer:
            term = each.term(sample)
            if len(each.names) == 1:
                terms = [t for t in terms if t.curve_in not in each.names or t.width > term.width]
            terms.append(term)
        terms = [term for term in terms if model.within_sets(term.values).any()]
        covariates = model.covariates(terms)
        self._require_events(model, covariates.shape[1] - (not conditioned))
        return Adjustment(model, used, conditioned, tuple(terms), covariates)

    def _require_events(self, model: OutcomeModel, width: int) -> None:
        if width * FEWEST_EVENTS_FOR_A_TERM > model.events:
            raise DataError(
                f"Too few people for a regression on {listed(self.names)}: it needs {width:,} "
                f"terms and {FEWEST_EVENTS_FOR_A_TERM} cases and non-cases for each, but the "
                f"rarer of the two counts {model.events:,.0f}, so the odds ratio would be "
                'inflated. Merge levels, adjust for a smaller set, or use the method "strata".'
            )


def may_modify(column: Column, matched: tuple[str, ...]) -> bool:
    """Whether a product with this covariate takes few terms, and means something."""
    is_short = column.is_numeric or len(column.levels) <= MOST_INDICATORS
    return is_short and column.name not in matched


def _may_be_sets(column: Column) -> bool:
    if column.declared == "continuous":
        return False
    return not column.is_continuous or not (column.levels % 1).any()


def _affordable(curves: list[_Finer], model: OutcomeModel, fit: OutcomeFit) -> list[_Finer]:
    """Narrowed alike, if together they are more than the cases can bear."""
    room = model.events / FEWEST_EVENTS_FOR_A_TERM - len(fit.inverse)
    part = min(1, room / max(1, sum(curve.width for curve in curves)))
    return [_Finer(c.names, int(part * c.width)) for c in curves if part * c.width >= 2]


def _surfaces(
    model: OutcomeModel, fit: OutcomeFit, columns: Sequence[Column], taken: int
) -> list[_Finer]:
    """The pairs of covariates whose joint effect the fit has missed, as far as there is room."""
    width = int(np.clip(model.events**0.2, 2, _MOST_KNOTS_ON_A_SURFACE))
    bands = {column.name: _bands(column, model.sample.people, width + 1) for column in columns}
    # The exact test is slow, so it goes only to the likeliest pairs.
    clustering = {
        pair: _clustering(model, fit, [bands[name] for name in pair])
        for pair in combinations(bands, 2)
    }
    room, surfaces = model.events / EVENTS_FOR_A_TERM - len(fit.inverse) - taken, []
    for pair in sorted(clustering, key=lambda pair: -clustering[pair])[:_MOST_SURFACES]:
        surface, terms = _Finer(pair, width), math.prod(int(bands[name].max()) for name in pair)
        is_likely = 0 < terms <= room and clustering[pair] > -1
        if is_likely and surface.p_value(model, fit) * len(clustering) < _LACK_OF_FIT:
            finest = min(
                model.events**0.3, _MOST_KNOTS_ON_A_SURFACE, width * math.sqrt(room / terms)
            )
            surfaces.append(_Finer(pair, max(width, int(finest))))
            room -= terms * (int(finest) / width) ** 2
    return surfaces


def _tamed(column: Column, people: Floats) -> Column:
    """With far outliers drawn in, on a log scale, or one of them would flatten the whole curve."""
    if not column.is_continuous:
        return column
    ends = quantiles(column, people, np.array([0.02, 0.98]))
    span = ends[-1] - ends[0]
    if not span:
        return column
    inside = np.clip(column.levels, ends[0] - span, ends[-1] + span)
    return replace(column, levels=inside + span * np.arcsinh((column.levels - inside) / span))


def _towards_tails(column: Column, people: Floats) -> Floats:
    """Weights that draw knots outwards, where quantiles lie too far apart to follow a curve."""
    shares = np.bincount(column.codes, people) / people.sum()
    rank = np.cumsum(shares) - shares / 2
    weights: Floats = people * ((rank * (1 - rank)) ** -0.3)[column.codes]
    return weights


def _bands(column: Column, people: Floats, count: int) -> Integers:
    if not column.is_numeric or len(column.levels) <= count:
        return column.codes
    edges = quantiles(column, people, np.arange(1, count) / count)
    return np.searchsorted(edges, column.levels)[column.codes]


def _clustering(model: OutcomeModel, fit: OutcomeFit, codes: Sequence[Integers]) -> float:
    """How far the residuals cluster in these levels, in standard errors.

    It sums the products of two people's residuals, so it holds for small levels too.
    """
    levels, people = group_rows(codes, len(model.sample)), model.sample.people
    residuals = model.mass * (model.outcome - fit.chance)
    variances = model.mass**2 / people * fit.chance * (1 - fit.chance)
    products = (levels.sum(residuals) ** 2).sum() - (residuals**2 / people).sum()
    variance = 2 * ((levels.sum(variances) ** 2).sum() - (variances**2 / people).sum())
    return float(products / np.sqrt(variance)) if variance > 0 else 0.0
