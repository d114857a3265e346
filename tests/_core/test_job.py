import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastembed as fe
from fastembed._core.ids import Counter

IDS = np.arange(3 << 20, dtype=np.int32) % 4


def count(workers, **options):
    job = Counter(IDS, 4, workers)
    result = job.run(**options)
    assert job.counts.tolist() == [len(IDS) // 4] * 4
    return result


def test_jobs_may_nest_and_run_from_several_threads():
    def nested(workers):
        return count(workers, meanwhile=lambda: count(2, meanwhile=lambda: workers))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(nested, [1, 2, 3] * 3)) == [1, 2, 3] * 3


def test_a_team_serves_again_after_an_error():
    with pytest.raises(ZeroDivisionError):
        count(2, meanwhile=lambda: 1 / 0)
    count(2)


def test_a_job_that_comes_as_the_team_leaves_is_done():
    text = ["a b c " * 50_000]
    for pause in np.linspace(0.018, 0.022, 20):
        assert fe.Corpus(text, workers=3).n_tokens == 150_000
        time.sleep(pause)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_threads_end_soon_after_the_last_job_and_a_fork_starts_its_own(python):
    script = """
import os, time, numpy as np
from fastembed._core.ids import Counter
job = Counter(np.zeros(3 << 20, np.int32), 1, 3)
threads = lambda: len(os.listdir("/proc/self/task"))
before = threads()
job.run()
if not os.fork():
    job.run()
    os._exit(int(job.counts.sum() != 6 << 20))
print(os.wait()[1])
for _ in range(500):
    time.sleep(0.01 * (threads() > before))
print(threads() <= before)
"""
    assert python(script).split() == ["0", "True"]
