/* The program's registers, as a signal handler gets them. */
#pragma once

#include "arch/libc.h"

#include <ucontext.h>

/*
 * The registers that a walk of the stack carries from frame to frame. Its neutral members are
 * `address`, `stack_pointer` and `frame_pointer`.
 */
struct frame_state;

/* A return address that a call has left in a register, once; or 0. */
static inline uintptr_t frame_take_link(struct frame_state *state);

static inline struct frame_state context_frame(const ucontext_t *context);
static inline uintptr_t context_instruction(const ucontext_t *context);
static inline void context_resume_at(ucontext_t *context, uintptr_t instruction);

/* For a page fault: PROT_READ, PROT_WRITE or PROT_EXEC, whichever the access needed. */
static inline int context_fault_access(const ucontext_t *context);

/* The address of the breakpoint instruction that raised this signal, or 0. */
static inline uintptr_t context_breakpoint(const ucontext_t *context, const siginfo_t *info);

#include "native/context.h"
