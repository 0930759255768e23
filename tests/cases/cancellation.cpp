/* A cancelled thread unwinds through the hook, and runs its destructors. */
/* Run with: fast ptrace */
#include "reading.h"
#include <atomic>
#include <semaphore.h>

static std::atomic<int> started, cleaned_up;

struct cleanup {
    ~cleanup()
    {
        cleaned_up++;
    }
};

static void cancel_each(void *(*work)(void *), long argument, int rounds)
{
    for (int round = 1; round <= rounds; round++) {
        pthread_t thread;
        void *result;
        MUST(pthread_create(&thread, NULL, work, (void *)argument) == 0);
        while (started < round)
            sched_yield();
        usleep(round % 4 * 50);
        MUST(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        MUST(result == PTHREAD_CANCELED);
    }
    show(cleaned_up);
    pread_at(open_data(O_RDONLY), 1, 2);
}

static void *read_forever(void *fd)
{
    cleanup at_end;
    char byte;
    started++;
    while (read((int)(long)fd, &byte, 1) >= 0) {
    }
    return NULL;
}

static void blocked_in_a_read()
{
    int ends[2];
    MUST(pipe(ends) == 0);
    cancel_each(read_forever, ends[0], 100);
}

static void busy_reading_a_file()
{
    cancel_each(read_forever, open(self_path, O_RDONLY), 100);
}

static void *wait_forever(void *)
{
    cleanup at_end;
    sem_t never;
    sem_init(&never, 0, 0);
    started++;
    sem_wait(&never);
    return NULL;
}

static void blocked_on_a_semaphore()
{
    cancel_each(wait_forever, 0, 100);
}

CASES(CASE(blocked_in_a_read), CASE(busy_reading_a_file), CASE(blocked_on_a_semaphore))
