"""Histories that check.py must take, and histories that it must reject."""
import random
import unittest
from dataclasses import replace

from check import Violation, check
from history import ACCEPTED, REFUSED, Operation, Read, Write, decode, encode


def parse(script: str) -> list[Operation]:
    """Lines such as "a 1-2 count@10 x accepted" and "b 3-4 read 20 x -", after a read of 10."""
    history: list[Operation] = []
    for line in ["first 0-0 read 10 - -", *script.split(";")]:
        client, span, verb, *rest = line.split()
        invoked, returned = map(float, span.split("-"))
        if verb == "read":
            history.append(Read(client, client, invoked, returned, int(rest[0]), *rest[1:]))
        else:
            file, guard = verb.split("@")
            history.append(Write(client, client, invoked, returned, file, int(guard), *rest))
    return history


LINEARIZABLE = {
    "one of two racers wins": "a 1-4 count@10 x ESTALE; b 2-3 count@10 y accepted",
    "the loser may hear first": "a 1-2 count@10 x ESTALE; b 1-9 count@10 y accepted",
    "a scale does not starve a spec":
        "a 1-2 count@10 x accepted; b 3-4 spec@10 s accepted; b 5-6 read 30 x s",
    "another mount may be stale": "a 1-2 count@10 x accepted; b 3-4 read 10 - -",
    "a write is seen before it returns": "a 1-9 count@10 x accepted; b 2-3 read 11 x -",
    "a timeout may have happened": "a 1-2 count@10 x ETIMEDOUT; b 3-4 count@10 y ESTALE",
    "a timeout may not have": "a 1-2 count@10 x ETIMEDOUT; b 3-4 count@10 y accepted",
    "a timeout may happen much later":
        "a 1-2 spec@10 s ETIMEDOUT; a 3-4 count@10 x accepted; a 5-6 read 20 x -; a 7-8 read 30 x s",
    "a mount may die after its commit": "a 1-2 spec@10 s ECONNABORTED; b 3-4 read 20 - s",
    "EROFS leaves the guard whole": "a 1-2 count@10 x EROFS; b 3-4 count@10 y accepted",
}

NO_ORDER = "no order"
VIOLATIONS = {
    "both racers win a count": (NO_ORDER, "a 1-4 count@10 x accepted; b 2-3 count@10 y accepted"),
    "both racers win a spec": (NO_ORDER, "a 1-4 spec@10 s accepted; b 2-3 spec@10 t accepted"),
    "both racers lose": (NO_ORDER, "a 1-4 count@10 x ESTALE; b 2-3 count@10 y ESTALE"),
    "a count passes a new spec": (NO_ORDER, "a 1-2 spec@10 s accepted; b 3-4 count@10 x accepted"),
    "a scale starves a spec": (NO_ORDER, "a 1-2 count@10 x accepted; b 3-4 spec@10 s ESTALE"),
    "a refusal precedes its cause": (NO_ORDER, "a 1-2 count@10 x ESTALE; b 3-4 count@10 y accepted"),
    "a mount that lags refuses a good guard":
        (NO_ORDER, "a 1-2 count@10 x accepted; a 3-4 read 20 x -; b 5-6 count@20 y ESTALE"),
    "a spec undoes an acknowledged count":
        (NO_ORDER, "a 1-2 count@10 x accepted; b 3-4 spec@10 s accepted; b 5-6 read 30 - s"),
    "a refused write shows": (NO_ORDER, "a 1-3 count@10 x ESTALE; b 1-3 count@10 y accepted;"
                                        "b 4-5 read 20 x -"),
    "a write shows in spite of EROFS": (NO_ORDER, "a 1-2 count@10 x EROFS; b 3-4 read 20 x -"),
    "a write shows before it is made": (NO_ORDER, "b 1-2 read 20 x -; a 3-4 count@10 x accepted"),
    "a timeout acts before it is made":
        (NO_ORDER, "b 1-2 count@10 y ESTALE; a 3-4 count@10 x ETIMEDOUT"),
    "a timeout is seen, then forgotten":
        (NO_ORDER, "a 1-2 count@10 x ETIMEDOUT; a 3-4 read 20 x -; b 5-6 count@10 y accepted"),
    "a timeout happens twice":
        (NO_ORDER, "a 1-2 count@10 x ETIMEDOUT; a 3-4 read 20 x -; a 5-6 read 30 x -"),
    "a timeout passes its guard":
        (NO_ORDER, "a 1-2 count@10 x ETIMEDOUT; b 3-4 count@10 y accepted; b 5-6 read 30 x -"),
    "a revision is used twice":
        ("two states", "a 1-2 count@10 x accepted; a 3-4 read 20 x -; b 3-4 read 20 - -"),
    "a mount hides its own write": ("back in time", "a 1-2 count@10 x accepted; a 3-4 read 10 - -"),
    "a mount forgets what it showed":
        ("back in time", "a 1-2 count@10 x accepted; b 3-4 read 20 x -; b 5-6 read 10 - -"),
    "an errno that says nothing": ("may not fail so", "a 1-2 count@10 x EIO"),
}


def simulate(seed: int) -> list[Operation]:
    """Three clients of a correct job, whose operations overlap, and whose answers may get lost."""
    draw = random.Random(seed)
    state = Read("first", "first", 0, 0, 10, "-", "-")
    spec_revision = 10
    history: list[Operation] = [state]
    guards = dict.fromkeys("abc", 10)
    for now in range(3, 900):
        client = "abc"[now % 3]
        span = now - draw.uniform(0, 1.4), now + draw.uniform(0, 1.4)
        if draw.random() < 0.5:
            guards[client] = state.revision
            history.append(Read(client, client, *span, state.revision, state.count, state.spec))
            continue
        file, guard = draw.choice(("count", "spec")), guards[client]
        holds = guard >= (state.revision if file == "count" else spec_revision)
        outcome = "ETIMEDOUT" if draw.random() < 0.2 else ACCEPTED if holds else REFUSED
        if holds and (outcome == ACCEPTED or draw.random() < 0.5):
            state = replace(state, revision=state.revision + draw.randint(1, 3), **{file: str(now)})
            spec_revision = state.revision if file == "spec" else spec_revision
        history.append(Write(client, client, *span, file, guard, str(now), outcome))
    return history


class CheckTest(unittest.TestCase):
    def test_takes(self) -> None:
        for name, script in LINEARIZABLE.items():
            with self.subTest(name):
                check(parse(script))

    def test_rejects(self) -> None:
        for name, (complaint, script) in VIOLATIONS.items():
            with self.subTest(name), self.assertRaisesRegex(Violation, complaint):
                check(parse(script))

    def test_rejects_an_empty_history(self) -> None:
        self.assertRaises(Violation, check, [])

    def test_finds_one_wrong_answer_in_a_long_history(self) -> None:
        for seed in range(10):
            with self.subTest(seed=seed):
                history = decode(map(encode, simulate(seed)))
                check(history)
                shown = {each.spec for each in history if isinstance(each, Read)}
                write = [each for each in history if isinstance(each, Write) and
                         each.value in shown][-1]
                history[history.index(write)] = replace(write, outcome=REFUSED)
                self.assertRaisesRegex(Violation, NO_ORDER, check, history)


if __name__ == "__main__":
    unittest.main()
