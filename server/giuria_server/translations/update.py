"""Brings the .po files in line with the source: `python -m giuria_server.translations.update`."""

from importlib.resources import files

from babel.messages.catalog import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import write_po

from . import TRANSLATED, catalogue_path, read_catalogue

_PACKAGES = ("giuria_server", "giuria_data_schema", "giuria_scorer", "giuria_baselines")
# A baseline's third argument is its summary.
_KEYWORDS = {**DEFAULT_KEYWORDS, "_l": None, "Message": None, "Baseline": (3,)}
# The first pattern that matches decides. Commands speak English only.
_SOURCES = [
    ("commands/**", "ignore"),
    ("client/**", "ignore"),
    ("labelling/**", "ignore"),
    ("**.py", "python"),
    ("*/templates/**.html", "jinja2.ext:babel_extract"),
]


def sentences() -> Catalog:
    """Every sentence that can reach a page or a mail, with the files that hold it."""
    found = Catalog()
    for package in _PACKAGES:
        extracted = extract_from_dir(
            str(files(package)), _SOURCES, {"**.html": {"silent": "false"}}, _KEYWORDS
        )
        for path, line, sentence, _comments, context in extracted:
            found.add(sentence, locations=[(f"{package}/{path}", line)], context=context)
    return found


def main() -> None:
    source = sentences()
    for language in TRANSLATED:
        catalogue = read_catalogue(language)
        catalogue.update(source, no_fuzzy_matching=True, update_creation_date=False)
        with catalogue_path(language).open("wb") as file:
            write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)
        empty = sum(not any(entry.string or "") for entry in catalogue)
        print(f"{catalogue_path(language)}: {empty} of {len(catalogue)} sentences need a translation")


if __name__ == "__main__":
    main()
