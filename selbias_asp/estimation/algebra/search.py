"""Local minimisation over the points that satisfy the linear system."""

import math
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import Bounds, minimize

from ...data.columns import Floats
from .interior import Curvature, InteriorSearch, Objective
from .likelihood import Likelihood

Slack = Callable[[Floats], tuple[Floats, Floats]]
"""The quantities that must not be negative at a point, and their Jacobian."""

DENSE_LIMIT = 75
"""Past this many unknowns, a method whose steps take cubic time gives way to a linear one."""
_TOLERANCE = 1e-4
_UNKNOWNS_AT_ONCE = 20_000


def descend(
    model: Likelihood,
    objective: Objective,
    starts: Floats,
    ceiling: float | None,
    curvature: Curvature | None,
) -> Iterator[Floats | None]:
    """From each start, a local minimum with a deviance of at most `ceiling`, or None on failure."""

    def slack(point: Floats) -> tuple[Floats, Floats]:
        if ceiling is None:
            return model.room(point), model.room_jacobian
        headroom, gradient = model.headroom(point, ceiling)
        return np.append(model.room(point), headroom), np.vstack([model.room_jacobian, gradient])

    def checked(point: Floats | None) -> Floats | None:
        if point is None:
            return None
        violations = np.concatenate([abs(model.imbalance(point)), -slack(point)[0]])
        return point if violations.max() < _TOLERANCE else None

    is_small = model.size <= DENSE_LIMIT
    batches = len(starts) if is_small else math.ceil(starts.size / _UNKNOWNS_AT_ONCE)
    for chosen in np.array_split(np.arange(len(starts)), min(batches, len(starts))):
        with np.errstate(all="ignore"), warnings.catch_warnings():
            # SLSQP can step a rounding error past a bound. Older scipy warns as it clips the step.
            warnings.filterwarnings("ignore", "Values in x were outside bounds", RuntimeWarning)
            if is_small:
                found = [_sequential_quadratic(model, objective, slack, starts, chosen[0])]
            else:
                found = InteriorSearch(model, objective, starts, chosen, ceiling, curvature).run()
            found = list(map(checked, found))
        yield from found


def _sequential_quadratic(
    model: Likelihood, objective: Objective, slack: Slack, starts: Floats, chosen: int
) -> Floats | None:
    start = np.maximum(starts[chosen], model.lowest)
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
            (chosen,),
            jac=True,
            method="SLSQP",
            bounds=bounds,
            constraints=constraints,
            options={
                "maxiter": 150,
                "ftol": 1e-8 * max(1, abs(float(objective(start, chosen)[0]))),
            },
        )
        if not np.isfinite(found.x).all():
            return None
        point: Floats = found.x
        if found.success or np.allclose(point, start, rtol=0, atol=1e-6):
            return point
        start = point
    return None
