"""What was run for a report, and what came of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..model.certificate import Certificate
from ..model.implications import Implications
from ..model.query import Query
from ..model.results import Result
from ..model.witness import Witness
from ..text.messages import Note
from ..text.plain import PlainValue

if TYPE_CHECKING:
    from ..estimation.results.values import Estimate
    from ..estimation.sensitivity.values import Sensitivity


@dataclass(frozen=True)
class TargetAnswer(PlainValue):
    """What the graph says of one target.

    minimal_sets: the first of them, and all if `has_all_sets`. `why_no_set` explains none.
    """

    query: Query
    result: Result
    certificate: Certificate | None
    minimal_sets: tuple[Witness, ...]
    has_all_sets: bool
    why_no_set: str | None
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Refusal:
    """Why a step gave no figures. The `error` may quote the data, so no page prints it.

    kind: "no-formula", "no-overlap", "confounded" or "unsupported".
    """

    kind: str
    error: InputError
    notes: tuple[Note, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "reason": str(self.error)}


@dataclass(frozen=True)
class Computed:
    """What the data gave. A step that was not run is None.

    is_reference_stated: whether the user chose the unexposed level.
    common_levels: the (variable, level) pairs of the balance table that several people have.
    """

    result: Result | None = None
    estimate: "Estimate | None" = None
    refusal: Refusal | None = None
    implications: Implications | None = None
    sensitivity: "Sensitivity | None" = None
    sensitivity_refusal: Refusal | None = None
    common_levels: frozenset[tuple[str, str]] = frozenset()
    is_reference_stated: bool = False
