"""The methods paragraph. Each sentence is a `Note`, made only if its step was run.

The field `cites` holds the works that a sentence cites, as keys of `REFERENCES`.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..model.graph import SelectionGraph
from ..model.implications import REJECTED_BELOW, Implications
from ..model.query import Target
from ..model.results import Verdict
from ..text.messages import Note
from ..text.names import listed
from .findings import Computed, TargetAnswer

if TYPE_CHECKING:
    from ..estimation.results.values import Estimate
    from ..estimation.sensitivity.values import Sensitivity

_E_VALUE, _TEST, _CORRECTION = "Smith & VanderWeele 2019", "Shah & Peters 2020", "Holm 1979"
_SUBJECTS = {
    Target.ODDS_RATIO: "The odds ratio",
    Target.CAUSAL_ODDS_RATIO: "The causal odds ratio",
    Target.CONDITIONAL: "The conditional distribution",
    Target.EFFECT: "The causal effect",
}
_VERDICTS = {
    Verdict.RECOVERABLE: "is recoverable",
    Verdict.NEEDS_EXTERNAL_DATA: "is recoverable given further data on the population",
    Verdict.NOT_ESTABLISHED: "was neither shown to be recoverable nor shown not to be",
    Verdict.BLOCKED_BY_CONSTRAINTS: "has no formula that holds the required covariates",
}
_DONE = {
    "population-census": "The population's figures were taken as exact.",
    "population-survey": "The population's figures came from a separate sample of {people:,.0f}.",
    "population-cohort": "The population was the whole cohort of {people:,.0f}.",
    "followed-up": "Of a cohort of {people:,.0f}, {stayed:,.0f} stayed to the end.",
    "blank-rows": "We left out {rows:,} of {of:,} rows for missing values.",
    "matched-sets": "The analysis was conditional on {sets:,} matched sets.",
    "truncated": "The weights of {people:,.0f} people were truncated.",
    "survey-design": "Sampling error allowed for the clusters or strata of the design.",
    "deficient-rank": "The data did not meet the rank condition, so we give only bounds.",
    "bad-fit": "The sample and the population table fitted the graph badly.",
}
_ASSUMED = {
    "blank-rows": "leaving out rows with missing values adds no bias",
    "margins-assumed": "the chance of selection is a product of one factor for each margin",
}
_REFUSALS = {
    "no-formula": "No estimate was made, since no formula was found for the data in hand.",
    "no-overlap": "No estimate was made, since the groups to compare overlap too little.",
}


def methods_of(
    graph: SelectionGraph, answers: Sequence[TargetAnswer], found: Computed, version: str
) -> tuple[Note, ...]:
    sentences = [_graph(graph, version), *map(_verdict, answers)]
    if found.estimate:
        sentences += _estimate(found.estimate)
    if found.refusal:
        sentences.append(Note("refused", _REFUSALS[found.refusal.kind], why=found.refusal.kind))
    if found.sensitivity:
        sentences += _sensitivity(found.sensitivity)
    if found.implications is not None:
        sentences.append(_tests(found.implications))
    if found.estimate and found.estimate.is_contradicted:
        words = (
            "The data clearly contradict a part of the graph on which the formula rests, so the "
            "estimate may be biased."
        )
        sentences.append(Note("contradicted", words))
    return (*sentences, _assumptions(found))


def _graph(graph: SelectionGraph, version: str) -> Note:
    selection = "no selection node, so that the sample was taken to be a random one"
    if graph.selected:
        selection = f"selection into the sample drawn as {listed(graph.selected)}"
    hidden = f" and {listed(graph.latent)} unmeasured" if graph.latent else ""
    words = (
        f"We stated our assumptions as a directed acyclic graph of {len(graph.nodes):,} nodes, "
        f"with {selection}{hidden}, and analysed it with selbias-asp {version}."
    )
    return Note("graph", words, nodes=len(graph.nodes), selected=graph.selected)


def _verdict(answer: TargetAnswer) -> Note:
    result, proof = answer.result, answer.certificate
    words = f"{_SUBJECTS[result.target]}, {result.quantity}, "
    words += _VERDICTS.get(result.verdict, f"is {result.verdict_words}")
    if result.witness:
        if result.verdict is Verdict.RECOVERABLE and result.external:
            words += f" with the population's distribution of {listed(result.external)}"
        words += ", using the records of those who left" if result.witness.needs_leavers else ""
        words += ", if a rank condition holds" if result.needs_full_rank else ""
        words += f" ({result.witness.theorem})"
    elif proof:
        words += ", as shown by two models of the graph that agree on the data and differ on it"
    cites = result.witness.works if result.witness else ()
    return Note("verdict", f"{words}.", target=result.target, verdict=result.verdict, cites=cites)


def _estimate(found: "Estimate") -> Iterator[Note]:
    who = "the sample's proportions" if found.size is None else f"{found.size:,.0f} people"
    words = f"We estimated it from {who}, by this method: {found.method}."
    cites: tuple[str, ...] = ()
    if found.witness and found.result and found.witness != found.result.witness:
        cites = found.witness.works
        words += f" The formula was the one that the data could feed ({found.witness.theorem})."
    yield Note("estimate", words, method=found.method, size=found.size, cites=cites)
    if models := _models(found):
        yield Note(
            "models", "The terms of each model are listed with the estimate.", count=len(models)
        )
    done = (n for n in found.notes if n.kind in _DONE)
    yield from dict.fromkeys(
        Note(n.kind, _DONE[n.kind].format_map(n.fields), **n.fields) for n in done
    )
    for note in found.notes:
        if note.kind == "zero-cells" and (added := note.fields["added"]):
            words = f"We added {added:g} to the cells of each table with a zero."
            yield Note("continuity", words, added=added)
    for test in found.homogeneity:
        if test.is_rejected:
            words = f"The data rejected one odds ratio across {listed(test.across)}."
            yield Note("heterogeneous", words, across=test.across)
    strata = found.by_level + found.by_given + found.strata
    parts = [found.measures] if found.measures else [each.measures for each in strata]
    kinds = tuple(dict.fromkeys(m.method for part in parts for m in part.values() if m.method))
    if kinds:
        words = f"Intervals are at the {100 * found.confidence:g}% level ({'; '.join(kinds)})."
        yield Note("intervals", words, confidence=found.confidence, methods=kinds)


def _models(found: "Estimate") -> tuple[str, ...]:
    weights = found.weighting.models if found.weighting else ()
    return (*weights, found.model) if found.model else weights


def _sensitivity(found: "Sensitivity") -> Iterator[Note]:
    low, high = found.gamma["exposed"]
    adjusted = f", adjusted for {listed(found.adjusted_for)}" if found.adjusted_for else ""
    words = (
        f"We bounded {found.quantity}{adjusted}, allowing the {found.scale} of selection in cases "
        f"to be from {low:.3g} to {high:.3g} times that in non-cases"
    )
    if found.spread is not None:
        words += f", and strata to differ in selection by a factor of {found.spread:.3g}"
    yield Note("sensitivity", f"{words}.", gamma=(low, high), spread=found.spread)
    words = (
        "We also give the least such factor that could explain the finding away, and its "
        f"selection E-value ({_E_VALUE})."
    )
    yield Note("tipping-point", words, cites=(_E_VALUE,))


def _tests(tests: Implications) -> Note:
    tested, rejected = sum(each.status != "untestable" for each in tests), len(tests.rejected)
    words = "The data could test no independence that the graph implies."
    if tested:
        words = (
            f"We tested {tested:,} of the independences that the graph implies, by "
            f"the generalised covariance measure ({_TEST}). After correction for "
            f"multiple tests ({_CORRECTION}), the data rejected {rejected or 'none'} at the "
            f"{REJECTED_BELOW:.0%} level."
        )
    cites = (_TEST, _CORRECTION) if tested else ()
    return Note("graph-tests", words, tested=tested, rejected=rejected, cites=cites)


def _assumptions(found: Computed) -> Note:
    assumed = {"graph": "the graph omits no arrow and no common cause"}
    estimate, bounds = found.estimate, found.sensitivity
    if figures := estimate or bounds:
        assumed["measurement"] = "variables are measured without error"
        assumed["positivity"] = "every kind of person compared has some chance of being selected"
        if figures.target.is_causal:
            assumed["positivity"] += " and of each exposure"
            assumed["consistency"] = "the exposure is well defined and acts only on its own subject"
        assumed |= {n.kind: _ASSUMED[n.kind] for n in figures.notes if n.kind in _ASSUMED}
    if (estimate and _models(estimate)) or (bounds and bounds.method == "regression"):
        assumed["models"] = "the fitted models are adequate"
    if estimate and estimate.pooled_over:
        assumed["pooling"] = f"the odds ratio is the same across {listed(estimate.pooled_over)}"
    *first, last = (f"that {each}" for each in assumed.values())
    clauses = "; ".join([*first, f"and {last}"]) if first else last
    return Note("assumptions", f"The results assume {clauses}.", assumed=tuple(assumed))
