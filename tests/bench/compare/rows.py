"""The figures, and what jobfs aims at in each."""
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """To be so many times better than a peer in the same run. Without a peer, to measure zero."""
    peer: str | None
    times: float = 1
    is_aim: bool = False  # Hoped for, not required.


@dataclass(frozen=True)
class Row:
    title: str
    unit: str
    targets: tuple[Target, ...] = ()

    @property
    def more_is_better(self) -> bool:
        return self.unit == "/s"


LIKE_S6 = (Target("s6", is_aim=True), Target("s6-no-logs", is_aim=True))

ROWS = {
    "submit": Row("Submit to process running", "ms", (Target("Nomad", 30), *LIKE_S6)),
    "start100": Row("0 to 100 tasks", "ms", (Target("Nomad", 40), *LIKE_S6)),
    "start1000": Row("0 to 1,000 tasks", "ms", (Target("supervisord"), *LIKE_S6)),
    "memory": Row("PSS with 100 tasks", "MiB", (Target("Nomad", 200), Target("supervisord"))),
    "idle": Row("Idle CPU with 100 tasks", "%"),
    "wakeups": Row("Wake-ups in 10 idle seconds", "", (Target(None),)),
    "status": Row("One status read", "ms", (Target("Nomad", 1.5),)),
    "register1": Row("New jobs, 1 client", "/s", (Target("Nomad", 2),)),
    "register8": Row("New jobs, 8 clients", "/s", (Target("Nomad", 2),)),
    "write1": Row("Writes to existing jobs, 1 client", "/s", (Target("Nomad", 5),)),
    "write8": Row("Writes to existing jobs, 8 clients", "/s", (Target("Nomad", 5),)),
    "rolling": Row("Rolling update of 20", "ms", (Target("Nomad", 60),)),
    "restart": Row("Killed task running again", "ms", (Target("Nomad", 15),)),
}

# A process supervisor has no durable registration and no rolling update.
SUPERVISOR_ROWS = frozenset(ROWS) - {"register1", "register8", "write1", "write8", "rolling"}

GROWTH_SIZES = (1_000, 10_000)

# The title, the unit, and how many times as much the larger size may cost. Linear growth gets the
# same margin as none, 1.5.
GROWTH_ROWS = {
    "register": ("A new job", "ms", 1.5),
    "write": ("A write of `spec`", "ms", 1.5),
    "scale": ("A write of `count`", "ms", 1.5),
    "status": ("A status read", "ms", 1.5),
    "start": ("Start-up", "ms", 15),
    "memory": ("The daemon's own memory", "MiB", 15),
}


def format_figure(value: float, unit: str) -> str:
    if unit == "ms" and value >= 1000:
        value, unit = value / 1000, "s"
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return digits + (unit if unit in ("", "/s") else f" {unit}")
