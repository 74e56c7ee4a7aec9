"""The one place where an `Estimate` is made: from the analysis, its rows and their figures."""

from typing import Any

from ..data.cells import Cells
from ..estimand.notation import TEXT
from ..model.groups import Among
from ..text.messages import Note
from ..text.names import listed
from .analysis import Analysis
from .comparison import Comparison
from .results.figures import Figures
from .results.values import Estimate


def assemble(
    analysis: Analysis, comparison: Comparison, figures: Figures, leading: tuple[Note, ...] = ()
) -> Estimate:
    """leading: notes on what was estimated, which come before all others."""
    formula, witness, sample = analysis.formula, analysis.formula.witness, comparison.sample
    notes = leading + formula.notes + sample.notes
    notes += _population_notes(analysis, comparison.population) + comparison.notes
    fields: dict[str, Any] = {"measures": {}, "exposure": comparison.coding, "size": sample.size}
    fields |= {**figures, "notes": notes + figures.get("notes", ())}
    return Estimate(
        target=witness.target,
        quantity=TEXT.expression(witness.estimand.target),
        outcome=comparison.outcome.coding,
        witness=witness,
        among=witness.among,
        causal=witness.target.is_causal or formula.result.causal,
        confidence=analysis.settings.confidence,
        result=formula.result,
        missing=formula.missing,
        **fields,
    )


def _population_notes(analysis: Analysis, population: Cells | None) -> tuple[Note, ...]:
    study, among = analysis.study, analysis.formula.witness.among
    if population is None:
        unused = Note("population-unused", "The formula does not need the population table.")
        is_unused = (study.table or study.margins) and not analysis.weights
        return (unused,) if is_unused else ()
    counts = float(population.counts.sum())
    if study.own_population is not None:
        kind = "own"
        words = (
            f"The population's distribution of {listed(population.columns)} comes from the "
            f"study's own rows: those of {counts:,.10g} people."
        )
    elif study.is_cohort:
        kind, words = "cohort", f"The population is the whole cohort of {counts:,.10g}."
    elif population.kind == "exact":
        kind = "census"
        words = (
            "The population table is taken as exact. If it comes from a survey, give the "
            "survey's size, and the intervals will allow for it."
        )
    else:
        kind = "survey"
        words = f"The population table is taken as a separate sample of {counts:,.10g} people."
    if among is Among.UNSELECTED and study.is_cohort:
        words = f"Those not sampled are the unselected rows of the cohort of {counts:,.10g}."
    elif among is Among.UNSELECTED:
        words += " It must describe those not sampled, without the sample."
    return (*population.notes, Note(f"population-{kind}", words, people=counts))
