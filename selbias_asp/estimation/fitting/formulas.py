"""The user's own formula for a model, read by formulaic."""

import ast
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...data.columns import Column
from ...errors import DataError, QueryError
from .terms import Term, require_room

_QUOTED = re.compile(r"`([^`]*)`")


def _right_side(formula: str) -> Any:
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    if not isinstance(formula, str):
        raise QueryError(f"A formula is text, such as 'age + C(region)', not {formula!r}.")
    try:
        parsed: Any = Formula(formula)
    except (FormulaicError, SyntaxError) as error:
        raise QueryError(
            f"Cannot read the formula {formula!r}: {_first_line(error)}. Write a name that has "
            'spaces or symbols as Q("the name").'
        ) from None
    side = getattr(parsed, "rhs", parsed)
    if not hasattr(side, "ordering"):
        raise QueryError(f"Cannot read the formula {formula!r}: it has several parts.")
    return side


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


def formula_names(formula: str) -> set[str]:
    """The names that a formula's right side reads, those in ``Q("...")`` included."""
    names: set[str] = set()
    for factor in (factor for term in _right_side(formula) for factor in term.factors):
        if factor.eval_method.value == "lookup":
            names.add(factor.expr)
            continue
        code = _QUOTED.sub(lambda match: f"Q({match[1]!r})", factor.expr)
        nodes = list(ast.walk(ast.parse(code, mode="eval")))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        tools = [call.func for call in calls]
        for call in calls:
            if getattr(call.func, "id", None) == "Q":
                names.update(str(a.value) for a in call.args if isinstance(a, ast.Constant))
            elif getattr(call.func, "id", None) == "C":
                tools += call.args[1:]
        read = (node.id for node in nodes if isinstance(node, ast.Name) and node not in tools)
        names.update(name for name in read if name not in ("np", "contr"))
    return names


def formula_terms(columns: Sequence[Column], formula: str) -> list[Term]:
    """The formula's terms on the user's own values. A term that never varies is an error."""
    from formulaic.errors import FormulaicError

    side, rows = _right_side(formula), len(columns[0].codes)
    frame = pd.DataFrame({column.name: column.values for column in columns})
    options = {"context": {"sqrt": np.sqrt}, "na_action": "ignore", "ensure_full_rank": False}
    try:
        with np.errstate(all="ignore"):
            matrix = side.get_model_matrix(frame, output="sparse", **options)
    except (FormulaicError, ValueError, TypeError) as error:
        raise DataError(f"Cannot evaluate the formula {formula!r}: {_first_line(error)}.") from None
    require_room(rows, matrix.shape[1])
    terms = []
    for term, places in matrix.model_spec.term_slices.items():
        if (name := str(term)) == "1":
            continue
        values = matrix[:, places].toarray().astype(float)
        if not np.isfinite(values).all():
            raise DataError(f"The term {name} is infinite or undefined in some rows.")
        if (values == values[0]).all():
            raise DataError(
                f"The term {name} is the same in every row, so it would adjust for nothing. "
                "Check it against the values in the data."
            )
        terms.append(Term(name, values))
    return terms
