"""What an unquoted YAML scalar means to kubectl.

That is neither YAML 1.1 nor 1.2, so no Python library has it: `y` and `off` are booleans, `0o17`
and `1e3` are numbers, and `12:30` and dates stay text.
"""

import math
import re

Scalar = str | int | float | bool | None


def _spellings(value: Scalar, *words: str) -> dict[str, Scalar]:
    return {each: value for word in words for each in (word, word.title(), word.upper())}


_WORDS = {
    **_spellings(True, "y", "yes", "true", "on"),
    **_spellings(False, "n", "no", "false", "off"),
    **_spellings(None, "", "~", "null"),
    **_spellings(math.inf, ".inf", "+.inf"),
    **_spellings(-math.inf, "-.inf"),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_STARTS_A_NUMBER = frozenset("+-.0123456789")
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0|[1-9][0-9]{0,19})")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_64_BITS = range(-(2**63), 2**64)


def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _STARTS_A_NUMBER:
        return text
    digits = text.replace("_", "")
    base = 8 if _OCTAL.fullmatch(digits) else 0
    if (base or _INTEGER.fullmatch(digits)) and (integer := int(digits, base)) in _64_BITS:
        return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # The object travels as JSON, in which kubectl writes 1.0 as 1.
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


def as_key(value: Scalar) -> str:
    """JSON has only text keys, so the key `yes` reaches the API server as "true"."""
    return str(value).lower() if isinstance(value, bool) else str(value)
