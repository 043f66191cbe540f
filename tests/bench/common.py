"""What the benchmarks in this folder share."""
import argparse
import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


def build() -> Path:
    """The folder that JOBFS_BUILD names, or else an optimized build, brought up to date."""
    if "JOBFS_BUILD" in os.environ:
        return Path(os.environ["JOBFS_BUILD"]).resolve()
    folder = SOURCE / "build-bench"
    subprocess.run([SOURCE / "packaging/install-dependencies", "build", "test"], check=True)
    subprocess.run([SOURCE / "packaging/build", folder, "-DJOBFS_TESTS=ON"], check=True)
    return folder


def options(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("/var/tmp"), metavar="FOLDER",
                        help="where all state goes, on a real disk (default: /var/tmp)")
    parser.add_argument("--quick", action="store_true",
                        help="only see that it works; the figures mean nothing")
    return parser.parse_args()


def fork(function: Callable[[], int | None]) -> int:
    """The child exits with what the function returns, and never unwinds into its parent's code."""
    sys.stdout.flush()
    if pid := os.fork():
        return pid
    status = 1
    try:
        status = function() or 0
    except SystemExit as complaint:
        print(complaint, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
        finally:
            os._exit(status)


def join(pid: int) -> None:
    if os.waitpid(pid, 0)[1]:
        sys.exit("a child of the benchmark has failed")


def put(path: str | Path, text: str) -> None:
    """Without the stat, ioctl and seek that open() adds, each of which may reach the daemon."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
    try:
        os.write(file, text.encode())
    finally:
        os.close(file)


def get(path: str | Path) -> str:
    with open(path) as file:
        return file.read()


def row(title: str, figure: float, unit: str) -> None:
    print(f"{title:<60}{figure:8.2f} {unit}", flush=True)


def table_head(*cells: str) -> None:
    table_row(*cells)
    print("|---" * len(cells) + "|")


def table_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def sizes_head(title: str, sizes: Iterable[int]) -> None:
    table_head(title, *(f"{size:,}" for size in sizes), "Last to first")


def sizes_row(title: str, figures: list[float]) -> None:
    ratio = f"{figures[-1] / figures[0]:.1f}" if figures[0] else "–"
    table_row(title, *(f"{figure:.2f}" for figure in figures), ratio)


def timed_ms(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def until(condition: Callable[[], object], what: str = "a condition", every_s: float = 0.01) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited two minutes for {what}")
        time.sleep(every_s)


def release_mount_point(path: str | Path) -> None:
    """Root's daemon may have made it immutable."""
    subprocess.run(["chattr", "-i", path], stderr=subprocess.DEVNULL, check=False)


def describe_machine(folder: str | Path) -> str:
    models = [line.partition(": ")[2] for line in get("/proc/cpuinfo").splitlines()
              if line.startswith("model name")]
    disk = subprocess.check_output(["findmnt", "-fno", "FSTYPE", "-T", folder], text=True).strip()
    return ", ".join([f"{len(os.sched_getaffinity(0))} cores", *models[:1],
                      f"Linux {os.uname().release}", disk, f"load {os.getloadavg()[0]:.1f}"])
