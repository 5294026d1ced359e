"""The site's languages. Each has one .po file here, which is compiled in memory when first needed."""

import io
from functools import cache
from pathlib import Path

import flask_babel
from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.support import Translations

LANGUAGES = {"en": "English", "it": "Italiano"}
TRANSLATED = [code for code in LANGUAGES if code != "en"]


def catalogue_path(language: str) -> Path:
    return Path(__file__).with_name(f"{language}.po")


def read_catalogue(language: str) -> Catalog:
    with catalogue_path(language).open("rb") as file:
        return read_po(file)


@cache
def _compiled(language: str) -> Translations:
    if language not in TRANSLATED:
        return Translations()
    compiled = io.BytesIO()
    write_mo(compiled, read_catalogue(language))
    compiled.seek(0)
    return Translations(compiled)


class _Domain(flask_babel.Domain):
    def get_translations(self) -> Translations:
        locale = flask_babel.get_locale()
        return _compiled(locale.language if locale else "en")


class Babel(flask_babel.Babel):
    """Flask-Babel without .mo files, so that no way of installing needs a build step."""

    domain_instance = _Domain()
