"""The one parallel loop: OpenMP threads take a job's chunks in order until none is left.

The loop is led by a thread of ours, and not by the caller's. So the caller stays free for Ctrl-C and
progress, and owns no OpenMP pool: libgomp hangs in a forked child whose thread had one in the
parent, whichever library made it. A leader and its pool are a team, which waits a moment for
another job before it ends, since threads are started one after another.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    NOWAIT_LOCK, WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_release_lock,
    PyThread_type_lock,
)
from cython.parallel cimport prange
from libc.stdint cimport int32_t
from libc.stdlib cimport calloc

import os

cdef extern from "pythread.h" nogil:
    unsigned long PyThread_start_new_thread(void (*function)(void *) noexcept nogil, void *argument)
    unsigned long PYTHREAD_INVALID_THREAD_ID
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int interruptible)

cdef extern from "atomic.h" nogil:
    """
    #ifndef _OPENMP
    #error "fastembed must be compiled with OpenMP"
    #endif
    #define PYTHREAD_INVALID_THREAD_ID ((unsigned long)-1)
    """
    void fe_atomic_store(int32_t *place, int32_t value)
    bint fe_atomic_swap_if(int32_t *place, int32_t old, int32_t value)
    int64_t fe_atomic_next(int64_t *counter)
    void fe_yield()

cdef enum:
    LINGER = 20_000  # microseconds for which a team waits for another job
    WATCH = 100_000  # microseconds between looks for Ctrl-C while the caller waits
    CHECK_EVERY = 8  # and chunks between them while it works
    SPINS = 300  # tries before the caller sleeps, as waking takes longer than a brief chunk

cdef enum:
    GONE, PARKED, HIRED

cdef struct Team:
    int64_t claimed, front  # chunks that anyone has taken, and that the team has
    char[128] apart  # from whatever else threads read
    int32_t state
    int size
    void *job
    PyThread_type_lock start, end  # signals: each is held, and is released to say so
    Team *next

# Teams without a job, guarded by the GIL. None is ever freed, so a leader may outlive Python.
cdef Team *idle = NULL

# Benchmarks set this to time serial work: the caller then does that, and nothing else.
set_apart = False


def forget_teams():
    global idle
    idle = NULL


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=forget_teams)


cdef inline void take(Job job, int64_t chunk, int thread) noexcept nogil:
    if job.work(chunk, thread):
        job.stopped = job.out_of_memory = True


cdef void take_all(Team *team, int thread) noexcept nogil:
    while not (<Job>team.job).stopped and fe_atomic_next(&team.claimed) < (<Job>team.job).chunks:
        take(<Job>team.job, fe_atomic_next(&team.front), thread)


cdef void lead(void *argument) noexcept nogil:
    cdef Team *team = <Team *>argument
    cdef int thread
    while True:
        if PyThread_acquire_lock_timed(team.start, LINGER, 0) == 1:
            for thread in prange(team.size, schedule="static", num_threads=team.size):
                take_all(team, thread)
            PyThread_release_lock(team.end)
        elif fe_atomic_swap_if(&team.state, PARKED, GONE):
            return


cdef PyThread_type_lock held_lock() except NULL:
    cdef PyThread_type_lock lock = PyThread_allocate_lock()
    if lock == NULL:
        raise MemoryError
    PyThread_acquire_lock(lock, WAIT_LOCK)
    return lock


cdef Team *hire(Job job, int size) except NULL:
    global idle
    cdef Team *team = idle
    if team == NULL:
        team = <Team *>calloc(1, sizeof(Team))
        if team == NULL:
            raise MemoryError
        team.start, team.end = held_lock(), held_lock()
    if not fe_atomic_swap_if(&team.state, PARKED, HIRED):
        team.state = HIRED
        if PyThread_start_new_thread(lead, team) == PYTHREAD_INVALID_THREAD_ID:
            team.state = GONE
            raise OSError("the system refused to start a thread")
    idle = team.next
    team.job, team.size, team.claimed, team.front = <void *>job, size, 0, 0
    PyThread_release_lock(team.start)
    return team


cdef void park(Team *team) noexcept:
    global idle
    fe_atomic_store(&team.state, PARKED)
    team.next, idle = idle, team


cdef bint has_ended(Team *team, bint needed) noexcept nogil:
    """Waits a while. A team that is no longer needed is called off if it has not yet woken."""
    cdef int spin
    if not needed:
        if PyThread_acquire_lock(team.start, NOWAIT_LOCK):
            return True
        for spin in range(SPINS):
            if PyThread_acquire_lock(team.end, NOWAIT_LOCK):
                return True
            fe_yield()
    return PyThread_acquire_lock_timed(team.end, WATCH, 1) == 1


cdef int work_alone(Job job, progress) except -1:
    cdef int64_t chunk = 0, pause
    while chunk < job.chunks and not job.stopped:
        if chunk:
            attend(job, chunk, progress)
        pause = min(job.chunks, chunk + CHECK_EVERY)
        with nogil:
            while chunk < pause and not job.stopped:
                take(job, chunk, 0)
                chunk += 1
    return 0


cdef int work_beside(Team *team, Job job, progress) except -1:
    """From the far end, so that over many runs each core finds the same data in its cache."""
    cdef int64_t chunk = job.chunks
    while True:
        with nogil:
            while True:
                if job.stopped or fe_atomic_next(&team.claimed) >= job.chunks:
                    return 0
                chunk -= 1
                take(job, chunk, job.threads - 1)
                if (job.chunks - chunk) % CHECK_EVERY == 0:
                    break
        attend(job, team.claimed, progress)


cdef int attend(Job job, int64_t done, progress) except -1:
    PyErr_CheckSignals()
    if progress is not None:
        progress(<double>max(0, min(done, job.chunks - 1)) / job.chunks)
    return 0


cdef object work_in_team(Job job, bint joins, progress, meanwhile):
    cdef bint ended = False
    cdef Team *team = hire(job, job.threads - joins)
    try:
        result = None if meanwhile is None else meanwhile()
        if joins:
            work_beside(team, job, progress)
        while True:
            with nogil:
                ended = has_ended(team, not joins)
            if ended:
                break
            attend(job, team.claimed - 1, progress)
    finally:
        job.stopped = True
        with nogil:
            while not ended:
                ended = has_ended(team, False)
        park(team)
    PyErr_CheckSignals()
    return result


cdef class Job:
    """Subclasses write `work`, which returns 0, or -1 if it ran out of memory.

    A job is `brief` if each chunk takes a few milliseconds at most, and any order will do. The
    caller is then one of the threads, and need not wait for the others to wake.
    """

    def __init__(self, int64_t chunks, int workers, bint brief=False):
        self.chunks, self.brief = chunks, brief
        self.threads = max(1, min(workers, chunks))

    cdef int work(self, int64_t chunk, int thread) noexcept nogil:
        return 0

    def run(self, progress=None, meanwhile=None):
        """Do every chunk, or stop between chunks on an exception.

        `progress` is given the fraction done, ten times a second or more, and at the end.
        `meanwhile` is called once, in the caller's thread, and its result is returned.
        """
        self.stopped = self.out_of_memory = False
        if self.threads == 1 and (self.brief or self.chunks <= 1 or set_apart):
            result = None if meanwhile is None else meanwhile()
            work_alone(self, progress)
        else:
            result = work_in_team(self, self.brief and not set_apart, progress, meanwhile)
        if self.out_of_memory:
            raise MemoryError("a worker thread ran out of memory")
        if progress is not None:
            progress(1.0)
        return result
