"""Witnesses: what recovers a target, with a class for each route.

To add a route, give it a member of `Route`, a subclass of `Witness`, a file in
`asp_rules/criteria/` and a procedure. Then give it a row in `solver.programs.ROUTES`,
`solver.decoding.DECODERS`, `recovery.cross_check.PROCEDURES`, `recovery.verdicts.PREFERENCE`,
`estimation.routes.ABILITIES` and `estimation.estimators.ESTIMATORS`.
`tests/recovery/test_routes.py` names a table that lacks its row.
The route by c-factors has a derivation in place of a set, which `solver.c_factors` decodes.
"""

from .anchored import AlgebraWitness, ReweightingWitness
from .base import LISTED_ROUTE, AssociationWitness, Route, Step, Witness, sought
from .collapsing import CollapsingWitness
from .factorising import CFactorWitness
from .sequential import SequentialWitness, Stage
from .standardising import AdjustmentWitness, ConditioningWitness

__all__ = [
    "LISTED_ROUTE",
    "AdjustmentWitness",
    "AlgebraWitness",
    "AssociationWitness",
    "CFactorWitness",
    "CollapsingWitness",
    "ConditioningWitness",
    "ReweightingWitness",
    "Route",
    "SequentialWitness",
    "Stage",
    "Step",
    "Witness",
    "sought",
]
