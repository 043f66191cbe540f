"""What poll(), select() and epoll say of generated files. Run in jobs/, with a running job web."""
import os
import select
from select import POLLERR, POLLHUP, POLLIN, POLLPRI

PATIENCE_MS = 30000


def poll(fd, events, timeout_ms=0):
    poller = select.poll()
    poller.register(fd, events)
    return sum(got for _, got in poller.poll(timeout_ms))


def drain(fd):
    return b"".join(iter(lambda: os.read(fd, 4096), b""))


def soon(command):
    """Runs it once this process is asleep, so that it has to be woken."""
    os.system(f"(until grep -q ') S' /proc/{os.getpid()}/stat; do :; done; {command}) &")


status = os.open("web/status.json", os.O_RDONLY)
version = os.open("web/version", os.O_RDONLY)
assert poll(status, POLLIN | POLLPRI) == POLLIN
before = drain(status)
open(version, closefd=False).read()  # It asks for one byte at the end.
assert poll(status, POLLIN | POLLPRI) == 0

soon("echo 2 > web/count")
assert poll(status, POLLPRI, PATIENCE_MS) == POLLPRI | POLLERR
assert poll(status, POLLIN) == POLLIN
assert os.pread(status, 1 << 20, 1) == before[1:]
assert os.pread(status, 1 << 20, 0) != before
assert poll(version, POLLIN | POLLPRI) == 0

revision = os.open("web/revision", os.O_RDONLY)
edges = select.epoll()
edges.register(revision, select.EPOLLPRI | select.EPOLLET)
for count in 1, 2, 1:
    before = os.pread(revision, 100, 0)
    soon(f"echo {count} > web/count")
    assert edges.poll(PATIENCE_MS / 1000)
    assert int(os.pread(revision, 100, 0)) > int(before)

os.mkdir("quiet")
events = os.open("quiet/events", os.O_RDONLY)
drain(events)
assert poll(events, POLLIN) == 0
soon("touch quiet/paused")
assert select.select([events], [], [], PATIENCE_MS / 1000)[0]
assert b"paused the job" in drain(events)
assert poll(events, POLLIN) == 0
soon("rmdir quiet")
assert poll(events, POLLIN, PATIENCE_MS) & POLLHUP

log = os.open("web/allocs/main.0/stdout", os.O_RDONLY)
drain(log)
assert poll(log, POLLIN) == 0
soon(f"touch {os.environ['OUT']}/gate.speak")
assert poll(log, POLLIN, PATIENCE_MS) == POLLIN
assert drain(log) == b"spoken\n"
