/* What the runtime's files share. exchange.h tells what it is. */
#pragma once

#include "arch/translator.h"
#include "common/clock.h"
#include "common/writer/disk_waits.h"
#include "tracer/loads/record/folding.h"
#include "tracer/runtime/exchange.h"
#include "tracer/unwind/call_tree.h"

struct runtime_thread {
    struct runtime_exchange *exchange;
    struct stepper *stepper;
    struct translator *translator;
    struct recorder recorder;
    struct guard_thread guard;
    struct trace_stream stream;
    struct trace_writer writer;
    bool is_orphan; /* the tracer has died */

    struct fast_clock clock;
    uint64_t polled_ns;
    struct disk_waits disk;

    size_t arena_used;
    struct free_block *free_blocks;

    /* What the tracer has said */
    struct guard_table spans, code;
    uint64_t spans_since_ns;
    struct call_tree tree;
    struct known_rule *rules;
    const struct call_node *latest_walk; /* where it ended, or NULL */
    bool has_modules, walk_is_partial;
    struct stack_window window;

    struct {
        int fd_plus_one;
        uint64_t position, time_ns;
    } latest; /* where a read has left its descriptor */
};

/* All of the runtime's C runs on the thread's own stack. */
static inline struct runtime_thread *runtime_self(void)
{
    return (void *)((uintptr_t)__builtin_frame_address(0) & -(uintptr_t)RUNTIME_STACK_SIZE);
}

static inline void *runtime_stack_top(struct runtime_thread *thread)
{
    return (char *)thread + RUNTIME_STACK_SIZE;
}

/* stay.c */

/* Makes the thread's translator. */
bool runtime_create(const ucontext_t *context);

/* Leaves `context` in translated code, or else as the program is to go on. */
enum runtime_question runtime_begin(ucontext_t *context);
_Noreturn void runtime_depart(enum runtime_question how);

/* The answer is all zeros once the tracer has died. */
const struct runtime_answer *runtime_ask(enum runtime_question question, uint64_t subject);

void runtime_take_news(void);

static inline void runtime_heed_news(void)
{
    if (__atomic_load_n(&runtime_self()->exchange->news, __ATOMIC_ACQUIRE))
        runtime_take_news();
}

/* Reading the clock also ends a stay that has lasted long, or that keeps a signal waiting. */
uint64_t runtime_time_ns(void);
struct trace_stream *runtime_stream(void);
void runtime_mind_faults(bool is_loading);

/* stand_ins.c */

/* Whether the program's code at this address starts with these bytes. */
bool runtime_code_is(uintptr_t address, const void *bytes, size_t size);

/* stacks.c */

uint32_t runtime_stack_id(struct frame_state state);
void runtime_forget_stacks(void);
void runtime_forget_window(void);

/* calls.c: each gives false, with nothing done, for a call that the thread must leave for. */

bool runtime_read(long number, const long arguments[6], struct frame_state state, long *result);

/* The exchange must hold the program's registers, from which the tracer goes on if it stops. */
bool runtime_other_call(long number, const long arguments[6], long *result);
