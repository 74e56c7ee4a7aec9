"""The route that only an odds ratio can take."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...estimand.tree import Expression, Probability, Source
from ...text.messages import spelt
from ...text.names import Nodes, braced, listed
from ..query import Target
from .base import AssociationWitness, Independence, Route, Step, without

_STEPS_SHOWN = 12


@dataclass(frozen=True)
class CollapsingWitness(AssociationWitness):
    """The odds ratio is unchanged by each node of an ordering of Z and S."""

    z: Nodes = ()
    steps: tuple[Step, ...] = ()
    dropped: tuple[Step, ...] = ()
    route = Route.COLLAPSING
    external = ()
    works = ("Bareinboim & Pearl 2012",)
    citation = f"{works[0]}, Theorem 1"

    def _claims(self) -> Iterator[Independence]:
        yield from super()._claims()
        for steps in (self.dropped, self.steps):
            before = self.kept
            for step in steps:
                other = without(self.exposure + self.outcome, [step.end])
                yield Independence((step.end,), (step.node,), other + before)
                before += (step.node,)

    def _formula(self) -> Expression:
        return Probability(self.outcome, self.exposure + self.kept + self.z, Source.SAMPLE)

    def _sentences(self) -> Iterator[str]:
        yield from super()._sentences()
        if dropped := listed(step.node for step in self.dropped):
            yield f"The odds ratio is the same at every level of {dropped}: leave that out."
        if z := listed(self.z):
            yield f"Stratify the sample on {z}: each stratum has the population's odds ratio."
        else:
            within = f" within strata of {listed(self.kept)}" if self.kept else ""
            yield f"The sample's odds ratio{within} needs no correction for selection."

    @property
    def set_line(self) -> str:
        companion = f"  with Z = {braced(self.z)}" if self.target is not Target.ODDS_RATIO else ""
        return braced(self.set) + companion

    def _argument(self) -> str:
        if len(self.steps + self.dropped) <= _STEPS_SHOWN:
            return super()._argument()
        ordering, place = listed(self.ordering, _STEPS_SHOWN), spelt("--json", ".independences")
        return f"each step of the ordering {ordering} holds (all are in {place})"
