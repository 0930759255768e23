/* What the tracer, and the rescue code after it, may know of the runtime. */
#include "arch/runtime.h"
#include "tracer/runtime/runtime.h"

/* Plays the dead tracer's part, until the thread has the program's registers. */
static bool rescue(void *state, ucontext_t *context)
{
    struct runtime_thread *thread = state;
    uint64_t *words = RESCUE_REGISTERS_OF(context);
    uintptr_t at = words[RESCUE_INSTRUCTION];
    if (at != (uintptr_t)runtime_trapped && at != (uintptr_t)runtime_copy_faults &&
        at - (uintptr_t)thread >= RUNTIME_ARENA_SIZE)
        return false;
    struct runtime_exchange *exchange = thread->exchange;
    thread->is_orphan = true;
    exchange->hold.kept = true;
    if (at == (uintptr_t)runtime_copy_faults) {
        words[RESCUE_INSTRUCTION] = (uintptr_t)runtime_copy_failed;
    } else if (at != (uintptr_t)runtime_trapped) {
        memcpy(exchange->registers, words, sizeof exchange->registers);
        exchange->purpose = COMES_FROM_FAULT;
        runtime_aim_words(words, (uintptr_t)runtime_stack_top(thread), exchange);
    } else if (exchange->question > DEPARTS_FOR_GOOD) {
        exchange->answer = (struct runtime_answer){0}; /* of which there may be a part */
        words[RESCUE_INSTRUCTION] = (uintptr_t)runtime_answered;
    } else {
        memcpy(words, exchange->registers, sizeof exchange->registers);
        return false;
    }
    return true;
}

const struct runtime_exports runtime_exports = {
    .enter = (uintptr_t)runtime_enter,
    .trapped = (uintptr_t)runtime_trapped,
    .answered = (uintptr_t)runtime_answered,
    .copy_faults = (uintptr_t)runtime_copy_faults,
    .copy_failed = (uintptr_t)runtime_copy_failed,
    .pass_opened = (uintptr_t)runtime_pass_opened,
    .pass_made = (uintptr_t)runtime_pass_made,
    .pass_closed = (uintptr_t)runtime_pass_closed,
    .rescue = (uintptr_t)rescue,
    .memcpy = (uintptr_t)memcpy,
    .memmove = (uintptr_t)memmove,
    .memset = (uintptr_t)memset,
    .strlen = (uintptr_t)strlen,
};
