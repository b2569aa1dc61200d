"""Matching names and answers as people type them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from deciban.core.errors import DecibanError, did_you_mean, listed, quoted

# A pair for each language, since spreadsheets save true and false in the user's own.
_YES_AND_NO = [
    (frozenset(yes.split()), frozenset(no.split()))
    for yes, no in (
        ("yes y true t 1", "no n false f 0"),
        ("ja wahr waar", "nein nee falsch onwaar"),
        ("oui vrai", "non faux"),
        ("si sí verdadero vero", "no falso"),
    )
]
YES_WORDS = frozenset[str]().union(*(yes for yes, _ in _YES_AND_NO))
NO_WORDS = frozenset[str]().union(*(no for _, no in _YES_AND_NO))
# What forms and test runners write. These answer a yes/no question, but do not make one.
YES_SPELLINGS = YES_WORDS | {"on", "checked", "ticked", "pass", "passed"}
NO_SPELLINGS = NO_WORDS | {"off", "unchecked", "unticked", "fail", "failed"}
YES_NO_SIDES = dict.fromkeys(YES_SPELLINGS, 1.0) | dict.fromkeys(NO_SPELLINGS, 0.0)
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "<na>", "nan", "null", "none", "?", "\\n"}
    | {"#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!"}
)

_NUMBER = re.compile(r"[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})(e[+-]?\d{1,2})?", re.ASCII)
_GUARDED = re.compile(r"'+\s*[=+\-@]")
_GENOTYPE = re.compile(r"((\w)/?\2\W*)+")
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-")


def folded(name: object) -> str:
    """A name without its differences of case, spacing and Unicode spelling."""
    text = str(name)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    return unguarded(" ".join(text.casefold().split()))


def unguarded(text: str) -> str:
    """Text without the apostrophe that kept a spreadsheet from running it as a formula."""
    return text[1:] if text[:1] == "'" and _GUARDED.match(text) else text


def is_number(text: str) -> bool:
    """Whether text is a plain number."""
    return _NUMBER.fullmatch(text) is not None


def label_key(value: object) -> str:
    """An answer's folded form, in which 1, 1.0 and "01" are the same and None is blank.

    A full stop after a word is dropped.
    """
    text = "" if value is None else folded(value)
    if not is_number(text):
        return text[:-1] if text[-1:] == "." and text[-2:-1].isalpha() else text
    plain = f"{Decimal(text):f}"
    plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
    return "0" if plain == "-0" else plain


def natural_key(label: str) -> tuple[bool, float, str]:
    """A key that sorts labels: numbers by size, and then words."""
    text = label_key(label)
    return (False, float(text), text) if is_number(text) else (True, 0, text)


def as_written(value: object) -> str:
    """A label's own text: only its spacing, its Unicode form and a guard are no part of it."""
    text = "" if value is None else str(value).lower() if type(value) is bool else str(value)
    text = text if text.isascii() else unicodedata.normalize("NFC", text)
    return unguarded(" ".join(text.split()))


def yes_no_spellings(keys: Iterable[str]) -> dict[str, str]:
    """The side, "yes" or "no", of each key, if all are such words of one language; else nothing."""
    found = set(keys)
    for yes, no in _YES_AND_NO:
        # A lone t or f among other spellings is as likely a code for something else.
        if found <= (yes | no) - {"t", "f"}:
            return {key: "yes" if key in yes else "no" for key in found}
    return {}


class Declared:
    """Declared labels, to be found from what someone wrote: exactly, or else loosely if one fits.

    Words for yes and no stand in for each other between two answers, and wherever the answers
    include "yes" and "no" themselves. On a scale of 0 to 3, "yes" is not 1.

    >>> [Declared(["AA", "Aa", "bb"]).position(text) for text in ("Aa", "BB ", "aa")]
    [1, 2, None]
    """

    def __init__(self, answers: Sequence[str], aliases: Mapping[str, str] | None = None) -> None:
        spellings = [(answer, index) for index, answer in enumerate(answers)]
        spellings += [(alias, answers.index(answer)) for alias, answer in (aliases or {}).items()]
        self._exact = {as_written(text): index for text, index in reversed(spellings)}
        self._folded: dict[str, int | None] = {}
        self._keyed: dict[str, int | None] = {}
        for text, index in spellings:
            for known, key in ((self._folded, folded(text)), (self._keyed, label_key(text))):
                known[key] = index if known.get(key, index) == index else None
        keys = [label_key(answer) for answer in answers]
        yes = [index for index, key in enumerate(keys) if key in YES_WORDS]
        no = [index for index, key in enumerate(keys) if key in NO_WORDS]
        is_pair = len(keys) == 2 and (yes_no_spellings(keys) or set(keys) == {"t", "f"})
        if len(yes) == len(no) == 1 and (is_pair or {"yes", "no"} <= set(keys)):
            sides = dict.fromkeys(YES_SPELLINGS, yes[0]) | dict.fromkeys(NO_SPELLINGS, no[0])
            self._keyed = {**sides, **self._keyed}

    def position(self, value: object) -> int | None:
        """The position of the label that this value spells, if any."""
        if (position := self._exact.get(as_written(value))) is not None or value is None:
            return position
        if (position := self._folded.get(folded(value))) is not None:
            return position
        return self._keyed.get(label_key(value))


def find_label(value: object, labels: Sequence[str], what: str = "group") -> int:
    """The position of the label that someone named: exactly, or else loosely if only one fits."""
    position = Declared(labels).position(value)
    # Version 1.10 is not version 1.1, though 2.0 may be how a program wrote 2.
    is_other_fraction = (
        position is not None
        and isinstance(value, str)
        and "." in label_key(value)
        and folded(value) != folded(labels[position])
    )
    if position is None or is_other_fraction:
        raise DecibanError(f"there is no {what} {quoted(value)}. {did_you_mean(value, labels)}")
    return position


def find_name(name: object, known: Iterable[str], what: str) -> str:
    """The known name that this one spells, whatever its case and spacing."""
    names = list(known)
    if name in names:
        return str(name)
    key = folded(name)
    fitting = [candidate for candidate in names if folded(candidate) == key]
    if len(set(fitting)) > 1:
        raise DecibanError(f"The {what} {quoted(name)} could be {listed(fitting)}. Write one so.")
    if fitting:
        return fitting[0]
    raise DecibanError(f"There is no {what} {quoted(name)}. {did_you_mean(name, names)}")


def _is_careless(spellings: Sequence[str]) -> bool:
    """Whether these are one word typed in several ways, as Old and old are, but not AA and Aa."""
    key = label_key(spellings[0])
    if is_number(key) or len({text.startswith("'") for text in spellings}) > 1:
        return False
    if len({unicodedata.normalize("NFKC", text).rstrip(".") for text in spellings}) == 1:
        return True
    is_word = key in ("no", "ok", "on") or (len(key) > 2 and len(set(filter(str.isalpha, key))) > 1)
    is_word &= not _GENOTYPE.fullmatch(key)
    parts = (part for text in spellings for part in re.findall(r"[^\W\d_]+", text))
    return is_word and all(part.isupper() or part[1:] == part[1:].lower() for part in parts)


def merged_spellings(
    counts: Mapping[str, int], keys: Mapping[str, str], exact: bool
) -> tuple[dict[str, list[str]], list[str]]:
    """A column's labels, each with its spellings; and the labels that are alike but kept apart.

    Spellings merge only if the whole column is plainly one yes/no, or one set of words typed
    carelessly. A label is shown in its commonest spelling. `keys` has each spelling's `label_key`.
    """
    keys = {text: keys[text] for text in counts}
    is_code = any(text[:2] in ("00", "01") for text in counts) or set(keys.values()) == {"1"}
    sides = {} if is_code else yes_no_spellings(keys.values())
    groups: dict[str, list[str]] = {}
    for text, key in keys.items():
        groups.setdefault(sides.get(key, key), []).append(text)
    alike = [group for group in groups.values() if len(group) > 1]
    if alike and (exact or not (sides or all(map(_is_careless, alike)))):
        return {text: [text] for text in counts}, [t for group in alike for t in group][:12]
    for group in alike:
        group.sort(key=lambda text: (-counts[text], text))
    return {group[0]: group for group in groups.values()}, []
