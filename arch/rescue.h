/*
 * The processor's part of the code that a tracer leaves in a program, in case it is killed.
 * tracer/loads/rescue/rescue.h tells the whole.
 */
#pragma once

/*
 * RESCUE_THREADS and RESCUE_STUB_SIZE, also for assembly. For C: RESCUE_REGISTERS words make a set
 * of registers, among them RESCUE_INSTRUCTION, RESCUE_STACK, RESCUE_RESULT and
 * RESCUE_CALL_NUMBER, and RESCUE_REGISTERS_OF gives those of a ucontext_t. RESCUE_UNSEEN is one
 * that ptrace may misreport and the tracer never changes, or -1.
 */
#include "native/rescue.h"

#ifndef __ASSEMBLER__
#include "arch/stop.h"

void rescue_words(uint64_t words[RESCUE_REGISTERS], const struct stop_registers *registers);

#pragma GCC visibility push(hidden)

/* The section that is copied. All below but the last lie in it, and go by their distance. */
extern const char rescue_start[] __asm__("__start_readscope_rescue");
extern const char rescue_end[] __asm__("__stop_readscope_rescue");

/*
 * Two for each thread. Each makes a system call and then hands its registers to rescue_from_stub,
 * with the address after that call as their instruction. It goes on with them as they come back.
 */
extern const char rescue_stubs[];
void rescue_from_stub(uint64_t registers[RESCUE_REGISTERS]);

long rescue_call(long number, long a, long b, long c, long d, long e); /* the sixth is 0 */
void rescue_signal_return(void);

/*
 * For the calls that bring that section in and take it out. This makes one, and then goes on with
 * the signal mask and the set of registers that are put after its end.
 */
extern const char rescue_foothold[], rescue_foothold_end[];

#pragma GCC visibility pop
#endif
