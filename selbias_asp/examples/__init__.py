"""The papers' graphs and some made-up studies, by name. Each file's first line says what it is."""

from pathlib import Path

from ..errors import GraphError
from ..formats import parse_graph
from ..model.graph import SelectionGraph
from ..text.messages import spelt
from ..text.names import nearest


def _texts() -> dict[str, str]:
    paths = sorted(Path(__file__).parent.glob("*.dagitty"), key=lambda path: path.name)
    return {path.stem: path.read_text(encoding="utf-8") for path in paths}


def list_examples() -> dict[str, str]:
    """Each example's name and description.

    Raises nothing.

    >>> import selbias_asp as sb
    >>> "pearl_fig1" in sb.list_examples()
    True
    """
    return {name: text.splitlines()[0].removeprefix("// ") for name, text in _texts().items()}


def example(name: str) -> SelectionGraph:
    """A bundled graph, such as "bareinboim_fig3a" or "pearl_fig2".

    Raises `GraphError` for a `name` that `list_examples` lacks.

    >>> import selbias_asp as sb
    >>> sb.example("statin_volunteers").exposure
    ('statin',)
    """
    texts = _texts()
    if name not in texts:
        guess = nearest(name, texts)
        hint = f"Did you mean {guess!r}? " if guess else ""
        lister = spelt("`selbias examples`", "`list_examples()`")
        raise GraphError(f"There is no example {name!r}. {hint}{lister} lists them.")
    return parse_graph(texts[name])
