// Preloaded, it moves a process's wall clock by E2E_CLOCK_SHIFT seconds. It allocates nothing, since allocators call it.

#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    int outcome = syscall(SYS_clock_gettime, clock, now);
    const char *shift = getenv("E2E_CLOCK_SHIFT");
    if (outcome == 0 && clock == CLOCK_REALTIME && shift) {
        now->tv_sec += atol(shift);
    }
    return outcome;
}

int gettimeofday(struct timeval *now, void *zone) {
    struct timespec precise;
    int outcome = clock_gettime(CLOCK_REALTIME, &precise);
    TIMESPEC_TO_TIMEVAL(now, &precise);
    return outcome;
}
