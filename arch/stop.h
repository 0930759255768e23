/* The registers of a thread that is stopped under ptrace, and the system call that they hold. */
#pragma once

#include "arch/context.h"

/*
 * CALL_INSTRUCTION, a string of bytes; CALL_INSTRUCTION_SIZE; and struct stop_registers, whose
 * neutral members are `instruction`, `result` and `call_number`, which is negative outside a call.
 *
 * REMOTE_CODE_SIZE: the room that the copy of an instruction needs.
 *
 * CALLS_REWIND_EARLY: the kernel settles whether a call restarts before it reports a signal, and
 * restarts it with the first argument of whichever call it entered last.
 *
 * SKIPPED_CALLS_KEEP_REGISTERS: a call that PTRACE_SYSEMU has skipped can be made again from the
 * registers that a signal handler sees.
 */
#include "native/stop.h"

/* `registers` holds those that the thread was last run with. */
bool stop_fetch(pid_t tid, struct stop_registers *registers);
void stop_store(pid_t tid, const struct stop_registers *registers);

/*
 * Whether a signal fails this call in a way that can be undone only if its entry was seen. For a
 * thread that has never stopped, the second finds out what it can of the call that it is in.
 */
bool stop_must_see_entry(long number);
void stop_guess_entry(pid_t tid, struct stop_registers *registers);

/* At a trap: whether the thread may be restarting a call of which the registers tell nothing. */
bool stop_may_hide_restart(const struct stop_registers *registers);

/* The vector registers that a system call would spoil, or NULL. Restoring frees them. */
struct stop_vectors;
struct stop_vectors *stop_save_vectors(pid_t tid);
void stop_restore_vectors(pid_t tid, struct stop_vectors *saved);

struct frame_state stop_frame(const struct stop_registers *registers);

/* What pthread_self gives the thread, or at most THREAD_ID_DISTANCE more. */
uintptr_t stop_thread_id(const struct stop_registers *registers);
bool stop_runs_32_bit_code(const struct stop_registers *registers);

void stop_get_arguments(const struct stop_registers *registers, long arguments[6]);
void stop_set_arguments(struct stop_registers *registers, const long arguments[6]);

/* Once resumed, the thread makes this call with the call instruction at that address. */
void stop_aim_at_call(struct stop_registers *registers, uintptr_t instruction, long number);

/* Turns such registers into those of that call's entry. */
void stop_enter_call(struct stop_registers *registers);

/* The current call returns to this address. */
void stop_return_to(struct stop_registers *registers, uintptr_t address);

/* Whether the current call has the numbers and registers of a 32-bit program. */
bool stop_call_is_compat(pid_t tid, const struct stop_registers *registers);

/* For such calls: the native number that means the same to a tracer, or -1. */
long compat_meaning(unsigned long number);

/* A 64-bit offset takes two arguments, the low half first. */
void compat_get_arguments(const struct stop_registers *registers, long arguments[6]);

/* The size of the offset that a call of this number points at. */
size_t compat_offset_size(unsigned long number);
