/* Runs work on every core that this process may use. */
#pragma once

/* Those of its affinity mask, unless READSCOPE_THREADS gives another number. */
unsigned core_count(void);

/* Calls `work` with each number below `count`, all at once. Number 0 runs on the calling thread. */
void on_cores(unsigned count, void (*work)(void *context, unsigned core), void *context);
