"""Every sample of a run, as it is kept in JSON."""
import contextlib
import json
import statistics
import sys
import traceback
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Results:
    machine: str
    contenders: dict[str, str] = field(default_factory=dict)  # How each describes itself.
    samples: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # By row and contender.
    growth: dict[str, list[list[float]]] = field(default_factory=dict)  # By row and size.
    failures: list[str] = field(default_factory=list)

    @staticmethod
    def load(path: Path) -> "Results":
        return Results(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n")

    def add(self, row: str, contender: str, sample: float) -> None:
        self.samples.setdefault(row, {}).setdefault(contender, []).append(round(sample, 5))

    def medians(self, row: str) -> dict[str, float]:
        return {name: statistics.median(each) for name, each in self.samples.get(row, {}).items()}

    @contextlib.contextmanager
    def recording(self, contender: str, trial: str, path: Path) -> Iterator[None]:
        """A trial that fails costs the run no other."""
        print(f"{contender}: {trial}", file=sys.stderr)
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            self.failures.append(f"{contender}, {trial}: {error}")
        self.save(path)
