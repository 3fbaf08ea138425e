import threading
import time

from ordwatchd.streams.workers import Workers
from tests.support.brokers import wait_for


class Job:
    def __init__(self, workers, log, turns=1, gate=None):
        self.workers, self.log, self.turns, self.gate = workers, log, turns, gate
        self.inside = threading.Lock()

    def turn(self):
        alone = self.inside.acquire(blocking=False)
        self.log.append(self if alone else "two threads at once")
        self.turns -= 1
        if self.turns:
            self.workers.call(self)
        time.sleep(0)
        if self.gate:
            self.gate.wait(60)
        self.inside.release()


def test_busy_jobs_take_turns():
    workers, log = Workers(1), []
    jobs = [Job(workers, log, 50), Job(workers, log, 50)]
    for job in jobs:
        workers.call(job)
    workers.start()
    workers.finish(60)
    assert log == jobs * 50


def test_a_job_runs_on_one_thread_at_a_time_and_no_call_is_lost():
    workers, log = Workers(4), []
    workers.start()
    workers.call(job := Job(workers, log, 500))
    wait_for(lambda: len(log) == 500)
    workers.finish(60)
    assert set(log) == {job}


def test_a_stalled_job_shows_and_holds_up_no_other():
    workers, log, gate = Workers(2), [], threading.Event()
    workers.start()
    workers.call(stalled := Job(workers, log, gate=gate))
    wait_for(lambda: workers.longest_turn() > 0.05)
    workers.call(resting := Job(workers, log), time.monotonic() + 1000)
    workers.call(hurried := Job(workers, log), time.monotonic() + 1000)
    workers.call(hurried)
    wait_for(lambda: log == [stalled, hurried])
    gate.set()
    workers.finish(60)
    assert (log, workers.longest_turn()) == ([stalled, hurried, resting], 0)


class Busy:
    """Computes for `seconds` a turn, and notes which thread did."""

    def __init__(self, workers, threads, seconds, turns):
        self.workers, self.threads, self.seconds, self.turns = workers, threads, seconds, turns

    def turn(self):
        until = time.thread_time() + self.seconds
        while time.thread_time() < until:
            pass
        self.threads.append(threading.current_thread().name)
        self.turns -= 1
        if self.turns:
            self.workers.call(self)


def test_one_job_keeps_to_the_first_thread_and_a_backlog_of_long_turns_gets_help():
    workers, alone, together = Workers(2), [], []
    workers.start()
    workers.call(Busy(workers, alone, 0.005, turns=10))
    wait_for(lambda: len(alone) == 10)
    for seconds in [0.01] * 5 + [0.0] * 20:
        workers.call(Busy(workers, together, seconds, turns=4))
    wait_for(lambda: len(together) == 100)
    workers.finish(60)
    assert (set(alone), set(together)) == ({"worker-0"}, {"worker-0", "worker-1"})
