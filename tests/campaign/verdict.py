"""How the campaign fails, and how it waits."""

import time
from typing import Callable, Optional

PATIENCE_S = 40


class Broken(Exception):
    """A promise was not kept."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Broken(complaint)


def eventually(objection: Callable[[], Optional[str]], pause_s: float = 0.015) -> None:
    """Waits until there is no objection any more, and fails with one that stays."""
    deadline = time.monotonic() + PATIENCE_S
    while complaint := objection():
        require(time.monotonic() < deadline, f"after {PATIENCE_S} s, {complaint}")
        time.sleep(pause_s)
