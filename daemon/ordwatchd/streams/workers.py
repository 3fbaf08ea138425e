"""Threads that give streams their turns: earliest due first, one thread to a stream at a time."""

import heapq
import itertools
import math
import threading
import time
from typing import Protocol

# Two busy threads pass the GIL back and forth at every kernel, so a second joins only a backlog.
HELP_AFTER = 0.02  # seconds


class Job(Protocol):
    def turn(self) -> None:
        """Do a bounded amount of work, raising nothing, and `call` again if more is left."""


class Workers:
    def __init__(self, count: int) -> None:
        self._changed = threading.Condition()
        self._queue: list[tuple[float, int, Job]] = []
        self._order = itertools.count()
        self._due: dict[Job, float] = {}
        self._started: dict[Job, float] = {}
        self._finishing = False
        self._threads = [
            threading.Thread(target=self._work, name=f"worker-{i}", daemon=True)
            for i in range(count)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def call(self, job: Job, due: float = 0.0) -> None:
        """Ask for a turn at the monotonic time `due`, or sooner if one is already asked for."""
        due = max(due, time.monotonic())  # behind all that is overdue, so that none starves
        with self._changed:
            if due < self._due.get(job, math.inf):
                self._due[job] = due
                if job not in self._started:
                    self._enqueue(job)
                    if self._queue[0][2] is job:
                        self._changed.notify()

    def longest_turn(self) -> float:
        """Return the seconds for which the oldest running turn has run."""
        with self._changed:
            return time.monotonic() - min(self._started.values()) if self._started else 0.0

    def finish(self, seconds: float) -> None:
        """Run every turn that is asked for at once, for at most `seconds`, and end the threads."""
        deadline = time.monotonic() + seconds
        with self._changed:
            self._finishing = True
            self._changed.notify_all()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(0.0, deadline - time.monotonic()))

    def _enqueue(self, job: Job) -> None:
        heapq.heappush(self._queue, (self._due[job], next(self._order), job))

    def _work(self) -> None:
        while job := self._next():
            job.turn()
            with self._changed:
                del self._started[job]
                if job in self._due:
                    self._enqueue(job)

    def _next(self) -> Job | None:
        with self._changed:
            while self._queue or not self._finishing:
                if not self._queue:
                    self._changed.wait()
                    continue
                (due, _, job), now = self._queue[0], time.monotonic()
                wait = due - now + HELP_AFTER * bool(self._started)
                if self._due.get(job) != due or job in self._started:  # overtaken by a sooner call
                    heapq.heappop(self._queue)
                elif wait > 0 and not self._finishing:
                    self._changed.wait(wait)
                else:
                    heapq.heappop(self._queue)
                    del self._due[job]
                    self._started[job] = now
                    if self._queue:  # another thread must now watch the clock
                        self._changed.notify()
                    return job
            return None
