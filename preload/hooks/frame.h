/* What a hooked system call looks like to the dispatcher. entry.S builds it. */
#pragma once

/*
 * A stub is 64 bytes. The instructions moved from before the system call end at STUB_ENTER.
 *
 *   STUB_ENTER    lea core, %r11; jmp hook_entry
 *   STUB_CORE     the address after the original instruction, relative to here
 *   STUB_NATIVE   syscall; lea core, %r11; jmp hook_after_native
 *   STUB_RESUME   the instructions moved from after it; jmp back
 */
#define STUB_SIZE 64
#define STUB_ENTER 16
#define STUB_CORE 29
#define STUB_NATIVE 33
#define STUB_RESUME 48

#define SYSCALL_INSTRUCTION_SIZE 2
#define RED_ZONE 128

#ifndef __ASSEMBLER__
#include <stdint.h>

struct hook_frame {
    uint64_t r15, r14, r13, r12, rbp, rbx;
    long number; /* rax, so also the result */
    long arguments[6];
    uintptr_t resume;         /* in the stub; STUB_RESUME unless the dispatcher changes it */
    uintptr_t return_address; /* after the original instruction */
    uint64_t flags;
};

static inline uintptr_t hook_frame_stack_pointer(const struct hook_frame *frame)
{
    return (uintptr_t)(frame + 1) + RED_ZONE;
}

static inline uintptr_t hook_frame_instruction(const struct hook_frame *frame)
{
    return frame->return_address - SYSCALL_INSTRUCTION_SIZE;
}

/* Has the stub make the call itself, on the program's own stack, as clone and vfork need. */
static inline void hook_frame_go_native(struct hook_frame *frame)
{
    frame->resume -= STUB_RESUME - STUB_NATIVE;
}

/* Labels in entry.S. Between the first two, a signal must wait as if the gate were closed. */
extern const char hook_entry[], hook_entry_holding[], hook_after_native[];

/* What entry.S calls. */
void dispatch(struct hook_frame *frame);
void dispatch_with_guests(struct hook_frame *frame);
void dispatch_after_native(struct hook_frame *frame);
#endif
