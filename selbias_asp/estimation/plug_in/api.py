"""Plug-in estimates of an identifying formula on discrete data, with delta-method intervals."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ...data.cells import Cells, aligned
from ...data.columns import Floats
from ...data.counts import quotient
from ...errors import DataError
from ...estimand import ONE
from ...estimand.tree import free_names, probabilities
from ...model.witness.factorising import CFactorWitness
from ...text.messages import Note, option
from ...text.names import listed
from ..analysis import Analysis
from ..assembly import assemble
from ..comparison import Comparison, require_clusters
from ..inference import intervals
from ..inference.bootstrap import bootstrap
from ..inference.contrasts import MEANS, RISKS
from ..inference.variance import Linearised
from ..means.risks import crude_measures, figures_of
from ..odds_ratios import homogeneity
from ..odds_ratios.methods import crude_odds_ratio
from ..results.figures import Figures
from ..results.parts import Measure
from ..results.values import Estimate
from ..settings import Settings
from .evaluation import PlugIn

_BY_THE_GRAPH = "none where the graph alone gives the value"
_NO_EFFECT = {"risk_difference": 0.0, "mean_difference": 0.0, "risk_ratio": 1.0, "odds_ratio": 1.0}
_BIAS_PER_VARIANCE = 2 / 3
"""About the most by which a stratum's log odds ratio is biased. Averaging does not shrink that."""
_MOST_INFORMATION_LOST = 0.1
"""Of the information, in strata with an empty cell. They tend to be those with extreme ratios."""
_LEFT_OUT_ERRORS = 2
"""By how many of its stratum's standard errors a level with an empty cell is taken to differ.

Such levels tend to be the extreme ones too. Refusing sooner is no cure: the sparse studies that
pass a stricter test are those whose ratios are, by chance, nearest to 1.
"""


def estimate_by_plug_in(analysis: Analysis) -> Estimate:
    witness, settings = analysis.formula.witness, analysis.settings
    assert isinstance(witness, CFactorWitness)
    terms = probabilities(witness.risk)
    names = sorted(
        {*witness.given, *witness.outcome, *witness.table}.union(*map(free_names, terms))
    )
    sample, population = analysis.read(names, witness.table)
    held = {*witness.given, *witness.table}.union(*(term.given for term in terms))
    _require_discrete(analysis, sample, [n for n in names if n in held or n not in witness.outcome])
    comparison = analysis.compare(*aligned(sample, population) if population else (sample, None))
    method = Figures(method="the formula at the observed proportions (plug-in estimator)")
    return assemble(analysis, comparison, method | _figures(witness, comparison, names, settings))


def _figures(
    witness: CFactorWitness, comparison: Comparison, names: list[str], settings: Settings
) -> Figures:
    if witness.risk == ONE:
        return Figures(measures={"odds_ratio": Measure(1.0, 1.0, 1.0, _BY_THE_GRAPH)})
    if settings.replicates != 0:
        compared = comparison.sample.take(comparison.group >= 0)
        require_clusters(compared, *witness.exposure, *witness.given)
    plug_in = PlugIn(witness, comparison, names, settings)
    found, notes = plug_in.influenced()
    if settings.gives_intervals(comparison.sample) and settings.replicates:
        found = replace(found, replicates=bootstrap(found, plug_in.values, settings))
    of_target = _odds_ratios if witness.target.is_odds_ratio else _means
    figures = of_target(comparison, plug_in, found, settings)
    return figures | Figures(notes=notes + figures.get("notes", ()))


def _require_discrete(analysis: Analysis, sample: Cells, names: list[str]) -> None:
    analysis.refuse_stray_text(sample, names)
    if continuous := [name for name in names if sample.columns[name].is_continuous]:
        raise DataError(
            f"The formula is {analysis.formula.witness.estimand}, which is computed on discrete "
            f"data, but there are many values of {listed(continuous)}. Group them or, if they are "
            f"categories, say so with {option('categorical')}."
        )


def _means(
    comparison: Comparison, plug_in: PlugIn, found: Linearised, settings: Settings
) -> Figures:
    witness, sample = plug_in.witness, comparison.sample
    has_intervals = settings.gives_intervals(sample)
    sizes = comparison.by_group(sample.groups(witness.given), sample.counts).clip(1)
    measures = comparison.outcome.measures(found, sizes, has_intervals, settings.confidence)
    if free_names(witness.risk).isdisjoint(witness.exposure):
        for each in measures:
            for name in each.keys() & _NO_EFFECT:
                value = _NO_EFFECT[name]
                each[name] = Measure(value, value, value, _BY_THE_GRAPH)
    elif found.replicates is None:
        for stratum, each in enumerate(measures):
            each |= _tilted_contrasts(each, stratum, plug_in, found)
    if witness.outcome[0] in witness.table and witness.exposure:
        crude = (
            crude_odds_ratio(comparison, settings.confidence)
            if comparison.outcome.is_logistic
            else {}
        )
    else:
        crude = crude_measures(witness, comparison, settings)
    return figures_of(witness, sample, witness.given, measures) | Figures(crude=crude)


def _tilted_contrasts(
    measures: dict[str, Measure], stratum: int, plug_in: PlugIn, found: Linearised
) -> dict[str, Measure]:
    """Each interval, widened to its value under the tilts that put the difference at its limits."""
    difference = measures.get("risk_difference") or measures["mean_difference"]
    if difference.value is None or difference.low is None or difference.high is None:
        return {}
    influence = found.influence[:, [2 * stratum]] - found.influence[:, [2 * stratum + 1]]
    moves = np.array([difference.low, difference.high]) - difference.value
    (groups,) = plug_in.tilted(found, influence, moves, np.array([stratum]))
    with np.errstate(all="ignore"):
        return {
            name: _extended_to((RISKS | MEANS)[name](*groups), measures[name])
            for name in measures.keys() & _NO_EFFECT
        }


def _extended_to(values: Floats, measure: Measure) -> Measure:
    if measure.low is None or measure.high is None:
        return measure
    ends = np.append(values, [measure.low, measure.high])
    return replace(measure, low=np.nanmin(ends), high=np.nanmax(ends))


def _odds_ratios(
    comparison: Comparison, plug_in: PlugIn, found: Linearised, settings: Settings
) -> Figures:
    """Each stratum's, and their average on the log scale."""
    has_intervals, confidence = settings.gives_intervals(comparison.sample), settings.confidence
    given, ratios = plug_in.witness.given, found.values[:, 0]
    usable = np.flatnonzero(ratios > 0)
    logs = np.log(ratios[usable])
    influence = found.influence[:, usable] @ sparse.diags_array(1 / ratios[usable])
    # Those among independent people: from a few clusters they would be mostly noise.
    variances = found.moments(influence, 2)
    left_out_bias = _LEFT_OUT_ERRORS * plug_in.proportions_left_out()[usable] * np.sqrt(variances)

    def averaged(weights: Floats, bias: float = 0) -> Measure:
        value = float(np.exp(weights @ logs))
        if not has_intervals:
            return Measure(value)
        on_log, among = influence @ sparse.csc_array(weights[:, None]), usable[weights > 0]

        def from_values(values: Floats) -> Floats:
            pooled: Floats = np.prod(values[:, 0] ** weights[weights > 0, None], axis=0)
            return pooled

        ratio = intervals.ratio_measure(
            value, on_log, found, lambda drawn: from_values(drawn[among]), confidence
        )
        if found.replicates is None and ratio.low and ratio.high:
            moves = np.log([ratio.low / value, ratio.high / value])
            ratio = _extended_to(from_values(plug_in.tilted(found, on_log, moves, among)), ratio)
        return _with_bias_variance(bias + float(weights @ left_out_bias), ratio, confidence)

    measures = [{"odds_ratio": Measure(ratio)} for ratio in ratios]
    for place, alone in zip(usable, np.eye(len(usable)), strict=True):
        measures[place]["odds_ratio"] = averaged(alone)
    figures = figures_of(plug_in.witness, comparison.sample, given, measures)
    figures |= Figures(crude=crude_odds_ratio(comparison, confidence), notes=())
    if (ratios == 0).any():
        words = "An empty cell makes an odds ratio 0, which has no interval and is not pooled."
        figures["notes"] += (Note("zero-odds-ratio", words),)
    if not given or not len(usable):
        return figures
    information = _information(comparison, given)
    weights = information[usable] / information[usable].sum()
    lost = 1 - information[usable].sum() / information.sum()
    bias = _BIAS_PER_VARIANCE * (weights * (1 - weights)) @ variances
    if bias**2 > weights**2 @ variances or lost > _MOST_INFORMATION_LOST:
        words = (
            f"The strata of {listed(given)} are too sparse to pool: their average would be biased. "
            "Merge levels."
        )
        figures["notes"] += (Note("too-thin-to-pool", words),)
        return figures
    sampling = found.sampling if has_intervals else None
    test = homogeneity.of_recovered(given, logs, influence, sampling)
    pooled = {"odds_ratio": averaged(weights, bias)}
    return figures | Figures(measures=pooled, homogeneity=(test,), pooled_over=given)


def _with_bias_variance(bias: float, ratio: Measure, confidence: float) -> Measure:
    """With the square of this bias added to the variance of the logarithm."""
    if not (bias and ratio.value and ratio.low and ratio.high):
        return ratio
    margins = np.log([ratio.value / ratio.low, ratio.high / ratio.value])
    below, above = np.exp(np.hypot(margins, intervals.normal_quantile(confidence) * bias))
    return replace(ratio, low=ratio.value / below, high=ratio.value * above)


def _information(comparison: Comparison, given: tuple[str, ...]) -> Floats:
    """The precision that each stratum's log odds ratio would have in a 2×2 table of no effect.

    Its own precision falls as its ratio strays, so as a weight it would bias the average towards 1.
    """
    weight, by = comparison.sample.weight, comparison.sample.groups(given)
    groups, cases = (
        comparison.by_group(by, weight * part) for part in (1, comparison.outcome.values)
    )
    size = groups.sum(axis=1)
    risk = quotient(cases.sum(axis=1), size)
    precision: Floats = quotient(groups.prod(axis=1), size) * (risk * (1 - risk)).clip(1e-12)
    return precision
