"""What variables cost: exact decimals for the user, whole numbers for the solver."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from ..errors import QueryError
from ..names import require_known, shown
from ..query import Problem
from ..solver.facts import pooled
from ..witness import Witness

Amount = int | float | Decimal | str
# The solver's sums wrap around silently beyond this.
LARGEST_TOTAL = 2**31 - 1
_MOST_DIGITS = 30


@dataclass(frozen=True)
class Prices:
    number: Mapping[str, int]
    study: Mapping[str, Decimal]
    table: Mapping[str, Decimal]

    @classmethod
    def of(
        cls,
        problem: Problem,
        study: Mapping[str, Amount] | None,
        table: Mapping[str, Amount] | None,
    ) -> "Prices":
        usable = problem.covariates.union(problem.given)
        stated = _checked(problem, study, "cost")
        return cls(
            problem.graph.rank,
            {name: stated.get(name, Decimal(1)) for name in sorted(usable)},
            _checked(problem, table, "population cost"),
        )

    def total(self, witness: Witness) -> Decimal:
        study = sum(self.study[name] for name in witness.measured)
        return Decimal(study + sum(self.table.get(name, 0) for name in witness.external))

    def facts(self) -> str:
        """The input of costs.lp, in the largest unit that divides every cost."""
        amounts = [*self.study.values(), *self.table.values()]
        scale = math.lcm(*(amount.as_integer_ratio()[1] for amount in amounts))
        unit = math.gcd(*(int(amount * scale) for amount in amounts)) or 1
        if sum(amounts) * scale > LARGEST_TOTAL * unit:
            raise QueryError(
                f"The costs are too finely spread to optimise exactly: they total {sum(amounts)} "
                f"in steps of {Decimal(unit) / scale}, and the limit is {LARGEST_TOTAL:,} steps. "
                "Round them, or exclude a variable instead of giving it a huge cost."
            )
        return "".join(
            pooled(
                predicate, (f"{self.number[n]},{int(c * scale) // unit}" for n, c in costs.items())
            )
            for predicate, costs in (("study_cost", self.study), ("table_cost", self.table))
        )


def as_cost(amount: Amount, what: str) -> Decimal:
    """A cost as an exact decimal. Floats keep 12 digits, which hides their binary noise."""
    try:
        cost = Decimal(f"{amount:.12g}" if isinstance(amount, float) else str(amount))
    except InvalidOperation:
        cost = Decimal("nan")
    if not cost.is_finite() or cost < 0 or abs(cost.adjusted()) > _MOST_DIGITS:
        raise QueryError(f"{what} must be a number, 0 or more, not {amount!r}.")
    return cost


def _checked(problem: Problem, costs: Mapping[str, Amount] | None, role: str) -> dict[str, Decimal]:
    named = {str(name): amount for name, amount in dict(costs if costs is not None else {}).items()}
    require_known(named, problem.graph.rank, role)
    return {name: as_cost(named[name], f"The {role} of {shown(name)}") for name in sorted(named)}
