import multiprocessing
import os
import threading
import time

import numba
import pytest

from coterie.kernels.threads import thread_count, thread_map


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)


def test_results_keep_their_order_and_no_more_threads_work_than_are_allowed():
    all_here = threading.Barrier(3, timeout=30)

    def work(job):
        all_here.wait()
        return job, threading.get_ident(), thread_count()

    jobs, threads, allowed_inside = zip(*thread_map(work, range(9)), strict=True)
    assert (jobs, len(set(threads)), set(allowed_inside)) == (tuple(range(9)), 3, {1})
    assert thread_count() == 3


def test_the_error_of_the_earliest_job_is_raised_though_it_comes_last():
    def work(job):
        time.sleep(0.05 * (job == 0))
        raise IndexError(f"job {job}")

    with pytest.raises(IndexError, match="job 0"):
        thread_map(work, range(9))
    assert thread_count() == 3


def meet_in_threes():
    all_here = threading.Barrier(3, timeout=30)
    return sorted(thread_map(lambda _: all_here.wait(), range(3)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own():
    assert meet_in_threes() == [0, 1, 2]
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply(meet_in_threes) == [0, 1, 2]
