import threading
from concurrent.futures import CancelledError

import pytest
from networks.problems import adam, helper_threads, layered, make_problem

from noron.networks import threads
from noron.networks.threads import check_abandoned, free_threads, map_threads

LONG = 60  # Seconds after which a wait is given up, so that a fault fails the test rather than hanging it.


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "available_threads", lambda: 2)


def test_jobs_run_together_and_answer_in_order():
    second_done = threading.Event()

    def work(job):
        if job == 0:
            assert second_done.wait(LONG)
        second_done.set()
        return job * job

    assert map_threads(work, range(5)) == [0, 1, 4, 9, 16]
    assert map_threads(work, []) == []


def test_a_lone_job_keeps_the_callers_thread_and_all_the_cores():
    assert map_threads(lambda _: (threading.get_ident(), free_threads()), [0]) == [(threading.get_ident(), 2)]


def test_one_of_several_jobs_starts_no_threads_of_its_own():
    def work(_):
        return map_threads(lambda _: threading.get_ident(), range(3)) == [threading.get_ident()] * 3

    assert map_threads(work, range(2)) == [True, True]


class Training:
    """Jobs that train for as good as ever, unless they are abandoned."""

    def __init__(self):
        self.started, self.abandoned, self.under_way = [], [], threading.Event()

    def __call__(self, job):
        self.started.append(job)
        try:
            make_problem(layered(2, 1)).train(adam(), 500_000, progress=lambda _: self.under_way.set())
        except CancelledError:
            self.abandoned.append(job)
            raise

    def check_all_were_abandoned(self):
        for thread in helper_threads():
            thread.join(LONG)
        assert sorted(self.abandoned) == sorted(self.started)
        assert 1 <= len(self.started) <= 2


def test_one_jobs_failure_is_raised_and_ends_the_rest():
    training = Training()

    def work(job):
        if job == 1:
            training.under_way.wait(LONG)
            raise ZeroDivisionError
        training(job)

    with pytest.raises(ZeroDivisionError):
        map_threads(work, range(20))

    training.check_all_were_abandoned()
    assert map_threads(lambda _: check_abandoned(), range(2)) == [None, None]


def test_ctrl_c_while_waiting_ends_every_job(monkeypatch):
    training = Training()

    def interrupted_wait(*_, **__):
        training.under_way.wait(LONG)
        raise KeyboardInterrupt

    monkeypatch.setattr(threads, "wait", interrupted_wait)
    with pytest.raises(KeyboardInterrupt):
        map_threads(training, range(20))

    training.check_all_were_abandoned()
