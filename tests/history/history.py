"""What clients did to one job's `count` and `spec`, and what they saw. A file has one a line, as JSON.

Times are seconds on one monotonic clock. A client does one thing at a time.
"""
import json
from dataclasses import asdict, dataclass
from typing import Iterable, Literal

ACCEPTED = "accepted"
REFUSED = "ESTALE"
NOT_APPLIED = "EROFS"
# No answer from etcd, or the daemon died: it may take effect at any later time, or never.
INDETERMINATE = ("ETIMEDOUT", "ECONNABORTED", "ENOTCONN")


@dataclass(frozen=True)
class Write:
    """Of `value` to `file`@`guard`. Every value is written once, and every guard was read before."""

    client: str
    mount: str
    invoked: float
    returned: float
    file: Literal["count", "spec"]
    guard: int
    value: str
    outcome: str  # ACCEPTED, or the name of an errno.


@dataclass(frozen=True)
class Read:
    """The two values that a mount showed at a revision."""

    client: str
    mount: str
    invoked: float
    returned: float
    revision: int
    count: str
    spec: str


Operation = Write | Read


def encode(operation: Operation) -> str:
    return json.dumps(asdict(operation))


def decode(lines: Iterable[str]) -> list[Operation]:
    return [Write(**row) if "guard" in row else Read(**row) for row in map(json.loads, lines)]
