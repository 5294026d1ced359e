"""Synthetic authors, posts and graphs. Nothing in them comes from a real post or person."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from random import Random

from ..checks.texts import normalised_text
from .synthetic_text import Domain, Wording, write_description, write_post

_START = datetime(2022, 7, 1, tzinfo=UTC)
COMMUNITIES = 10
# The names are real, with weights in rough proportion to population. Who posts from where is invented.
_REGIONS = {
    "Lombardia": 20, "Lazio": 12, "Campania": 11, "Veneto": 10, "Sicilia": 10, "Emilia-Romagna": 9,
    "Piemonte": 9, "Puglia": 8, "Toscana": 7, "Calabria": 4, "Sardegna": 3, "Liguria": 3, "Marche": 3,
    "Abruzzo": 3, "Friuli-Venezia Giulia": 3, "Trentino-Alto Adige/Südtirol": 2, "Umbria": 2,
    "Basilicata": 2, "Molise": 1, "Valle d'Aosta/Vallée d'Aoste": 1,
}  # fmt: skip


@dataclass(frozen=True)
class Author:
    id: str
    community: int
    hate_rate: float
    activity: float
    region: str
    profile: tuple[object, ...]


@dataclass(frozen=True)
class Post:
    id: str
    text: str
    label: int
    dataset: str
    target: str
    style: str
    author: Author | None
    created_at: str


class Corpus:
    """Draws authors and their posts. No two posts have the same id or words."""

    def __init__(self, seed: int, authors: int) -> None:
        self.random = Random(seed)
        self._used: set[str] = set()
        self.authors = [self._author(number % COMMUNITIES) for number in range(authors)]

    def posts(self, dataset: str, domain: Domain, size: int, hateful: int) -> list[Post]:
        """Draws `size` posts of which `hateful` have the label 1, in random order."""
        random, posts = self.random, []
        for label, count in ((1, hateful), (0, size - hateful)):
            weights = accumulate(
                author.activity * (author.hate_rate if label else 1 - author.hate_rate)
                for author in self.authors
            )
            for author in random.choices(self.authors, cum_weights=list(weights), k=count):
                wording = self._wording(domain, bool(label))
                known = author if random.random() > 0.02 else None
                posts.append(
                    Post(
                        self._id(),
                        wording.text,
                        label,
                        dataset,
                        wording.target,
                        wording.style,
                        known,
                        self._time(0, 365),
                    )
                )
        random.shuffle(posts)
        return posts

    def edges(self, per_author: int, *, dated: bool) -> dict[str, list[tuple[object, ...]]]:
        """Each author's edges, most of them within the author's community."""
        random, edges = self.random, {}
        communities = [self.authors[community::COMMUNITIES] for community in range(COMMUNITIES)]
        for author in self.authors:
            pools = (
                communities[author.community] if random.random() < 0.85 else self.authors
                for _ in range(random.randint(0, 2 * per_author))
            )
            targets = sorted({random.choice(pool).id for pool in pools} - {author.id})
            edges[author.id] = [
                (author.id, target, *((self._time(0, 365)[:10], random.randint(1, 4)) if dated else ()))
                for target in targets
            ]
        return edges

    def context(self, post: Post) -> tuple[object, ...]:
        """The post's row of HaSpeeDe 3's table of context."""
        random, author = self.random, post.author
        counts = int(random.expovariate(0.4)), int(random.expovariate(0.15))
        device = random.choice(["Android", "iPhone", "Web"])
        kinds = int(post.text.startswith("@")), 0, int(random.random() < 0.1)
        about = (author.id, *author.profile, author.region) if author else ("",) * 7
        return (post.id, post.created_at, *counts, device, *kinds, *about)

    def _author(self, community: int) -> Author:
        random = self.random
        mean = 0.1 + 0.65 * community / (COMMUNITIES - 1)
        rate = random.betavariate(5 * mean, 5 * (1 - mean))
        counts = (int(random.lognormvariate(centre, 1)) for centre in (7.5, 5.5 - rate, 5.5))
        profile = (self._time(-4_000, -30), *counts, write_description(random, random.random() < rate))
        region = random.choices(list(_REGIONS), list(_REGIONS.values()))[0]
        return Author(self._id(), community, rate, random.lognormvariate(0, 0.9), region, profile)

    def _wording(self, domain: Domain, hateful: bool) -> Wording:
        while True:
            wording = write_post(self.random, domain, hateful, self.random.choice(self.authors).id)
            if self._is_new(normalised_text(wording.text)):
                return wording

    def _id(self) -> str:
        while not self._is_new(id := str(self.random.randrange(10**14, 10**15))):
            pass
        return id

    def _is_new(self, key: str) -> bool:
        new = key not in self._used
        self._used.add(key)
        return new

    def _time(self, first_day: int, last_day: int) -> str:
        """A random time between these numbers of days after the corpus starts."""
        moment = _START + timedelta(seconds=self.random.randrange(first_day * 86_400, last_day * 86_400))
        return moment.isoformat(" ")[:19]
