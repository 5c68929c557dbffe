"""Which solutions, model answers and explanations the course itself has made public.

No folder can tell, since an instructor may edit a checkout and install it. So they are listed by
digest in published.json, which scripts/list_published.py writes and no command of `course` does.
"""

import json
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

LIST = Path(__file__).with_name("published.json")


def digest(cell: dict[str, Any]) -> str:
    """Of all that a book would show of a cell: its text, and its other wordings."""
    shown = [cell["source"], cell["metadata"].get("book", [])]
    return sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()[:16]


def is_published(set_name: str, cell: dict[str, Any]) -> bool:
    return digest(cell) in _listed().get(set_name, ())


@cache
def _listed() -> dict[str, list[str]]:
    return dict(json.loads(LIST.read_bytes()))
