/* Carrying out and recording the program's accesses to guarded memory: what the shim calls. */
#pragma once

#include "common/elf/elf.h"
#include "tracer/loads/host.h"

/* What the load tracer keeps for a thread. The shim holds the pointer, which starts as NULL. */
struct load_thread;

void loads_start(enum trace_load_mode mode);

/*
 * Sees every SIGSEGV, SIGBUS, SIGTRAP, SIGFPE and SIGILL that the processor raised, first, on the
 * work stack. True if it was the tracer's own. Otherwise `info` and `context` are left as the
 * program would have seen them untraced.
 */
bool loads_handle_fault(struct load_thread **thread, struct signal_hold *hold, siginfo_t *info,
                        ucontext_t *context);

/*
 * A signal for the program has come, or is kept. True if `context` is, or has been made, the
 * program's own state. After false, loads_handle_fault will soon be called with one that is.
 */
bool loads_interrupt(struct load_thread *thread, ucontext_t *context);

/* The thread is making a system call, and so has left translated code. */
void loads_thread_rests(struct load_thread *thread);

/* No later load of this thread may join an earlier record, and so take its time. */
void loads_end_records(struct load_thread *thread);

/* The state passes to a new thread, or to a forked child, whose stream is another. */
void loads_thread_reset(struct load_thread *thread);

/* The loader has mapped this program or library. */
void loads_code_loaded(const struct elf_image *image);

/* The program has mapped, unmapped or reprotected this range. 0 is for rights that are unknown. */
void loads_code_changed(uintptr_t start, size_t size, int protection);

/* The phase has changed, or recording has stopped. No later load may join an earlier run. */
void loads_phase_changed(void);

void loads_in_child(void);
