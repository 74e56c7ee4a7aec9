"""A model in print, with a form that quotes no threshold: that is some person's own value."""

from collections.abc import Sequence

from ...text.messages import Note
from ...text.names import shown


def threshold_text(name: str, value: str) -> Note:
    """``[bmi > 27.31]``."""
    return Note("model", f"[{shown(name)} > {value}]", without_cuts=f"[{shown(name)} > cut]")


def model_text(parts: Sequence[str], between: str = "") -> Note:
    """Join with this, as plain joining would lose the form without thresholds."""
    return Note("model", between.join(parts), without_cuts=between.join(map(without_cuts, parts)))


def without_cuts(text: str) -> str:
    return str(text.fields["without_cuts"]) if isinstance(text, Note) else text
