"""How each row is measured. A trial gets a fresh contender, which has the sandbox to itself."""
import contextlib
import glob
import os
import signal
import time
from collections.abc import Callable, Collection, Iterator

from common import fork, get, timed_ms, until
from compare.contender import Action, Contender, Job, Site
from compare.results import Results

IDLE_S = 10
REGISTRATIONS = 800

Samples = Iterator[tuple[str, float]]
Trial = Callable[[Contender, Collection[str]], Samples]  # It is told the rows that are wanted.


def until_running_ms(contender: Contender, job: Job, action: Action) -> float:
    began_ns = time.monotonic_ns()
    action()
    return (contender.stamps.take(job.count, job.tag).began_ns - began_ns) / 1e6


def deploy(contender: Contender, job: Job) -> None:
    until_running_ms(contender, job, contender.submit(job))
    contender.settle(job)


def submit(contender: Contender, _: Collection[str]) -> Samples:
    for number in range(11 if contender.is_slow else 51):
        job = Job(f"job{number}", 1, number)
        action = contender.submit(job)
        time.sleep(contender.quiet_s)
        yield "submit", until_running_ms(contender, job, action)
        contender.settle(job)
        contender.remove(job)
        until(lambda: not any(os.path.exists(f"/proc/{pid}") for pid in contender.stamps.pids),
              "a task to end")
        contender.stamps.pids.clear()


def memory_mib(pid: int, field: str) -> float:
    lines = get(f"/proc/{pid}/smaps_rollup").splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


def helpers(contender: Contender) -> list[int]:
    return [pid for pid in contender.site.box.processes() if pid not in contender.stamps.pids]


def thread_usage(pids: list[int]) -> dict[str, tuple[int, int]]:
    """For each thread, the nanoseconds that it has run, and how often."""
    usage = {}
    for pid in pids:
        for path in glob.glob(f"/proc/{pid}/task/*/schedstat"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                ran_ns, _, runs = map(int, get(path).split())
                usage[path] = ran_ns, runs
    return usage


def idleness(contender: Contender) -> Samples:
    began = time.monotonic()
    before = thread_usage(helpers(contender))
    time.sleep(IDLE_S)
    took_s = time.monotonic() - began
    after = thread_usage(helpers(contender))
    ran_ns, runs = (sum(now[i] - before.get(thread, (0, 0))[i] for thread, now in after.items())
                    for i in (0, 1))
    yield "idle", ran_ns / 1e7 / took_s
    yield "wakeups", runs


def hundred(contender: Contender, rows: Collection[str]) -> Samples:
    job = Job("many", 100)
    yield "start100", until_running_ms(contender, job, contender.submit(job))
    if {"memory", "idle", "wakeups"}.isdisjoint(rows):
        return
    contender.settle(job)
    time.sleep(10 if contender.is_slow else 2)  # The last reports are still being committed.
    yield "memory", sum(memory_mib(pid, "Pss") for pid in helpers(contender))
    if "idle" in rows or "wakeups" in rows:
        yield from idleness(contender)


def thousand(contender: Contender, _: Collection[str]) -> Samples:
    job = Job("many", 1000)
    yield "start1000", until_running_ms(contender, job, contender.submit(job))


def status(contender: Contender, _: Collection[str]) -> Samples:
    job = Job("one", 1)
    deploy(contender, job)
    time.sleep(contender.quiet_s)
    read = contender.status(job)
    for _round in range(21):
        yield "status", timed_ms(lambda: [read() for _ in range(100)]) / 100


def rate(contender: Contender, clients: list[list[Action]]) -> float:
    """Actions a second. Each client is a process, and waits for one answer before it asks again."""
    ready, go = os.pipe(), os.pipe()

    def client(actions: list[Action]) -> None:
        contender.become_client()
        os.close(go[1])
        os.close(ready[1])
        os.read(go[0], 1)
        for action in actions:
            action()

    pids = [fork(lambda: client(actions)) for actions in clients]
    os.close(ready[1])
    os.read(ready[0], 1)  # Returns when the last client has closed its end.
    began = time.monotonic()
    os.close(go[1])
    statuses = [os.waitpid(pid, 0)[1] for pid in pids]
    took_s = time.monotonic() - began
    os.close(ready[0])
    os.close(go[0])
    if any(statuses):
        raise RuntimeError("a client failed")
    return sum(map(len, clients)) / took_s


def register(contender: Contender, rows: Collection[str]) -> Samples:
    """Only for one row at a time, so that each begins with an empty store."""
    (row,) = rows
    n_clients = int(row[-1])
    numbers = range(1, REGISTRATIONS // n_clients + 1)
    clients = []
    for client in range(n_clients):
        if row.startswith("register"):
            clients.append([contender.submit(Job(f"job{client}-{n}", 0)) for n in numbers])
        else:
            contender.submit(Job(f"job{client}", 0))()
            clients.append([contender.update(Job(f"job{client}", 0, n)) for n in numbers])
    yield row, rate(contender, clients)


def rolling(contender: Contender, _: Collection[str]) -> Samples:
    deploy(contender, Job("web", 20))
    for number in range(1 if contender.is_slow else 5):
        job = Job("web", 20, number + 1)
        time.sleep(contender.quiet_s)
        yield "rolling", until_running_ms(contender, job, contender.update(job))
        contender.settle(job)


def restart(contender: Contender, _: Collection[str]) -> Samples:
    job = Job("one", 1)
    deploy(contender, job)

    def kill() -> None:
        os.kill(contender.stamps.pids.pop(), signal.SIGKILL)
        contender.notice_death(job)

    for _round in range(7 if contender.restarts_after_s >= 1 else 51):
        time.sleep(contender.restarts_after_s)
        yield "restart", until_running_ms(contender, job, kill)


TRIALS: dict[Trial, tuple[str, ...]] = {
    submit: ("submit",),
    hundred: ("start100", "memory", "idle", "wakeups"),
    thousand: ("start1000",),
    status: ("status",),
    register: ("register1", "register8", "write1", "write8"),
    rolling: ("rolling",),
    restart: ("restart",),
}


def wanted_rows(trial: Trial, kind: type[Contender], only: Collection[str]) -> list[str]:
    return [row for row in TRIALS[trial] if row in only and row in kind.rows]


def needed(kind: type[Contender], only: Collection[str]) -> list[Trial]:
    return [trial for trial in TRIALS if wanted_rows(trial, kind, only)]


def instances(trial: Trial, kind: type[Contender], rows: list[str]) -> list[list[str]]:
    """The rows to take from each fresh contender. What needs an empty one is repeated that way."""
    if trial is register:
        return [[row] for row in rows] * (1 if kind.is_slow else 3)
    if trial is hundred and "start100" in rows and not kind.is_slow:
        return [rows] + [["start100"]] * 4
    return [rows]


def run(trial: Trial, kind: type[Contender], site: Site, only: Collection[str],
        results: Results) -> None:
    if kind.name not in results.contenders:
        with kind.running(site) as contender:
            results.contenders[kind.name] = contender.describe()
    for rows in instances(trial, kind, wanted_rows(trial, kind, only)):
        with kind.running(site) as contender:
            for row, sample in trial(contender, rows):
                if row in rows:
                    results.add(row, kind.name, sample)
