"""Threads that give streams their turns: earliest due first, one thread to a stream at a time."""

import heapq
import itertools
import math
import threading
import time
from dataclasses import dataclass
from typing import Protocol

# Two busy threads pass the GIL back and forth at every kernel. So the first thread does all that
# it can, which also keeps its caches warm, and the others only help with a backlog of long turns.
# Short ones are mostly Python, which two run no faster than one.
HELP_AFTER = 0.02  # seconds
LONG_TURN = 0.002  # CPU-seconds: about half a million samples
_RECENT_WORK = 0.05  # CPU-seconds. Turns count as long if long ones made up most of these


class Job(Protocol):
    def turn(self) -> None:
        """Do a bounded amount of work, raising nothing, and `call` again if more is left."""


@dataclass
class _Worker:
    woken: threading.Condition
    helps: bool
    looks_at: float = -math.inf
    """While it waits, when it will look at the queue again."""


class Workers:
    def __init__(self, count: int) -> None:
        self._lock = threading.Lock()
        self._queue: list[tuple[float, int, Job]] = []
        self._order = itertools.count()
        self._due: dict[Job, float] = {}
        self._started: dict[Job, float] = {}
        self._long_share = 0.0
        self._finishing = False
        self._workers = [_Worker(threading.Condition(self._lock), i > 0) for i in range(count)]
        self._threads = [
            threading.Thread(target=self._work, args=[worker], name=f"worker-{i}", daemon=True)
            for i, worker in enumerate(self._workers)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def call(self, job: Job, due: float = 0.0) -> None:
        """Ask for a turn at the monotonic time `due`, or sooner if one is already asked for."""
        due = max(due, time.monotonic())  # behind all that is overdue, so that none starves
        with self._lock:
            if due < self._due.get(job, math.inf):
                self._due[job] = due
                if job not in self._started:
                    self._enqueue(job)
                    self._wake()

    def longest_turn(self) -> float:
        """Return the seconds for which the oldest running turn has run."""
        with self._lock:
            return time.monotonic() - min(self._started.values()) if self._started else 0.0

    def finish(self, seconds: float) -> None:
        """Run every turn that is asked for at once, for at most `seconds`, and end the threads."""
        deadline = time.monotonic() + seconds
        with self._lock:
            self._finishing = True
            for worker in self._workers:
                worker.woken.notify()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(0.0, deadline - time.monotonic()))

    def _enqueue(self, job: Job) -> None:
        heapq.heappush(self._queue, (self._due[job], next(self._order), job))

    def _work(self, worker: _Worker) -> None:
        while job := self._next(worker):
            began = time.thread_time()
            job.turn()
            with self._lock:
                weight = min((length := time.thread_time() - began) / _RECENT_WORK, 1.0)
                self._long_share += weight * ((length > LONG_TURN) - self._long_share)
                del self._started[job]
                if job in self._due:
                    self._enqueue(job)
                self._wake()

    def _next_start(self, worker: _Worker) -> float:
        """Return when `worker` should begin the first turn in the queue."""
        while self._queue:
            due, _, job = self._queue[0]
            if self._due.get(job) != due or job in self._started:  # overtaken by a sooner call
                heapq.heappop(self._queue)
            elif not worker.helps:
                return due
            elif self._started:
                held_up = due if self._long_share > 1 / 2 else max(self._started.values())
                return max(due, held_up) + HELP_AFTER
            else:
                break
        return math.inf

    def _wake(self) -> None:
        """Wake each thread that would not look in time by itself."""
        for worker in self._workers:
            if self._next_start(worker) < worker.looks_at:
                worker.looks_at = -math.inf
                worker.woken.notify()

    def _next(self, worker: _Worker) -> Job | None:
        with self._lock:
            while (start := self._next_start(worker)) > (now := time.monotonic()):
                if self._finishing:
                    break
                worker.looks_at = start
                worker.woken.wait(None if start == math.inf else start - now)
                worker.looks_at = -math.inf
            if not self._queue:
                return None
            job = heapq.heappop(self._queue)[2]
            del self._due[job]
            self._started[job] = now
            self._wake()  # a helper must now watch the clock
            return job
