"""Surface features: counts of punctuation, capitals, links and the like."""

import re

import numpy as np

from giuria_baselines.features.base import Stateless
from giuria_baselines.posts.frames import Posts, texts_of

_PATTERNS = {
    "hashtags": re.compile(r"(?<!\w)#\w"),
    "mentions": re.compile(r"(?<!\w)@\w|<mention|\[user\]", re.IGNORECASE),
    "links": re.compile(r"https?://|(?<!/)\bwww\.|[\[<]url[\]>]", re.IGNORECASE),
    "digits": re.compile(r"\d"),
    "exclamation marks": re.compile("!"),
    "question marks": re.compile(r"\?"),
    "ellipses": re.compile(r"\.{2,}|…"),
    "full stops": re.compile(r"\."),
    "commas": re.compile("[,;]"),
    "colons": re.compile(":"),
    "quotation marks": re.compile('["“”«»]'),
    "brackets": re.compile(r"[()\[\]]"),
    "emoji": re.compile("[\u2600-\u27bf\U0001f300-\U0001faff]"),
}
_SIZES = ("capitals", "words in capitals", "words", "characters")


def _counts(text: str) -> list[int]:
    words = text.split()
    sizes = sum(map(str.isupper, text)), sum(map(str.isupper, words)), len(words), len(text)
    return [*(len(pattern.findall(text)) for pattern in _PATTERNS.values()), *sizes]


class SurfaceCounts(Stateless):
    """The logarithms of the counts of hashtags, mentions, links, digits, punctuation, capitals and length."""

    def transform(self, posts: Posts) -> np.ndarray:
        counts = np.array([_counts(text) for text in texts_of(posts)], float)
        return np.log1p(counts.reshape(-1, len(_PATTERNS) + len(_SIZES)))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array([*_PATTERNS, *_SIZES], object)
