"""What the benchmarks in this folder share."""
import os
import subprocess
import time
from collections.abc import Callable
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
