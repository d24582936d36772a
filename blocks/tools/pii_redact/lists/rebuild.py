"""Rebuilds words.txt, given.txt and family.txt: rebuild.py SCOWL_FOLDER, with Faker importable."""

import importlib
import os
import pathlib
import pkgutil
import sys
import unicodedata
from collections.abc import Iterable

from faker.providers import person

LOCALES = [
    "cs",
    "da",
    "de",
    "en",
    "es",
    "et",
    "fi",
    "fr",
    "ga",
    "hr",
    "hu",
    "is",
    "it",
    "lt",
    "lv",
    "nl",
    "no",
    "pl",
    "pt",
    "ro",
    "sk",
    "sl",
    "sv",
    "sw",
    "tr",
    "vi",
    "yo",
    "ig",
    "ha",
    "zu",
    "ja",
    "zh",
]
FAMILY_PER_LOCALE = 500
PLAIN = str.maketrans({"ß": "ss", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "þ": "th"})


def fold(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.lower().translate(PLAIN))
    return "".join(c for c in letters if not unicodedata.combining(c))


def write(name: str, words: Iterable[str], shortest: int) -> None:
    """Each word starts with a digit: how many letters it shares with the word before."""
    lines: dict[str, list[str]] = {}
    last = ""
    for word in sorted({w for w in map(fold, words) if w.isascii() and w.isalpha() and len(w) >= shortest}):
        shared = min(9, len(os.path.commonprefix([last, word])))
        lines.setdefault(word[:2], []).append(f"{shared}{word[shared:]}")
        last = word
    pathlib.Path(__file__).with_name(name).write_text("".join("".join(line) + "\n" for line in lines.values()))


def names(provider: type, part: str) -> list[str]:
    lists = [v for k, v in vars(provider).items() if part in k and "names" in k and isinstance(v, (tuple, list, dict))]
    weights = {n: v[n] if isinstance(v, dict) else 0 for v in lists for n in v if isinstance(n, str)}
    # Without frequencies, the short names are kept: long ones tend to show by their ending.
    return sorted(weights, key=lambda name: (-weights[name], len(name), name))


scowl = pathlib.Path(sys.argv[1])
files = [scowl / f"{kind}-words.{size}" for kind in ("english", "american", "british") for size in (10, 20, 35, 40)]
write("words.txt", (word for file in files for word in file.read_text().split()), 2)

given, family = [], []
for module in pkgutil.iter_modules(person.__path__):
    if module.name.split("_")[0] in LOCALES and module.name not in ("en", "en_TH"):
        provider = importlib.import_module(f"{person.__name__}.{module.name}").Provider
        given += names(provider, "first")
        family += names(provider, "last")[: 1000 if module.name == "en_US" else FAMILY_PER_LOCALE]
write("given.txt", given, 3)
write("family.txt", family, 3)
