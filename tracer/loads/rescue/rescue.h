/*
 * What a tracer leaves in a program that is to outlive it, so that the program can take off its own
 * guards if the tracer is killed. The code is copied in, and a struct rescue_area follows it.
 *
 * Whenever the tracer dies, each thread comes here before a guard can change what it sees:
 * - A load raises SIGSEGV, and a system call SIGSYS, since the kernel lets only this code make
 *   calls. The tracer keeps both signals unblocked, and pointed at rescue_from_signal.
 * - Where the kernel cannot do that, the tracer's death raises SIGSYS, and a call that the thread
 *   was stopped at is skipped; see tracer/ptrace/process/tripwire.c.
 * - A call of the program's is made from the thread's call stub, and returns into it.
 * - A call of the tracer's is made from the thread's restore stub.
 * - The copy of an instruction is followed by one that raises SIGSEGV.
 * - A stay in the runtime ends with a SIGSEGV, and no other signal comes during one.
 * The first thread puts the mappings back, each puts its own registers and signal mask back, and
 * the last puts the signal actions back.
 */
#pragma once

#include "arch/detour.h"
#include "arch/page.h"
#include "arch/rescue.h"
#include "common/signals.h"

enum {
    RESCUE_MOVES = 1 << 16,
    RESCUE_MENDED = -1,       /* in place of a mender */
    DISPATCH_OPTION = 59,     /* PR_SET_SYSCALL_USER_DISPATCH, since Linux 5.11 */
    DISPATCH_SIGNAL_CODE = 2, /* SYS_USER_DISPATCH */
};

#define RESCUE_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGSYS))

/* The moves to make, last first. Of the threads' lists, that with the highest serial counts. */
struct rescue_list {
    uint32_t first, end;
    uint64_t serial;
};

/* Within one page, so that it is written whole or not at all. */
struct __attribute__((aligned(RESCUE_REGISTERS < 24 ? 256 : 512))) rescue_thread {
    struct rescue_list list;
    uint64_t registers[RESCUE_REGISTERS]; /* to go on with */
    uint64_t mask;
    uintptr_t call_return; /* these three are of its latest call */
    long call_number;
    uintptr_t futex; /* the second address of a word that it waits on, or 0 */
    void *runtime;   /* its state in the runtime, or NULL */
    int tid;         /* as the program knows it */
    enum rescue_state {
        RESCUE_NOT_NEEDED,
        RESCUE_RUNNING,
        RESCUE_DRIVEN,    /* in a call of the tracer's, which may yet change the mappings */
        RESCUE_RETURNING, /* from a signal handler, to its true mask */
        RESCUE_CALLING,   /* with its true mask, and on its way here without a signal */
    } state;
    bool is_wired, skips_calls; /* by a tripwire */
};

/* If `from` is `to`, the pages only get their protection back. If it is 0, `to` is kept taken. */
struct rescue_move {
    uintptr_t from, to;
    size_t size;
    int protection;
};

/* The instruction that is running as a copy, with the registers `of_copy` for `of_program`. */
struct rescue_step {
    uint64_t of_copy[RESCUE_REGISTERS], of_program[RESCUE_REGISTERS];
    uintptr_t next;
};

struct rescue_area {
    bool dispatches; /* the kernel looks here at each call */
    int mender; /* the process that is putting the mappings back: a child forked then starts over */
    size_t page_size;
    struct rescue_step step;
    /* Takes a fault. True if the thread is still in the runtime, and so will fault again. */
    bool (*rescue_runtime)(void *thread, ucontext_t *context);
    struct kernel_action actions[LAST_SIGNAL]; /* the program's, from signal 1 */
    struct rescue_thread threads[RESCUE_THREADS];
    struct rescue_move moves[RESCUE_MOVES];
};

__attribute__((visibility("hidden"))) void rescue_from_signal(int signal, siginfo_t *info,
                                                              ucontext_t *context);

/* From the start of the code to the area. */
#define RESCUE_CODE_SIZE (((size_t)(rescue_end - rescue_start) | (LARGEST_PAGE_SIZE - 1)) + 1)
