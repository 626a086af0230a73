"""Which names Kubernetes accepts, and the names that we generate."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from common.findings import Finding, invalid
from common.text import quote

_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_DIGEST_LENGTH = 16


@dataclass(frozen=True)
class NameRule:
    pattern: re.Pattern[str]
    longest: int
    advice: str

    def allows(self, name: str) -> bool:
        return len(name) <= self.longest and self.pattern.fullmatch(name) is not None

    def check(self, field: str, name: str, what: str) -> Iterator[Finding]:
        if not self.allows(name):
            yield invalid(
                field,
                f"{quote(name)} is not a valid {what}",
                f"use at most {self.longest} {self.advice}",
            )


LABEL = NameRule(
    re.compile(_DNS_LABEL),
    63,
    "lower-case letters, digits and '-', starting and ending with a letter or digit",
)
"""Namespaces."""
SUBDOMAIN = NameRule(
    re.compile(rf"{_DNS_LABEL}(\.{_DNS_LABEL})*"),
    253,
    "lower-case letters, digits, '-' and '.', starting and ending with a letter or digit",
)
"""ServiceAccounts, Secrets and custom resources."""
PATH_SEGMENT = NameRule(re.compile(r"(?!\.\.?\Z)[^/%]+"), 253, "characters, without '/' or '%'")
"""Roles and bindings."""
LABEL_VALUE = NameRule(
    re.compile(r"([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?"),
    63,
    "letters, digits, '-', '_' and '.', starting and ending with a letter or digit",
)


def is_pattern(name: str) -> bool:
    return "*" in name


def matches(pattern: str, name: str) -> bool:
    """Only `*` is special. If the name is a pattern too: whether all that it matches does."""
    return fnmatchcase(name, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def digest(*parts: str) -> str:
    """Each part is prefixed with its length, so ("a-b", "c") and ("a", "b-c") differ."""
    framed = "".join(f"{len(part)}:{part}" for part in parts)
    return hashlib.sha256(framed.encode()).hexdigest()[:_DIGEST_LENGTH]


def generated_name(*parts: str, longest: int = 63) -> str:
    """A readable name that is a valid DNS label for any parts, and distinct for distinct parts.

    Clusters store these names, so the result for given parts must never change.
    """
    readable = re.sub(r"[^a-z0-9]+", "-", "-".join(parts).lower())
    stem = readable[: longest - _DIGEST_LENGTH - 1].strip("-")
    return f"{stem}-{digest(*parts)}".lstrip("-")
