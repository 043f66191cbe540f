"""What the tasks themselves have noted; see task.c."""

import threading
from collections import Counter
from pathlib import Path

from verdict import require


class Evidence:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "log").touch()
        self.folder = folder
        self.counts: Counter[tuple[str, str, int]] = Counter()  # By word, job and index.
        self._batch_allocs: set[str] = set()
        self._log = open(folder / "log")
        self._rest = ""
        self._lock = threading.Lock()

    def read(self) -> None:
        with self._lock:
            *lines, self._rest = (self._rest + self._log.read()).split("\n")
            for word, job, index, alloc in map(str.split, lines):
                self.counts[word, job, int(index)] += 1
                require(word != "twin", f"a slot is run twice at once: {job} {index}")
                require(word != "crowd", f"more tasks run at once than {job} allows")
                if word == "start" and not job.startswith("service"):
                    require(alloc not in self._batch_allocs,
                            f"a slot is run twice: {job} {index}, in the alloc {alloc}")
                    self._batch_allocs.add(alloc)

    def count(self, word: str, job: str, index: int) -> int:
        self.read()
        return self.counts[word, job, index]

    def n_starts(self) -> int:
        self.read()
        return sum(n for (word, _, _), n in self.counts.items() if word == "start")
