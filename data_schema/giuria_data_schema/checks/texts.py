"""When two posts count as the same text."""

from __future__ import annotations

import re
import unicodedata

_NOISE = re.compile(r"https?://\S+|[\[<]url[\]>]|^rt (?=@)|@\w+")
_WORD = re.compile(r"\w+")
_ASCII_WORDS = bytes(byte if _WORD.match(chr(byte)) else ord(" ") for byte in range(256))
"""A table for `bytes.translate` that turns all but word characters into spaces."""


def normalised_text(text: str) -> str:
    """The words alone: no letter case, spacing, punctuation, links or mentions."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    # Most of a large task's check is spent here, and both shortcuts avoid a regular expression.
    may_have_noise = "@" in plain or "://" in plain or "url" in plain
    clean = _NOISE.sub(" ", plain) if may_have_noise else plain
    words = (
        clean.encode().translate(_ASCII_WORDS).decode().split() if clean.isascii() else _WORD.findall(clean)
    )
    return " ".join(words or plain.split())
