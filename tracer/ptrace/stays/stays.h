/* What the files of this folder share. */
#pragma once

#include "arch/runtime.h"
#include "tracer/ptrace/calls/calls.h"
#include "tracer/runtime/exchange.h"

/* The memory that one thread at a time has in the runtime. */
struct berth {
    struct task *task;                 /* NULL while it is spare */
    struct runtime_exchange *exchange; /* as mapped here */
    uintptr_t exchange_address, arena; /* in the program */
    GList link;                        /* among all that have a task */

    struct trace_segment_header *segment; /* in the trace, of which the exchange has a copy */
    uint32_t settled;                     /* so much of it is from earlier stays */

    bool is_due, is_inside, has_recorded;
    enum runtime_purpose purpose;
    uint64_t sent_ns;
    uintptr_t left_at;        /* until its next stop */
    uint64_t mask;            /* that the kernel had before the stay */
    struct call_site *site;   /* after which the stay began, or NULL */
    uintptr_t step_at;        /* an instruction that the runtime has given up on */
    uint64_t put_off, resent; /* signals that were sent during a stay */
    siginfo_t sent[SIGSYS + 1];
};

/* How often the tracer lets a system call return into the program's own code. */
struct call_site {
    uint16_t skips, pause;
};

/* A space's. */
struct stays {
    uintptr_t image; /* 0 until the runtime's code is there */
    struct runtime_exports exports;
    bool is_barred;
    bool is_clearing; /* its memory goes as each thread leaves */
    GQueue spare_berths;
    struct guard_table code; /* that threads have been told of */
    unsigned heat;           /* rises with reads */
    struct call_site sites[251];
};

/* image.c */

/* 0 if the runtime cannot be put together. */
size_t image_size(void);

/* Copies it into writable memory of that size. */
bool image_install(struct task *task, uintptr_t place, struct runtime_exports *exports);

/* berths.c */

extern GQueue berths_in_use;

#define FOR_EACH_BERTH(each)                                                                       \
    for (struct berth * (each) = g_queue_peek_head(&berths_in_use); each;                          \
         (each) = (each)->link.next ? (each)->link.next->data : NULL)

struct stays *stays_of(struct space *space);

/* Gives the task a berth if it has none, and the space the runtime. False if it may not stay. */
bool berth_provide(struct task *task);

/* Takes the memory of every thread that is not in a stay out of the process. */
void berths_remove(struct task *driver);

static inline uintptr_t berth_state(const struct berth *berth)
{
    return (berth->arena + RUNTIME_STACK_SIZE - 1) & -(uintptr_t)RUNTIME_STACK_SIZE;
}

static inline uintptr_t berth_stack_top(const struct berth *berth)
{
    return berth_state(berth) + RUNTIME_STACK_SIZE;
}

/* records.c */

/* What the stay that has just ended has added; and all, of which some may have changed since. */
void berth_copy_latest(struct berth *berth);
void berth_copy_segment(struct berth *berth);

/* Returns the size of the next segment, or 0. */
uint32_t berth_next_segment(struct berth *berth, uint64_t size);

/* answers.c */

void answers_give(struct task *task);

/* news.c */

void news_tell(struct space *space, enum runtime_news news);

/* Has the space's threads leave; with the second, for good. True if any is still in a stay. */
bool news_recall(struct space *space);
bool news_bar(struct space *space);

void news_of_memory_call(struct task *task, long result);

/* choice.c */

/* The task's stay has ended. */
void choice_learn(struct berth *berth);
