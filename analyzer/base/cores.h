/* Runs work on every core that this process may use. */
#pragma once

#include "analyzer/base/base.h"

/* Those of its affinity mask, unless READSCOPE_THREADS gives another number. */
unsigned core_count(void);

/* Calls `work` with each number below `count`, all at once. Number 0 runs on the calling thread. */
void on_cores(unsigned count, void (*work)(void *context, unsigned core), void *context);

/* Lets cores do one stage of their work in the order of its numbers, from 0. Starts zeroed. */
struct turns {
    GMutex lock;
    GCond passed;
    uint64_t next;
};

void turn_await(struct turns *turns, uint64_t number);
void turn_pass(struct turns *turns);
