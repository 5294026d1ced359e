"""Any text as LaTeX that pdflatex compiles with its default fonts and no package."""

import re
import unicodedata

GREEK = {
    char: unicodedata.name(char).split()[-1].lower().replace("lamda", "lambda")
    for char in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {char: GREEK[char.lower()].title() for char in "ΓΔΘΛΞΠΣΦΨΩ"}
SYMBOLS = {
    **{char: "\\" + char for char in "&%$#_{}"},
    # Braces keep these from being read as an argument of the line break or rule before them.
    **{char: "{" + char + "}" for char in "[]*"},
    **{char: f"$\\{name}$" for char, name in GREEK.items()},
    **{char: f"${char}$" for char in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\`{}",
    '"': r"\texttt{\char34}",
    "–": "--",
    "—": "---",
    "−": "$-$",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "«": r"$\ll$",
    "»": r"$\gg$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "×": r"$\times$",
    "≥": r"$\geq$",
    "°": r"$^\circ$",
    "·": r"$\cdot$",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "Œ": r"\OE{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "ı": r"\i{}",
}
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """Characters that the default fonts lack are written as their code points, such as [U+4E2D]."""
    # Two hyphens would be set as a dash.
    return "".join(map(_character, re.sub("-(?=-)", "-\0", unicodedata.normalize("NFC", text))))


def _character(char: str) -> str:
    if char == "\0":
        return "{}"
    if char in SYMBOLS:
        return SYMBOLS[char]
    if char.isascii():
        return char
    if (plain := unicodedata.normalize("NFKC", char)) != char:
        return escape(plain)
    letter, *marks = list(unicodedata.normalize("NFD", char))
    if not letter.isascii() or not letter.isalpha() or any(mark not in ACCENTS for mark in marks):
        return f"{{[}}U+{ord(char):04X}{{]}}"
    for mark in marks:
        letter = f"\\{ACCENTS[mark]}{{{letter}}}"
    return letter
