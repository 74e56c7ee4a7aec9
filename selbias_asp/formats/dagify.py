"""ggdag's ``dagify(y ~ x + z, x ~~ z, exposure = "x")``, alone or in an R script."""

from . import r_syntax as r
from .builder import Builder, located
from .formulas import formula_in, variables_in
from .links import Link
from .marks import position_in
from .r_syntax import Assignments, Tokens
from .tokens import has_line

_ROLES = ("exposure", "outcome", "latent")
_OPTIONS = (*_ROLES, "labels", "coords")
_CHANGERS = ("dagitty", "dag_prune", "dag_saturate", "setVariableStatus")
_SETTERS = ("exposures", "outcomes", "latents", "adjustedNodes")
_LINKS = {"~": Link.BACKWARD, "~~": Link.BIDIRECTED}


def recognises(text: str) -> bool:
    return r.calls_in_r("dagify", text)


def hints(text: str) -> bool:
    return "/*" not in text and has_line(r"[^#/\"\n]*?\bdagify\(", text)


def read(text: str, graph: Builder) -> None:
    call, variables = r.defining_call(text, "dagify", _CHANGERS, _SETTERS)
    options: dict[str, Tokens] = {}
    for name, value in r.arguments(call):
        if name in options:
            raise value[0].error(f"{name} is given twice.")
        if name in _OPTIONS:
            options[name] = r.resolved(value, variables)
        elif name:
            raise value[0].error(
                f"dagify has no argument {name!r}. It takes formulas and {', '.join(_OPTIONS)}."
            )
        else:
            _add_formula(value, graph)
    if not graph.marks:
        raise call.error("dagify(...) holds no formula.")
    for role in _ROLES:
        if role in options:
            _add_marks(role, options[role], graph)
    for name, x, y in _coordinates(options.get("coords", ()), variables):
        if name in graph.marks:
            place = {"x": r.as_number(x), "y": r.as_number(y)}
            graph.node(name, position=position_in(place, y_up=True))


def _add_formula(tokens: Tokens, graph: Builder) -> None:
    first, operator, second = formula_in(tokens)
    left, right = (
        [name for term in side for name in variables_in(term, ":", "*")] for side in (first, second)
    )
    if operator not in _LINKS or not left:
        raise tokens[0].error("A formula of dagify looks like y ~ x + z, or y ~~ x.")
    for name in left + right:
        graph.node(name)
    graph.join(left, _LINKS[operator], right)


def _add_marks(role: str, value: Tokens, graph: Builder) -> None:
    for _, item in r.as_vector(value):
        if (name := r.as_string(item)) is not None:
            with located(f"Line {item[0].line}"):
                graph.mark([name], role)
        elif [token.text for token in item] != ["NULL"]:
            raise item[0].error(
                f'R is never run here, so write the names out, in quotes: {role} = c("a", "b").'
            )


def _coordinates(value: Tokens, variables: Assignments) -> list[tuple[str, Tokens, Tokens]]:
    """Each name with its x and y. Positions say nothing of causes, so computed ones are left."""
    function, given = r.as_call(value)
    if function == "coords2list" and given:
        function, given = r.as_call(r.resolved(given[0][1], variables))
    columns = {
        name: r.as_vector(r.resolved(column, variables))
        for name, column in dict(given).items()
        if name in ("name", "x", "y")
    }
    if function == "tribble":
        header = [cell[-1].text for _, cell in given if cell[0].is_operator("~")]
        cells = given[len(header) :]
        columns = {name: cells[place :: len(header)] for place, name in enumerate(header)}
    xs, ys = columns.get("x", []), columns.get("y", [])
    if "name" in columns:
        rows = zip(columns["name"], xs, ys, strict=False)
        return [(r.as_string(name) or "", x, y) for (_, name), (_, x), (_, y) in rows]
    y_of = dict(ys)
    return [(name, x, y_of[name]) for name, x in xs if name in y_of]
