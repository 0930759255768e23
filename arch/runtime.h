/*
 * The processor's part of the runtime that a tracer copies into a program. A processor that has
 * none is traced by stops alone. tracer/runtime/exchange.h tells the whole.
 */
#pragma once

#include "arch/rescue.h"

/* In the program. */

/* Where a stay starts, on the thread's own stack in the runtime. Takes its exchange. */
_Noreturn void runtime_enter(void *exchange);

/* Stops for the tracer with a SIGSEGV, at the first label. The tracer goes on from the second. */
void runtime_trap(void);
extern const char runtime_trapped[], runtime_answered[];

/* After a fault at the first label, the tracer goes on from the second. */
bool runtime_copy(void *to, const void *from, size_t size);
extern const char runtime_copy_faults[], runtime_copy_failed[];

/*
 * Makes a call of the program's under the first of two signal masks, and puts the second back.
 * Gives false, with no call made, if `*kept` is set. The labels come after each of the three system
 * calls, and runtime_pass_result says where the result is between the last two.
 */
bool runtime_pass(long number, const long arguments[6], const uint64_t masks[2],
                  const volatile uint32_t *kept, long *result);
extern const char runtime_pass_opened[], runtime_pass_made[], runtime_pass_closed[];

/* Has a signal's context go on in runtime_enter. */
void runtime_aim_words(uint64_t words[RESCUE_REGISTERS], uintptr_t stack_top, void *exchange);

/* In the tracer. */

/* Whether a thread with these registers can run translated code. */
bool runtime_suits(const struct stop_registers *registers);

void runtime_aim(struct stop_registers *registers, uintptr_t entry, uintptr_t stack_top,
                 uintptr_t exchange);

/* Gives a thread that had that stack the program's registers, outside any call. */
void runtime_restore(struct stop_registers *registers, const uint64_t words[RESCUE_REGISTERS],
                     uintptr_t stack_top);

long runtime_pass_result(const struct stop_registers *registers);

/* Turns the registers before a call's instruction into those after it. */
void runtime_step_over_call(struct stop_registers *registers, long result);

enum relocation_kind {
    RELOCATE_UNKNOWN,
    RELOCATE_BY_BASE,
    RELOCATE_TO_SYMBOL,
};
enum relocation_kind runtime_relocation(uint32_t type);
