/* What the load tracer keeps for each thread. A thread that exits leaves it to the next. */
#pragma once

#include "tracer/loads/step/single_step.h"

struct load_thread {
    struct load_thread *next;
    bool taken;
    struct recorder recorder;
    struct single_step step;
    struct translator *translator; /* made at the first need */
};

/* The calling thread's, or NULL if it has made no guarded access. */
extern __thread struct load_thread *this_load_thread;

/* Gives the calling thread one unless it has; NULL when memory has run out. */
struct load_thread *load_thread_take(void);
void load_thread_release(struct load_thread *thread);

/* The list only grows, so any thread may walk it. */
struct load_thread *load_threads(void);
