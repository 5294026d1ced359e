"""Synthetic Italian-looking posts. Every group, party and faith in them is invented, and none has a slur."""

from __future__ import annotations

from random import Random
from typing import NamedTuple


class Domain(NamedTuple):
    groups: list[str]
    topics: list[str]
    hashtags: list[str]
    hostile: list[str]
    """Hostile phrases that only this domain uses, which is what makes a new domain hard."""
    heated: list[str]


def _list(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split("|")]


POLITICS = Domain(
    _list("Zorvani | Melturiani | Quirbesi | Tavrelli | Drumesi"),
    _list(
        "la riforma del porto | il bilancio comunale | la campagna elettorale | il nuovo decreto | "
        "la tassa sui ponti | il programma del Partito del Faro | la lista Vento Nuovo | il voto | "
        "la legge sulle case | il dibattito in aula | il piano dei trasporti | la proposta della giunta"
    ),
    _list("#elezioni | #voto | #decreto | #bilancio | #ventonuovo | #partitodelfaro | #politica | #riforma"),
    _list(
        "ci rubano il lavoro | vivono alle nostre spalle | non devono poter votare | ci tolgono le case | "
        "vanno rimandati oltre il confine | pesano sulle nostre tasse | non meritano la cittadinanza | "
        "hanno invaso i quartieri | comprano i voti da sempre | vogliono solo i sussidi"
    ),
    _list("questa giunta | il ministro | la burocrazia | questo decreto | il partito | la nuova tassa"),
)
RELIGION = Domain(
    _list("Velunisti | Ondariti | Kesmiani | Tulvarini"),
    _list(
        "la festa delle lanterne | il nuovo tempio | il pellegrinaggio al lago | il digiuno d'autunno | "
        "la preghiera dell'alba | il libro dei canti | la processione | il calendario dei riti | "
        "l'incontro tra le fedi | la scuola del santuario"
    ),
    _list("#fede | #tempio | #lanterne | #riti | #pellegrinaggio | #dialogo"),
    _list(
        "sono tutti fanatici | non devono poter pregare | plagiano i bambini | tramano nei loro templi | "
        "ci imporranno i loro riti | adorano solo menzogne | profanano le nostre feste | "
        "andrebbero convertiti per forza | hanno un credo che avvelena"
    ),
    _list("il cantiere del tempio | il traffico della festa | questo divieto | il comitato | la diretta"),
)

_HOSTILE = _list(
    "sono tutti bugiardi | rovinano tutto quello che toccano | non meritano rispetto | vanno cacciati via | "
    "sono una vergogna per il paese | non sono come noi | portano solo guai | sono inferiori e basta | "
    "non li voglio vicino a casa | sono un pericolo per tutti | devono sparire da qui | sono tutti disonesti"
)
_SLY = _list(
    "guarda caso ci sono sempre di mezzo | sappiamo bene come sono fatti | sono sempre di più | "
    "ottengono sempre quello che vogliono | fanno come al solito | non si smentiscono mai | "
    "chissà perché sono ovunque | hanno le loro abitudini, diciamo"
)
_NEUTRAL = _list(
    "hanno presentato una proposta | si riuniscono sabato in piazza | aspettano una risposta | "
    "hanno aperto una nuova sede | partecipano all'incontro | sono citati nel rapporto | "
    "chiedono un tavolo di confronto | hanno eletto un portavoce | raccontano la loro storia"
)
_KIND = _list(
    "meritano rispetto come tutti | sono i benvenuti | fanno parte del paese | ci hanno aiutato tanto | "
    "hanno gli stessi diritti | sono ottimi vicini di casa | hanno tutta la mia solidarietà"
)
_DENIALS = _list(
    "è falso che | basta ripetere che | non è vero che | assurdo sentire che | c'è chi scrive che"
)
_ANGRY = _list(
    "è una vergogna per il paese | porta solo guai | deve sparire da qui | non merita rispetto | "
    "è un disastro | rovina tutto | è un pericolo per tutti | mi ha proprio stufato"
)
_OPENERS = _list(
    "oggi | stamattina | ieri sera | ancora una volta | secondo me | a quanto pare | intanto | davvero | "
    "da mesi | in città | dalle mie parti | ormai | anche stavolta | in fondo | per chi non lo sapesse"
)
_REMARKS = _list(
    "hanno rinviato | ho letto un articolo che spiega | in radio commentano | "
    "nessuno ricorda | domani si discute | al bar criticano | resta da capire | il giornale racconta | "
    "molti aspettano | mio cugino difende"
)
_SYLLABLES = _list("ba | ce | do | fi | gra | lu | me | no | pa | ri | sta | to | ve | bri | mon | sel | tor")
_ENDINGS = _list("ano | ello | ago | ate | ino | ola | ezia | etto")

# How each kind of post is worded. Both classes share the sly and neutral wordings, so no model is perfect.
_STYLES = {
    True: {"explicit": 62, "implicit": 24, "unmarked": 14},
    False: {"neutral": 46, "supportive": 14, "counter-speech": 12, "angry": 19, "ambiguous": 9},
}


class Wording(NamedTuple):
    text: str
    target: str
    style: str


def write_post(random: Random, domain: Domain, hateful: bool, mention: str) -> Wording:
    """Draws a post's text, target group and style. It may address the user `mention`."""
    pick = random.choice
    styles = _STYLES[hateful]
    style = random.choices(list(styles), list(styles.values()))[0]
    ranks = range(len(domain.groups), 0, -1)
    group = random.choices(domain.groups, [rank + 3 * hateful * (rank == ranks[0]) for rank in ranks])[0]
    hostile = pick(domain.hostile if random.random() < 0.6 else _HOSTILE)
    subject = f"{'gli' if group[0] in 'ZO' else 'i'} {group}"
    claim = {
        "explicit": f"{subject} {hostile}",
        "implicit": f"{subject} {pick(_SLY)}",
        "ambiguous": f"{subject} {pick(_SLY)}",
        "unmarked": f"{subject} {pick(_NEUTRAL)}",
        "neutral": f"{subject} {pick(_NEUTRAL)}",
        "supportive": f"{subject} {pick(_KIND)}",
        "counter-speech": f"{pick(_DENIALS)} {subject} {hostile}",
        "angry": f"{pick(domain.heated)} {pick(_ANGRY)}, e {subject} {pick(_NEUTRAL)}",
    }[style]
    town = (pick(_SYLLABLES) + pick(_SYLLABLES) + pick(_ENDINGS)).capitalize()
    sentences = [f"{pick(_OPENERS)} {claim}", f"a {town} {pick(_REMARKS)} {pick(domain.topics)}"]
    random.shuffle(sentences)
    marks = [".", ".", "!", "..."] if hateful or style == "angry" else [".", ".", ".", ".", "!", "..."]
    parts = [sentence[0].upper() + sentence[1:] + pick(marks) for sentence in sentences]
    before = [f"@{mention}"] * (random.random() < 0.3)
    after = random.sample(domain.hashtags, pick([0, 0, 1, 1, 2])) + ["[URL]"] * (random.random() < 0.25)
    return Wording(" ".join(before + parts + after), group, style)


def hostile_phrases(domain: Domain) -> list[str]:
    """Every phrase that makes a post of this domain hateful."""
    return [*domain.hostile, *_HOSTILE, *_SLY]


def write_description(random: Random, wary: bool) -> str:
    """Draws an author's profile text, which may hint at whether they are `wary` of outsiders."""
    plain = _list(
        "amo il mare | tifoso | lettrice | cucina e viaggi | in pensione | studente | musica sempre"
    )
    leaning = _list(
        "prima i nostri | dico quello che penso | ordine e confini"
        if wary
        else "porte aperte | volontaria | ascolto tutti"
    )
    return ", ".join(random.sample(plain, 2) + [random.choice(leaning)] * (random.random() < 0.4))
