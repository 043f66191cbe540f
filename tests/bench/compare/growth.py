"""What more jobs cost jobfs. A daemon for each size takes its turn, so a busy machine slows both."""
import time

from common import put, timed_ms
from compare.contender import Job, Site
from compare.jobfs import Jobfs
from compare.rows import GROWTH_ROWS, GROWTH_SIZES
from compare.trials import Samples, memory_mib, rate

ROUNDS = 101
STARTS = 5
FILLERS = 8


def fill(daemon: Jobfs, size: int) -> None:
    rate(daemon, [[daemon.submit(Job(f"job{n}", 0)) for n in range(first, size, FILLERS)]
                  for first in range(FILLERS)])


def start(daemon: Jobfs) -> Samples:
    """Until it has answered for a job."""
    daemon.stop()
    yield "start", timed_ms(daemon.start) + timed_ms(daemon.status(Job("job0", 0)))
    time.sleep(0.5)  # Every job is planned once after a start.
    yield "memory", memory_mib(daemon.children[-1].pid, "Anonymous")


def use(daemon: Jobfs, size: int, number: int) -> Samples:
    """Each round has another job, and reads after a change, so nothing was rendered before."""
    job = Job(f"job{number * size // ROUNDS}", 0, tag=1)
    yield "write", timed_ms(daemon.update(job))
    yield "status", timed_ms(daemon.status(job))
    put(f"{daemon.jobs}/{job.name}/paused", "")  # So that the count starts no task.
    yield "scale", timed_ms(lambda: put(f"{daemon.jobs}/{job.name}/count", "1\n"))
    yield "register", timed_ms(daemon.submit(Job(f"new{number}", 0)))


def measure(site: Site) -> dict[str, list[list[float]]]:
    samples: dict[str, list[list[float]]] = {row: [[], []] for row in GROWTH_ROWS}

    def keep(column: int, taken: Samples) -> None:
        for row, sample in taken:
            samples[row][column].append(round(sample, 5))

    with Jobfs.running(site) as small, Jobfs.running(site) as large:
        daemons = list(zip((small, large), GROWTH_SIZES))
        try:
            for daemon, size in daemons:
                fill(daemon, size)
            for _ in range(STARTS):
                for column, (daemon, _size) in enumerate(daemons):
                    keep(column, start(daemon))
            for number in range(ROUNDS):
                for column, (daemon, size) in enumerate(daemons):
                    keep(column, use(daemon, size, number))
        finally:
            small.stop()  # The end of `large` clears the sandbox, and cannot reap this one.
    return samples
