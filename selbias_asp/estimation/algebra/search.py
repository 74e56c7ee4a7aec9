"""Local minimisation over the points that satisfy the linear system."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, minimize

from ...data.columns import Floats
from .interior import Curvature, InteriorSearch, Objective
from .likelihood import Likelihood

Slack = Callable[[Floats], tuple[Floats, Floats]]
"""The quantities that must not be negative at a point, and their Jacobian."""

DENSE_LIMIT = 150
"""Past this many unknowns, a method whose steps take cubic time gives way to a linear one."""
_TOLERANCE = 1e-4


def descend(
    model: Likelihood,
    objective: Objective,
    start: Floats,
    ceiling: float | None,
    curvature: Curvature | None,
) -> Floats | None:
    """A local minimum, with a deviance of at most `ceiling`; None if the search broke down."""

    def slack(point: Floats) -> tuple[Floats, Floats]:
        if ceiling is None:
            return model.room(point), model.room_jacobian
        headroom, gradient = model.headroom(point, ceiling)
        return np.append(model.room(point), headroom), np.vstack([model.room_jacobian, gradient])

    with np.errstate(all="ignore"), warnings.catch_warnings():
        # SLSQP can step a rounding error past a bound. Older scipy warns as it clips the step.
        warnings.filterwarnings("ignore", "Values in x were outside bounds", RuntimeWarning)
        if model.size <= DENSE_LIMIT:
            point = _sequential_quadratic(model, objective, slack, np.maximum(start, model.lowest))
        else:
            point = InteriorSearch(model, objective, start, ceiling, curvature).run()
        if point is None:
            return None
        violations = np.concatenate([abs(model.imbalance(point)), -slack(point)[0]])
    return point if violations.max() < _TOLERANCE else None


def _sequential_quadratic(
    model: Likelihood, objective: Objective, slack: Slack, start: Floats
) -> Floats | None:
    bounds = Bounds(model.lowest, np.inf) if np.isfinite(model.lowest).any() else None
    slopes = model.imbalance_jacobian
    constraints = [
        {"type": "ineq", "fun": lambda p: slack(p)[0], "jac": lambda p: slack(p)[1]},
        {
            "type": "eq",
            "fun": model.imbalance,
            "jac": lambda p: slopes(p).dense(),
        },
    ]
    # A second try forgets the curvature that the first one learnt, which is what usually fails.
    for _ in range(3):
        found = minimize(
            objective,
            start,
            jac=True,
            method="SLSQP",
            bounds=bounds,
            constraints=constraints,
            options={"maxiter": 150, "ftol": 1e-8 * max(1, abs(objective(start)[0]))},
        )
        if not np.isfinite(found.x).all():
            return None
        point: Floats = found.x
        if found.success or np.allclose(point, start, rtol=0, atol=1e-6):
            return point
        start = point
    return None
