/* What the load tracer keeps for each thread. */
#pragma once

#include "arch/step.h"
#include "tracer/loads/record/recorder.h"

struct load_thread {
    struct load_thread *next;
    struct translator *translator; /* NULL if the thread only steps */
    struct recorder recorder;
    struct stepper *stepper;
};

/* NULL if no executable memory can be had. */
struct load_thread *load_thread_create(bool translating, const ucontext_t *context);

/* Tells every thread that what its translated code takes for granted may no longer hold. */
void load_threads_invalidate(bool code_changed);
