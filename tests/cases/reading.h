/* Reads that announce themselves, for the cases that are about something else. */
#pragma once

#include "case.h"

static inline void read_expecting(int fd, long offset, long length)
{
    char buffer[256];
    MUST(read(fd, buffer, length) == length);
    expect("read", offset, length);
}

static inline void pread_at(int fd, long offset, long length)
{
    char buffer[256];
    expect("read", offset, pread(fd, buffer, length, offset));
}

static inline void run_in_child(void (*work)(void))
{
    pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    wait_for(child);
}

static inline void run_in_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, work, argument) == 0 && pthread_join(thread, NULL) == 0);
}
