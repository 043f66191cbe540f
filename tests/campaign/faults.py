"""The faults. Each strikes a world under load, and leaves it with a daemon that works."""

import errno
import random
import threading
import time
from typing import Callable

from client import DISK_FAULTS
from load import Batches
from verdict import eventually, require
from world import SYNC_US, World

Fault = Callable[[World, random.Random], None]


def linger(chance: random.Random, longest_s: float) -> None:
    time.sleep(chance.uniform(0, longest_s))


def await_moment(world: World, chance: random.Random) -> None:
    """Counted in writes, so that a slow machine gets as far as a fast one."""
    goal = world.n_writes() + chance.randint(0, world.writes_max)
    world.wait(lambda: world.n_writes() >= goal, "no write is answered")
    linger(chance, 0.02)


def cut_power(world: World, chance: random.Random, share: float = 0) -> None:
    world.halt()
    world.disk.lose_power(random.Random(chance.random()), share or chance.choice([1, 1, 0.5, 0.1]))
    world.counts["power losses"] += 1


def kill_some_shim(world: World, chance: random.Random) -> None:
    place = chance.random()
    if shims := world.host.shims():
        world.kill_shim(shims[int(place * len(shims))])


# ---- At a fault point ----

def at_point(point: str, blow: str) -> Fault:
    """`blow` is "kill" for the process that is there, "both" for the daemon too, or "power"."""

    def strike(world: World, chance: random.Random) -> None:
        switches, victims = world.switches, random.Random(chance.random())
        with world.loaded():
            switches.point, switches.stopped_pid = point.encode(), 0
            is_rare = point.startswith(("sweep", "store-checkpointed"))
            switches.passes_left = 1 if is_rare else chance.randint(1, 4)

            def is_reached() -> bool:
                if point.startswith("sweep") and not switches.stopped_pid:
                    kill_some_shim(world, victims)
                    time.sleep(0.02)
                return switches.stopped_pid != 0

            world.wait(is_reached, f"the fault point {point} was never reached")
            world.counts["fault points hit"] += 1
            is_daemon = switches.stopped_pid == world.host.daemon
            if blow == "power":
                cut_power(world, chance)
                return
            if is_daemon or blow == "both":
                world.kill_daemon()
            if not is_daemon:
                world.kill_shim(switches.stopped_pid)

    strike.__name__ = f"{blow} at {point}"
    return strike


# ---- At a random moment ----

def daemon_killed(world: World, chance: random.Random) -> None:
    with world.loaded():
        await_moment(world, chance)
        world.kill_daemon()
        world.counts["daemons killed at random"] += 1
        linger(chance, 0.03)  # Tasks end, and nobody hears of it.


def daemon_killed_while_recovering(world: World, chance: random.Random) -> None:
    with world.loaded(restarts=False):
        await_moment(world, chance)
        world.kill_daemon()
    world.host.spawn()
    linger(chance, 1.2 * world.start_s)
    world.kill_daemon()
    world.start()


def shim_killed(world: World, chance: random.Random) -> None:
    with world.loaded():
        await_moment(world, chance)
        if chance.random() < 0.3:
            world.kill_daemon()
        kill_some_shim(world, chance)


def reboot(world: World, chance: random.Random) -> None:
    with world.loaded():
        await_moment(world, chance)
        world.halt()
        world.disk.sync()
        world.counts["reboots"] += 1


def power_loss(world: World, chance: random.Random) -> None:
    with world.loaded():
        await_moment(world, chance)
        cut_power(world, chance)


def total_power_loss(world: World, chance: random.Random) -> None:
    """Nothing that was not synced is left."""
    with world.loaded():
        await_moment(world, chance)
        cut_power(world, chance, 1)


# ---- The disk ----

def reads_go_on(world: World) -> None:
    require(world.bystander.name in str(world.mount.get("../summary")), "the summary lacks a job")
    world.bystander.verify()


def disk_fails(name: str, code: int, switch: str = "", is_full: bool = False,
               restarts: bool = False) -> Fault:
    """Without a `switch`, writes that need no new block still succeed."""

    def strike(world: World, chance: random.Random) -> None:
        with world.harm():
            with world.loaded():
                await_moment(world, chance)
                world.excused = (code,)
                if is_full:
                    world.disk.fill()
                if switch:
                    setattr(world.switches, switch, code)
                for _ in range(4):
                    outcome = world.probe()
                    require(outcome == code or not (outcome or switch),
                            f"a write ended with errno {outcome} instead of {code}")
                    reads_go_on(world)
                    linger(chance, 0.1)
                if restarts:
                    world.kill_daemon()
            world.disk.mend()
            eventually(lambda: "writes still fail" if world.probe() in DISK_FAULTS else None, 0.05)
            world.converge()
        world.counts["disk faults"] += 1

    strike.__name__ = name
    return strike


def disk_stalls(world: World, chance: random.Random) -> None:
    """No mkdir is under way, since the kernel locks jobs/ until that is answered."""
    switches = world.switches
    world.probe()
    with world.loaded(Batches):
        await_moment(world, chance)
        switches.n_stalled, switches.is_stalled = 0, 1
        outcomes: list[int] = []
        writer = threading.Thread(target=lambda: outcomes.append(world.probe()), daemon=True)
        writer.start()
        world.wait(lambda: switches.n_stalled or outcomes, "the daemon syncs nothing")
        for _ in range(10):
            reads_go_on(world)
            linger(chance, 0.05)
        require(not outcomes, "a write was answered before it was synced")
        world.disk.mend()
        writer.join()
        require(outcomes == [0], f"a write to a slow disk ended with errno {outcomes}")
    world.counts["disk faults"] += 1


def slow_disk_loses_power(world: World, chance: random.Random) -> None:
    world.switches.sync_delay_us = 20000
    with world.loaded():
        await_moment(world, chance)
        cut_power(world, chance)
        world.switches.sync_delay_us = SYNC_US


DISK: list[Fault] = [
    disk_fails("full disk", errno.ENOSPC, is_full=True),
    disk_fails("full disk, also for overwrites", errno.ENOSPC, "write_errno", is_full=True),
    disk_fails("daemon killed on a full disk", errno.ENOSPC, is_full=True, restarts=True),
    disk_fails("failing writes", errno.EIO, "write_errno"),
    disk_fails("failing syncs", errno.EIO, "sync_errno"),
    disk_stalls,
    slow_disk_loses_power,
]
