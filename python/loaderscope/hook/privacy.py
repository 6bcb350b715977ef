"""Takes credentials out of the few texts of the program's that go into a trace."""

from __future__ import annotations

import re

_URL_PASSWORD = re.compile(r"(?<=://)[^/\s@]+@")
_URL_QUERY = re.compile(r"(://[^\s?]+\?)[^\s'\"]+")
_LABELLED = re.compile(
    r"""((?:token|secret|passw(?:or)?d|(?:api|access)[_-]?key|authorization|credentials?)['"]?\s*[=:]\s*['"]?
    (?:bearer\s|basic\s)? | \bbearer\s | --[\w-]*(?:token|secret|password|key)['",\s]+) [^\s'"]+""",
    re.IGNORECASE | re.VERBOSE,
)


def without_url_secrets(text: str) -> str:
    """A signed URL has its credentials in the query."""
    return _URL_QUERY.sub(r"\1…", _URL_PASSWORD.sub("…@", text)) if "://" in text else text


def without_secrets(text: str) -> str:
    return _LABELLED.sub(r"\1…", without_url_secrets(text))
