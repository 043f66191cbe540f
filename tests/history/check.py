"""Checks that a history of guarded writes is linearizable.

    check.py HISTORY

It looks for one order of all operations, each at a moment between its invocation and its return, in
which a single job, starting as the first read saw it, would have given the same answers:

- `count@REV` is accepted exactly if REV is the revision, and `spec@REV` exactly if `spec` has not
  been written since REV. An accepted write raises the revision, by any amount.
- A write that got EROFS never happens. An indeterminate one may, at any time after its invocation.
- A read may be stale, but shows a state that the job has had by then. It is never older than what
  its own mount has shown or accepted before.
"""
import sys
from collections import Counter
from typing import Iterator, NamedTuple

from history import (ACCEPTED, INDETERMINATE, NOT_APPLIED, REFUSED, Operation, Read, Write, decode,
                     encode)


class Violation(Exception):
    def __init__(self, what: str, *operations: Operation) -> None:
        super().__init__("\n  ".join([what, *map(encode, operations)]))


class Job(NamedTuple):
    """A writer is not told the revision that it made. All that nobody read, between two that somebody
    did, compare alike with every guard, so R + 0.5 stands for those that follow R."""

    revision: float
    spec_revision: float
    count: str
    spec: str

    def admits(self, write: Write) -> bool:
        oldest = self.revision if write.file == "count" else self.spec_revision
        return oldest <= write.guard <= self.revision


class Model:
    def __init__(self, reads: list[Read]) -> None:
        seen: dict[int, Read] = {}
        for read in reads:
            other = seen.setdefault(read.revision, read)
            if (other.count, other.spec) != (read.count, read.spec):
                raise Violation("one revision has two states", other, read)
        rising = [seen[revision] for revision in sorted(seen)]
        self.read_after = {read.revision: later for read, later in zip(rising, rising[1:])}
        self.start = Job(rising[0].revision, rising[0].revision, rising[0].count, rising[0].spec)

    def accept(self, job: Job, write: Write) -> Iterator[Job]:
        """No revision that was read is passed over: some write must have made it."""
        if not job.admits(write):
            return
        count, spec = (write.value, job.spec) if write.file == "count" else (job.count, write.value)
        revisions = [int(job.revision) + 0.5]
        read = self.read_after.get(int(job.revision))
        if read and (read.count, read.spec) == (count, spec):
            revisions.append(read.revision)
        for revision in revisions:
            yield Job(revision, revision if write.file == "spec" else job.spec_revision, count, spec)

    def step(self, job: Job, operation: Operation) -> Iterator[Job]:
        if isinstance(operation, Read):
            if operation.revision <= job.revision:
                yield job
        elif operation.outcome == ACCEPTED:
            yield from self.accept(job, operation)
        elif not job.admits(operation):
            yield job


def order_check(model: Model, certain: list[Operation], doubtful: list[Write]) -> None:
    """A depth-first search over how far each client has got, and the job then. A write that has
    happened has broken its own guard, so there is no need to remember which doubtful ones did."""
    clients = sorted({operation.client for operation in certain})
    queues = [[each for each in certain if each.client == client] for client in clients]
    stack = [((0,) * len(queues), model.start)]
    visited = set(stack)
    furthest, stuck = -1, []

    while stack:
        done, job = stack.pop()
        heads = {i: queue[done[i]] for i, queue in enumerate(queues) if done[i] < len(queue)}
        if not heads:
            return
        if sum(done) > furthest:
            furthest, stuck = sum(done), list(heads.values())

        deadline = min(head.returned for head in heads.values())
        moves = [(done, later) for write in doubtful if write.invoked <= deadline
                 for later in model.accept(job, write)]
        moves += [(done[:i] + (done[i] + 1,) + done[i + 1:], later)
                  for i, head in heads.items() if head.invoked <= deadline
                  for later in model.step(job, head)]
        stack += [move for move in moves if move not in visited]
        visited.update(moves)
    raise Violation(f"no order explains more than {furthest} operations; next are", *stuck)


def mounts_check(history: list[Operation]) -> None:
    least: dict[str, tuple[int, Operation]] = {}
    moments = [(each.invoked, False, each) for each in history]
    moments += [(each.returned, True, each) for each in history]
    for _, has_returned, operation in sorted(moments, key=lambda moment: moment[:2]):
        bound, witness = least.get(operation.mount, (0, operation))
        if isinstance(operation, Read):
            revision = operation.revision
            if not has_returned and revision < bound:
                raise Violation("a mount went back in time", witness, operation)
        else:
            revision = operation.guard + 1 if operation.outcome == ACCEPTED else 0
        if has_returned and revision > bound:
            least[operation.mount] = revision, operation


def check(history: list[Operation]) -> None:
    """Raises Violation."""
    history = sorted(history, key=lambda operation: operation.invoked)
    certain: list[Operation] = []
    doubtful: list[Write] = []
    for operation in history:
        if isinstance(operation, Read) or operation.outcome in (ACCEPTED, REFUSED):
            certain.append(operation)
        elif operation.outcome in INDETERMINATE:
            doubtful.append(operation)
        elif operation.outcome != NOT_APPLIED:
            raise Violation("a guarded write may not fail so", operation)
    if not history or not isinstance(history[0], Read):
        raise Violation("a history must begin with a read")

    order_check(Model([each for each in history if isinstance(each, Read)]), certain, doubtful)
    mounts_check(history)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} HISTORY")
    with open(sys.argv[1]) as file:
        history = decode(file)
    try:
        check(history)
    except Violation as violation:
        sys.exit(f"not linearizable: {violation}")
    tally = Counter(each.outcome if isinstance(each, Write) else "reads" for each in history)
    print("linearizable:", ", ".join(f"{n} {what}" for what, n in tally.most_common()))


if __name__ == "__main__":
    main()
