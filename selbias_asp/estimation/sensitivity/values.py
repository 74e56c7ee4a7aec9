"""What `sensitivity` returns, and what that says in print."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...data.cells import describe
from ...data.coding import Coding
from ...model.query import Target
from ...text.messages import Note, spelt
from ...text.names import listed
from ...text.outline import Block, Lines, Section, Table
from ...text.plain import PlainValue
from ...text.renderer import Printable
from ..results.parts import MEASURE_LABELS, Measure, Measures
from ..results.tables import MOST_ROWS_SHOWN
from ..results.wording import number, study_lines
from .assumptions import Ends
from .bounding import Bounder
from .knowledge import Known

_KNOWN = {
    "sample": "the sample",
    "table": "the sample and the population table",
    "cohort": "the sample and the unselected rows",
}
_IN_A_SENTENCE = {"risk_exposed": "risk in the exposed", "risk_unexposed": "risk in the unexposed"}


@dataclass(frozen=True)
class Bounded(PlainValue):
    """The figures of the whole population, or of one stratum. `Sensitivity` describes them."""

    uncorrected: Mapping[str, Measure] = field(default_factory=Measures)
    measures: Mapping[str, Measure] = field(default_factory=Measures)
    confidence_limits: Mapping[str, Measure] = field(default_factory=Measures)
    tipping_point: float | None = None
    limits_tipping_point: float | None = None

    @property
    def e_value(self) -> float | None:
        return self.tipping_point and _e_value(self.tipping_point)

    @property
    def limits_e_value(self) -> float | None:
        return self.limits_tipping_point and _e_value(self.limits_tipping_point)


@dataclass(frozen=True, kw_only=True)
class BoundedStratum(Bounded):
    """The findings at one level of what is given."""

    levels: tuple[tuple[str, str], ...]
    size: float | None
    bounder: Bounder = field(compare=False, repr=False)

    json_omits = ("bounder",)
    json_adds = ("e_value", "limits_e_value")

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "levels": dict(self.levels)}


@dataclass(frozen=True, kw_only=True)
class Sensitivity(Bounded, Printable):
    """What the target can be, if selection is no stronger than was assumed.

    measures: the bounds, as `low` and `high`. With stated probabilities, the corrected `value`
        and the interval of its systematic error.
    confidence_limits: those, with sampling error too. Empty without a sample size.
    uncorrected: the estimates at Γ = 1 and Λ = 1, adjusted for confounding.
    tipping_point, limits_tipping_point: the least Γ at which the bounds of `measure`, and their
        limits, reach `null`. `e_value` and `limits_e_value` are their selection E-values.
    strata: all these at each level of what is given. The result's own are then empty or None.
    gamma: the range of γ in the "exposed" and the "unexposed"; empty with stated `probabilities`.
    spread: Λ; None where it plays no part.
    adjusted_for, independences: what the graph gave, and was used.
    known: "sample", "table" or "cohort".

    >>> import pandas as pd, selbias_asp as sb
    >>> graph = sb.parse_graph("X [exposure] Y [outcome] S [selected] X -> Y -> S <- X")
    >>> table = pd.DataFrame({"X": [1, 1, 0, 0], "Y": [1, 0, 1, 0], "n": [90, 10, 50, 50]})
    >>> round(sb.sensitivity(graph, sb.Effect(), table, count="n").e_value, 2)
    5.45
    """

    target: Target
    quantity: str
    exposure: Coding
    outcome: Coding
    size: float | None
    known: Known
    selection_probability: float | None
    adjusted_for: tuple[str, ...]
    independences: tuple[Note, ...]
    method: str
    models: tuple[str, ...]
    gamma: Mapping[str, Ends]
    spread: float | None
    probabilities: Mapping[str, str]
    measure: str
    null: float
    confidence: float
    findings: tuple[BoundedStratum, ...]
    notes: tuple[Note, ...]

    json_omits = ("findings",)
    json_adds = ("e_value", "limits_e_value", "strata")

    @property
    def strata(self) -> tuple[BoundedStratum, ...]:
        return tuple(each for each in self.findings if each.levels)

    @property
    def scale(self) -> str:
        """Whether γ is a ratio of the "odds" of selection, or of its "chance"."""
        return "odds" if self.known == "cohort" or self.selection_probability else "chance"

    def outline(self) -> Iterator[Block]:
        yield Lines([*self._heading()])
        for found in self.findings[:MOST_ROWS_SHOWN]:
            blocks: list[Block] = [self._table(found), self._tipping(found)]
            yield from [Section(describe(found.levels), blocks)] if found.levels else blocks
        if len(self.findings) > MOST_ROWS_SHOWN:
            shown = f"These are the first {MOST_ROWS_SHOWN} of {len(self.findings):,} strata."
            yield f"{shown} {spelt('--json', '.strata')} has them all."
        yield Lines([f"Note: {note}" for note in self.notes])

    def _heading(self) -> Iterator[str]:
        yield f"Sensitivity of {self.quantity} to selection"
        yield from study_lines(self.exposure, self.outcome, self.size)
        share = self.selection_probability
        yield f"Known: {_KNOWN[self.known]}{f', with P(S=1) = {share:.4g}' if share else ''}"
        if self.adjusted_for:
            yield f"Adjusted for: {listed(self.adjusted_for)}, by {self.method}"
        elif self.target.is_causal:
            yield "Adjusted for: nothing, as no back-door path is open"
        if self.probabilities:
            chances = (f"{c.replace('_', ' ')} {p}" for c, p in self.probabilities.items())
            yield f"Assumed: the chances of selection are, for {'; '.join(chances)}"
        else:
            yield from self._assumed()
        used = self.independences or ["no independence narrows the bounds"]
        yield from (f"From the graph: {each}" for each in used)

    def _assumed(self) -> Iterator[str]:
        exposed, unexposed = (" to ".join(map(_factor, ends)) for ends in self.gamma.values())
        ranges = f"{exposed} in the exposed, and {unexposed} in the unexposed"
        yield (
            f"Assumed: γ, the {self.scale} of selection in cases over that in non-cases, is "
            f"{exposed if exposed == unexposed else ranges}"
        )
        if self.spread is not None:
            most = f"Λ = {_factor(self.spread)}"
            yield f"Assumed: strata differ in their chance of selection by at most {most}"

    def _table(self, found: BoundedStratum) -> Table:
        level = f"{100 * self.confidence:g}%"
        titles = ["Bounds", f"{level} confidence limits"]
        is_drawn = any(m.value is not None and m.low != m.high for m in found.measures.values())
        if self.probabilities:
            drawn = [f"Systematic error, {level}", f"Total error, {level}"]
            titles = drawn if is_drawn else ["Corrected", titles[1]]
        columns = [each for each in (found.measures, found.confidence_limits) if each]
        rows = [
            [
                MEASURE_LABELS[name],
                _value(own.value),
                *(_cell(each[name], is_drawn) for each in columns),
            ]
            for name, own in found.uncorrected.items()
        ]
        return Table(["", "Uncorrected", *titles[: len(columns)]], rows)

    def _tipping(self, found: BoundedStratum) -> str:
        def reach(gamma: float | None) -> str:
            if gamma is None or math.isinf(gamma):
                return "at no finite Γ"
            if gamma == 1:
                return "already at Γ = 1"
            return f"at Γ = {number(gamma)} (selection E-value {number(_e_value(gamma))})"

        label = _IN_A_SENTENCE.get(self.measure, MEASURE_LABELS[self.measure].lower())
        words = f"Tipping point: the bounds on the {label} reach {self.null:g} "
        words += reach(found.tipping_point)
        if found.limits_tipping_point is not None:
            words += f", and their confidence limits {reach(found.limits_tipping_point)}"
        return f"{words}."


def _factor(value: float) -> str:
    return "∞" if math.isinf(value) else f"{value:.4g}"


def _value(value: float | None) -> str:
    return "undefined" if value is None else number(value)


def _cell(measure: Measure, with_value: bool) -> str:
    if measure.low == measure.high:
        return _value(measure.low)
    ends = f"{_value(measure.low)} to {_value(measure.high)}"
    return f"{_value(measure.value)} ({ends})" if with_value else ends


def _e_value(gamma: float) -> float:
    """The selection E-value of a tipping point (Smith & VanderWeele 2019)."""
    return gamma + math.sqrt(gamma * (gamma - 1))
