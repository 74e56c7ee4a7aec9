"""Witnesses: what recovers a target, with a class for each route.

To add a route, give it a member of `Route`, a subclass of `Witness`, a file in
`asp_rules/criteria/` and a procedure. Then give it a row in each of these tables:

    solver.programs.ROUTES            its rule files
    solver.decoding.DECODERS          its class, and how to read its fields from an answer set
    recovery.cross_check.PROCEDURES   what confirms a witness, and that there is none
    recovery.attempts.BY_SETS         when it is tried
    estimation.routes.ABILITIES       the settings that its estimator honours
    estimation.estimators.ESTIMATORS  its numbers

`tests/recovery/test_routes.py` names a table that lacks its row. The route by c-factors has a
derivation in place of a set, which `solver.c_factors` decodes.
"""

from .anchored import AlgebraWitness, ReweightingWitness
from .base import LISTED_ROUTE, Route, Step, Witness, sought
from .collapsing import CollapsingWitness
from .factorising import CFactorWitness
from .sequential import SequentialWitness, Stage
from .standardising import AdjustmentWitness, ConditioningWitness

__all__ = [
    "LISTED_ROUTE",
    "AdjustmentWitness",
    "AlgebraWitness",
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
