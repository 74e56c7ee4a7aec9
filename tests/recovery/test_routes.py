"""Every table keyed by route has a row for each."""

import pytest

from selbias_asp import Route
from selbias_asp.estimation.estimators import ESTIMATORS
from selbias_asp.estimation.routes import ABILITIES
from selbias_asp.model.witness import witness_class
from selbias_asp.recovery.attempts import BY_ALGEBRA, BY_C_FACTORS, BY_SETS
from selbias_asp.recovery.cross_check import PROCEDURES
from selbias_asp.solver.decoding import DECODERS
from selbias_asp.solver.programs import ROUTES

TABLES = {
    "ROUTES": ROUTES,
    # A derivation by c-factors is no set, and has a decoder of its own.
    "DECODERS": [*DECODERS, Route.C_FACTORS],
    "the witness classes": [route for route in Route if witness_class(route).route is route],
    "ABILITIES": ABILITIES,
    "ESTIMATORS": ESTIMATORS,
    "PROCEDURES": PROCEDURES,
    "BY_SETS": [attempt.route for attempt in (*BY_SETS, BY_C_FACTORS, BY_ALGEBRA)],
}


@pytest.mark.parametrize("table", TABLES)
def test_each_route_has_its_row(table):
    assert not set(Route).difference(TABLES[table])
