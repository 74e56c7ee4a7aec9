"""The words of dagitty and DOT text, and lines of any text, as regular expressions."""

import re

# In every format, a group that repeats possessively is atomic: (?>...)*+. Python before 3.11.5
# matches the plain form wrongly.

# Beyond ASCII, all but spaces, dashes, quotes, arrows and invisible characters can be in a name.
LETTER = r"(?>[\w.]|[^\s\x00-\xa0«»\u200b\u200e-\u202f\u2190-\u21ff\u2212\u27f0-\u27ff\ufeff])"
WORD = rf"(?:-(?=[\d.]))?{LETTER}++(?>[-–]{LETTER}++|['’]{LETTER}*+)*+"
QUOTED = (
    r'"(?>[^"\\]++|\\[\s\S])*+"'
    r'|[“”„](?>[^"“”\\]|\\[\s\S])*+["“”]'
    r"|['‘](?>[^'’\n]|['’](?=\w))*+['’]"
)
OPENING_QUOTES = "\"“”„'‘"
# A # that touches a name may be part of it, so it is an error rather than a comment.
COMMENT = r"(?:(?<!\w)#|\/\/)[^\n]*+|\/\*[\s\S]*?\*\/"
# Tetrad writes a PAG's circles as o. Unless refused, "A o-> B" would be read as A and o -> B.
_CIRCLED = r'(?<=[\w"] )(?:o-[>o]|<-o)(?= [\w"])'
ARROW = rf"{_CIRCLED}|[<@][-–—]++[>@]?|[-–—]++[>@]|--++|[→←↔]"

_GAP = rf"(?>\s|{COMMENT})*+"
HEADER = re.compile(
    rf"{_GAP}(?i:(?:strict\b{_GAP})?(dag|digraph|graph|admg|pdag|cpdag|mag|pag))\b"
    rf"{_GAP}(?:(?:{WORD}|{QUOTED}){_GAP})?\{{"
)
"""The wrapper's opening, such as ``dag {`` or ``strict digraph G {``."""


def has_line(pattern: str, text: str) -> bool:
    return bool(re.search(rf"^[^\S\n]*+(?:{pattern})", text, re.MULTILINE | re.IGNORECASE))


def unquoted(token: str) -> str:
    """The text of a word, or of quoted parts joined by +.

    As in Graphviz, a backslash escapes only a quote or a line end.
    """
    if token[0] not in OPENING_QUOTES:
        return token
    text = token[1:-1]
    if "+" in text:
        text = "".join(part[1:-1] for part in re.findall(QUOTED, token))
    if "\\" not in text:
        return text
    return re.sub(r"\\[\s\S]", lambda pair: _ESCAPES.get(pair[0], pair[0]), text)


_ESCAPES = {'\\"': '"', "\\“": '"', "\\”": '"', "\\\n": ""}
