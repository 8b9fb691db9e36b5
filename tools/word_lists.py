"""The public word lists that the bundled model's statistics and simulated lines come from.

They need the packages of the `build` extra, and are not shipped.
"""

import re
from collections import Counter
from functools import cache
from importlib.resources import files

RUSSIAN, ENGLISH = "[А-ЯЁ]{1,24}", "[A-Z]{1,24}"


@cache
def words(language: str, count: int) -> dict[str, float]:
    """The commonest words of `wordfreq`, in capitals, with how often each occurs in a thousand million."""
    from wordfreq import get_frequency_dict

    shape = re.compile(RUSSIAN if language == "ru" else ENGLISH)
    listed = ((word.upper(), 1e9 * share) for word, share in get_frequency_dict(language, "large").items())
    return dict([(word, times) for word, times in listed if shape.fullmatch(word)][:count])


@cache
def names(kind: str) -> dict[str, float]:
    """The "surname", "first_name" or "patronymic" list of `russiannames`, in capitals, with its counts."""
    from pyarrow import parquet

    file = {"surname": "surnames", "first_name": "names", "patronymic": "midnames"}[kind]
    table = parquet.read_table(
        str(files("russiannames") / "data" / f"{file}.parquet"), columns=["text", "count"]
    )
    counts: Counter[str] = Counter()
    for text, count in zip(table["text"].to_pylist(), table["count"].to_pylist(), strict=True):
        if re.fullmatch(RUSSIAN, text.upper()):
            counts[text.upper()] += count or 1
    return dict(counts)
