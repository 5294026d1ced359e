"""Words that say little of a topic. The report counts them like any other, and hides them until asked."""

from collections.abc import Collection, Sequence

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_ITALIAN = """
il lo la le gli un uno una di da in con su per tra fra ed ad od del dello della dei degli delle dell al allo
alla ai agli alle all dal dallo dalla dai dagli dalle dall nel nello nella nei negli nelle nell sul sullo
sulla sui sugli sulle sull col io tu lui lei noi voi loro mi ti si ci vi ne li me te se sé ce ve mio mia
miei mie tuo tua tuoi tue suo sua suoi sue nostro nostra nostri nostre vostro vostra vostri vostre che chi
cui quale quali questo questa questi queste quest quello quella quelli quelle quel quei quell ciò non ma
però anche come dove quando quanto perché perchè più piu meno già ancora poi ora qui qua lì là così solo
sempre mai molto tanto tutto tutta tutti tutte ogni altro altra altri altre sì no né cosa allora quindi
invece senza dopo prima mentre pure proprio essere sono sei siamo siete era erano sarà sia siano sarebbe
stato stata stati sta stanno avere ho hai ha abbiamo avete hanno aveva fa fare fatto fanno può
"""
_ENGLISH_MORE = "don doesn didn isn aren wasn wouldn couldn won ll ve just did does im dont"
_MARKUP = "http https www com co rt url user amp gt lt"

_LANGUAGES = (frozenset(_ITALIAN.split()), ENGLISH_STOP_WORDS | frozenset(_ENGLISH_MORE.split()))


def function_words(words: Sequence[str], counts: np.ndarray) -> np.ndarray:
    """Which words are markup, or function words of the language whose list the corpus uses most."""

    def among(listed: Collection[str]) -> np.ndarray:
        return np.fromiter(map(listed.__contains__, words), bool, len(words))

    return max(map(among, _LANGUAGES), key=lambda mask: counts[mask].sum()) | among(set(_MARKUP.split()))
