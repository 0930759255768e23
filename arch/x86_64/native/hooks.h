/* What a hooked system call looks like to the dispatcher. entry.S builds it. */
#pragma once

/*
 * A stub is 64 bytes. The instructions moved from before the system call end at STUB_ENTER.
 *
 *   STUB_CORE     the address after the original instruction, relative to here; it is aligned
 *   STUB_ENTER    lea core, %r11; jmp hook_entry
 *   STUB_NATIVE   syscall; lea core, %r11; jmp hook_after_native
 *   STUB_RESUME   the instructions moved from after it; jmp back
 */
#define STUB_SIZE 64
#define STUB_CORE 0
#define STUB_ENTER 20
#define STUB_NATIVE 33
#define STUB_RESUME 48

#define SYSCALL_INSTRUCTION_SIZE 2
#define RED_ZONE 128
#define FRAME_FLAGS 120

#ifndef __ASSEMBLER__
struct hook_frame {
    uint64_t r15, r14, r13, r12, rbp, rbx;
    long number; /* rax, so also the result */
    long arguments[6];
    uintptr_t resume;         /* in the stub; STUB_RESUME unless the dispatcher changes it */
    uintptr_t return_address; /* after the original instruction */
    uint64_t flags;
};
_Static_assert(offsetof(struct hook_frame, flags) == FRAME_FLAGS, "entry.S looks there");

static inline struct frame_state hook_frame_state(const struct hook_frame *frame)
{
    return (struct frame_state){frame->return_address - SYSCALL_INSTRUCTION_SIZE,
                                (uintptr_t)(frame + 1) + RED_ZONE, frame->rbp};
}

static inline long hook_frame_result(const struct hook_frame *frame)
{
    return frame->number;
}

static inline void hook_frame_set_result(struct hook_frame *frame, long result)
{
    frame->number = result;
}

static inline void hook_frame_go_native(struct hook_frame *frame)
{
    frame->resume -= STUB_RESUME - STUB_NATIVE;
}
#endif
