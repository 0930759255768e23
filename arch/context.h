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

/* In place of where such an address lies. */
#define CALLER_IN_REGISTER 1

/* Takes away the signature that a return address may carry. */
static inline uintptr_t frame_plain_address(uintptr_t return_address);

/* After a frame has been left by guessing, only the frame pointer may be known. */
static inline void frame_note_step(struct frame_state *state, bool was_guessed);
static inline bool frame_lacks_stack_pointer(const struct frame_state *state);

/*
 * If the state is that of a handler's return, gives it the registers that the signal interrupted.
 * Always false where libunwind does that.
 */
typedef bool stack_reader(void *stack, uintptr_t address, uintptr_t *word);
static inline bool frame_leave_signal(struct frame_state *state, bool is_certain,
                                      stack_reader *read_word, void *stack);

static inline struct frame_state context_frame(const ucontext_t *context);
static inline uintptr_t context_instruction(const ucontext_t *context);
static inline void context_resume_at(ucontext_t *context, uintptr_t instruction);

/* Takes away the bits of a pointer that the processor ignores. A tracer's signals have them. */
static inline uintptr_t without_tag(uintptr_t address);

/* For a page fault: PROT_READ, PROT_WRITE or PROT_EXEC, whichever the access needed. */
static inline int context_fault_access(const ucontext_t *context);

/* The address of the breakpoint instruction that raised this signal, or 0. */
static inline uintptr_t context_breakpoint(const ucontext_t *context, const siginfo_t *info);

#include "native/context.h"
