"""When two posts count as the same text."""

from __future__ import annotations

import re
import unicodedata

_NOISE = re.compile(r"https?://\S+|[\[<]url[\]>]|^rt (?=@)|@\w+")
_WORD = re.compile(r"\w+")


def normalised_text(text: str) -> str:
    """The words alone: no letter case, spacing, punctuation, links or mentions."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(_WORD.findall(_NOISE.sub(" ", plain)) or plain.split())
