"""Draws a list of faults from a seed, and deals them out. tests/campaign/run starts this."""

import argparse
import os
import random
import re
import signal
import threading
import time
import traceback
from pathlib import Path
from typing import NamedTuple, NoReturn

import faults
import host
from disk import IN_DAEMON, IN_SHIMS
from faults import Fault
from verdict import PATIENCE_S, Broken, require
from world import World

SOURCE = Path(__file__).resolve().parents[2]
PARTS = ("points", "moments", "disks")
FAULTS_PER_CONVERGENCE = 20
PLANT_TRIES = 200
DESCRIPTION_PATIENCE_S = 5


class Plant(NamedTuple):
    skips_syncs: int
    complaint: str


PLANTS = {
    "no-sync": Plant(IN_DAEMON, "an acknowledged write is lost"),
    "no-claim-sync": Plant(IN_SHIMS, "a slot is run twice"),
}


def fault_points() -> list[str]:
    points = sorted(point for folder in ("fs", "sched", "store")
                    for file in (SOURCE / folder).rglob("*.c")
                    for point in re.findall(r'FAULT_POINT\("([^"]+)"\)', file.read_text()))
    require(points and len(set(points)) == len(points), f"bad names of fault points: {points}")
    return points


def draw(parts: list[str], is_long: bool, chance: random.Random) -> list[Fault]:
    drawn: list[Fault] = []
    if "points" in parts:
        blows = ["kill", "kill", "both", "power", "power"] if is_long else ["kill", "power"]
        drawn += [faults.at_point(point, blow) for point in fault_points() for blow in blows]
    if "moments" in parts:
        for fault, n_short, n_long in (
            (faults.daemon_killed, 23, 1000),
            (faults.daemon_killed_while_recovering, 3, 50),
            (faults.shim_killed, 6, 150),
            (faults.reboot, 2, 25),
            (faults.power_loss, 4, 100),
        ):
            drawn += [fault] * (n_long if is_long else n_short)
    if "disks" in parts:
        drawn += faults.DISK * (5 if is_long else 1)
    chance.shuffle(drawn)
    return drawn


class Campaign:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.world = World(options.build.resolve(), Path(os.environ["WORK"]), options.seed,
                           writes_max=16 if options.long else 6)
        self.doing = "the start"

    def run(self) -> None:
        world, options = self.world, self.options
        drawn = draw(options.only or PARTS, options.long, random.Random(options.seed))
        world.start()
        world.probe()
        # The state folder is new, and has to last as well as what is in it.
        faults.total_power_loss(world, random.Random(options.seed))
        world.converge()
        if options.plant:
            world.switches.skips_syncs = PLANTS[options.plant].skips_syncs
            drawn = [faults.total_power_loss] * PLANT_TRIES
        first, stride = options.share
        for n_dealt, number in enumerate(range(first, len(drawn) + 1, stride), 1):
            fault = drawn[number - 1]
            self.doing = f"fault {number} of {len(drawn)}, {fault.__name__}"
            if os.environ.get("TRACE"):
                print(f"{time.monotonic():.3f} {self.doing}", flush=True)
            fault(world, random.Random(f"{options.seed} {number}"))
            if n_dealt % FAULTS_PER_CONVERGENCE == 0:
                world.converge()
        self.doing = "the end"
        world.finish()

    def watch(self) -> None:
        while not (paths := self.world.mount.hanging()):
            time.sleep(0.5)
        self.fail(f"the mount hangs: no answer in {PATIENCE_S} s for {paths}")

    def describe(self) -> None:
        world = self.world
        print("--- daemon.log", *world.host.log.read_text().splitlines()[-40:], sep="\n")
        print("--- processes")
        for process in host.processes():
            print(process.pid, process.state, *host.strings(process.pid, "cmdline"))
        for job in sorted(world.mount.top.glob("jobs/*")):
            for name in ("deployment/status", "status", "events"):
                lines = (job / name).read_text().splitlines()
                print(f"--- {job.name}/{name}", *lines[-15:], sep="\n")

    def fail(self, complaint: str) -> NoReturn:
        plant = PLANTS.get(self.options.plant)
        if plant and plant.complaint in complaint:
            self.leave(0, f"caught the planted fault, at {self.doing}: {complaint[:200]}")
        describer = threading.Thread(target=self.describe, daemon=True)
        describer.start()
        describer.join(DESCRIPTION_PATIENCE_S)
        self.leave(1, f"FAILED with the seed {self.options.seed}, at {self.doing}: {complaint}")

    def leave(self, status: int, words: str) -> NoReturn:
        """The namespace ends with this process, which cannot while a thread waits for the mount."""
        print(words, flush=True)
        if self.world.host.daemon:
            host.send(self.world.host.daemon, signal.SIGKILL)
        os._exit(status)


def share(text: str) -> tuple[int, int]:
    first, stride = map(int, text.split("/"))
    if not 1 <= first <= stride:
        raise ValueError(text)
    return first, stride


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/campaign/run")
    parser.add_argument("build", type=Path)
    parser.add_argument("seed", type=int, nargs="?", default=random.randrange(10**9))
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--share", type=share, default=(1, 1), metavar="K/N",
                        help="deal only every Nth fault, from the Kth on")
    parser.add_argument("--plant", choices=PLANTS, help="succeed only if this fault is caught")
    options = parser.parse_intermixed_args()
    print(f"seed {options.seed}", flush=True)

    began = time.monotonic()
    campaign = Campaign(options)
    threading.Thread(target=campaign.watch, daemon=True).start()
    try:
        campaign.run()
        require(not options.plant, "the planted fault went unnoticed")
    except Broken as broken:
        campaign.fail(str(broken))
    except (Exception, KeyboardInterrupt):
        campaign.fail(traceback.format_exc())
    for name, count in sorted(campaign.world.totals().items()):
        print(f"{count:8} {name}")
    campaign.leave(0, f"ok in {time.monotonic() - began:.0f} s; the slowest call took "
                      f"{campaign.world.mount.slowest_s:.2f} s")


if __name__ == "__main__":
    main()
