"""TOML and JSON. Decimals are kept as they were typed."""

import json
import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal

from hmmsym.algebra import syntax
from hmmsym.formats.keys import Fields, unique
from hmmsym.runtime.errors import HmmsymError, InputError

_TEXT_OR_COMMENT = re.compile(r"""  "[^"\n]*" | '[^'\n]*' | \#.*  """, re.VERBOSE)
_HEADING = re.compile(r"^\[+[\w.\- ]+\]+[ \t\r]*$", re.MULTILINE)
_ITEM = re.compile(r"(?<=[\[,])[^][,{}=:]+(?=[,\]])")
_NEEDS_NO_QUOTES = re.compile(r"[+-]?(\d+(\.\d+)?([eE][+-]?\d+)?|nan|inf)|true|false|null")


def read_json(source: str) -> object:
    try:
        return json.loads(source, parse_float=Decimal, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error}{_advice(source)}") from None


def read_toml(source: str) -> object:
    try:
        return tomllib.loads(source, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}{_advice(source)}") from None


def _advice(source: str) -> str:
    """A sentence that quotes the first item which lacks only its quotes, or else nothing."""
    bare = _HEADING.sub("", _TEXT_OR_COMMENT.sub(lambda found: _placeholder(found[0]), source))
    for item in map(str.strip, _ITEM.findall(bare)):
        if not _NEEDS_NO_QUOTES.fullmatch(item) and _is_arithmetic(item):
            return f'. Put expressions in quotes: "{item[:40]}"'
    return ""


def _placeholder(text_or_comment: str) -> str:
    return "" if text_or_comment.startswith("#") else "0"


def _is_arithmetic(text: str) -> bool:
    try:
        syntax.parse(text)
    except HmmsymError:
        return False
    return True


def as_json(table: object) -> str:
    return json.dumps(table, ensure_ascii=False) + "\n"


def as_toml(table: Fields) -> str:
    """The table as TOML. `json` writes its strings and lists, whose syntax is the same."""
    match table.get("input"):
        case Mapping() as named:
            headings = (f"[input.{as_json(symbol).strip()}]\n" for symbol in named)
            return "\n".join(map(str.__add__, headings, map(as_toml, named.values())))
        case list() as numbered:
            return "\n".join(f"[[input]]\n{as_toml(model)}" for model in numbered)
    inner = {key: value for key, value in table.items() if isinstance(value, dict)}
    lines = [f"{key} = {_toml_value(value)}\n" for key, value in table.items() if key not in inner]
    return "".join([*lines, *(f"\n[{key}]\n{as_toml(value)}" for key, value in inner.items())])


def _toml_value(value: object) -> str:
    """A value in TOML, with a line for each row of a matrix."""
    if isinstance(value, list) and isinstance(value[0], list):
        return "[" + ",\n  ".join(map(_toml_value, value)) + "]"
    return as_json(value).strip()
