import threading

import pytest

from noron.errors import NoronError
from noron.studio.jobs import MOST_WAITING, Jobs


@pytest.fixture
def jobs():
    jobs = Jobs()
    yield jobs
    jobs.stop_all(60)


def endless(job):
    while not job.ended.wait(0.005):
        job.progress(0.5)


def ended(job):
    assert job.ended.wait(60)
    return job


def test_jobs_of_one_kind_run_in_turn_while_others_go_past(jobs):
    first, order = jobs.start("slow", endless), []
    later = [jobs.start("slow", lambda job, number=number: order.append(number)) for number in range(3)]
    assert ended(jobs.start("quick", lambda job: 42)).result == 42
    assert order == []

    jobs.stop(later[1])
    jobs.stop(first)

    assert [ended(job).status for job in (first, *later)] == ["stopped", "done", "stopped", "done"]
    assert order == [0, 2]


def test_a_job_that_cannot_hear_stop_does_not_hold_the_queue(jobs):
    release = threading.Event()
    jobs.stop(deaf := jobs.start("kind", lambda job: release.wait()))
    assert ended(jobs.start("kind", lambda job: 1)).status == "done"
    assert deaf.status == "running"
    release.set()


def test_only_so_many_jobs_may_wait(jobs):
    *_, last = (jobs.start("kind", endless) for _ in range(1 + MOST_WAITING))
    with pytest.raises(NoronError, match="waiting already"):
        jobs.start("kind", endless)
    jobs.stop(last)
    assert jobs.start("kind", endless).status == "waiting"


def test_a_failure_has_the_library_s_words_and_a_fault_goes_to_the_terminal(jobs, capsys):
    def refuse(job):
        raise NoronError("There is no column 'Mark'.")

    assert ended(jobs.start("kind", refuse)).failure == {"error": "There is no column 'Mark'."}
    assert "a fault in noron" in ended(jobs.start("kind", lambda job: 1 / 0)).failure["error"]
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_page_finds_a_job_again_and_gets_only_the_points_it_lacks(server, api):
    ended(server.studio.jobs.start("counting", lambda job: job.points.extend([1, 2, 3]), table="marks"))
    [found] = api.get("jobs", params={"kind": "counting"}).json()
    assert found["about"] == {"table": "marks"}
    assert api.get(f"jobs/{found['id']}", params={"after": 2}).json()["points"] == [3]
