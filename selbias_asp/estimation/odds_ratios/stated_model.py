"""The user's own `outcome_formula` for an odds ratio, checked against the graph."""

import numpy as np

from ...data.coding import code_outcome, indicator
from ...data.columns import Column
from ...errors import QueryError
from ...model.witness import Route
from ...recovery.checking import check
from ...text.messages import option
from ...text.names import listed, shown
from ..analysis import Analysis
from ..models.formulas import formula_names, formula_term
from ..models.terms import Columns, Term, main_effect
from .matched_sets import find_matched, varies_within


def with_formula_checked(analysis: Analysis) -> Analysis:
    """With a witness for just what the model holds.

    That is its variables, what is given, any matched sets, and what is constant within those.
    """
    formula, settings = analysis.formula, analysis.settings
    if settings.estimators:
        raise QueryError(f"Pass {option('outcome_formula')} or {option('learner')}, not both.")
    usual = formula.witness
    names = usual.kept + usual.z
    held = formula_names(str(settings.outcome_formula)).difference(usual.exposure)
    if unfit := sorted(held - set(formula.query.measured or ()).difference(usual.outcome)):
        raise QueryError(
            f"{unfit[0]!r} in the outcome formula is the outcome itself, or no measured node of "
            f"the graph. The graph's own formula takes {listed(names) or 'no covariate'}."
        )
    held |= set(usual.given).intersection(names)
    sample, _ = analysis.read(names)
    y = sample.columns[usual.outcome[0]]
    is_case = indicator(y, code_outcome(y, *analysis.cases))
    sample = sample.take(is_case >= 0)
    if matched := find_matched(sample, is_case[is_case >= 0].astype(float), names):
        sets = sample.groups(matched)
        held |= {name for name in names if not varies_within(sample.columns[name], sets)}
    if held == set(names):
        return analysis
    faults = []
    # What selection alone depends on may follow the exposure, and is then no confounder.
    for members in (held, held.difference(usual.z)):
        found = check(
            analysis.study.graph, formula.query, members, timeout=settings.deadline.remaining()
        )
        witness = found.witness
        if witness and witness.route is Route.COLLAPSING and {*witness.kept, *witness.z} == held:
            return analysis.with_witness(witness)
        faults.append("" if witness else f" {found.reason}")
    raise QueryError(
        f"By the graph, a regression on {listed(sorted(held)) or 'the exposure alone'} does not "
        f"give this odds ratio.{faults[0]} The graph's own formula takes "
        f"{listed(names) or 'no covariate'}."
    )


def exposure_term(exposure: Column, covariates: Columns, formula: str) -> Term | None:
    """The formula's terms in the exposure; None if it does not name it."""
    if exposure.name not in formula_names(formula):
        return None
    own = {exposure.name: exposure}

    def width(columns: Columns) -> int:
        values = formula_term(columns, formula)[0].at(columns) if columns else np.empty((1, 0))
        return int(np.count_nonzero(np.ptp(values, axis=0)))

    if width({**own, **covariates}) > width(own) + width(covariates):
        raise QueryError(
            f"The outcome formula has an interaction of {shown(exposure.name)} and a covariate, "
            f"so it has no single odds ratio. Leave it out; {option('given')} with that "
            "covariate shows the odds ratio at each of its levels."
        )
    return formula_term(own, formula)[0]


def covariate_terms(columns: Columns, formula: str, varying: Columns) -> list[Term]:
    """The formula's other terms, and a main effect for each of `varying` that it omits."""
    if not columns:
        return []
    term, read = formula_term(columns, formula)
    return [
        *(
            main_effect(varying[name], is_label=not varying[name].is_continuous)
            for name in varying
            if name not in read
        ),
        term,
    ]
