/* What a hooked system call looks like to the dispatcher. entry.S builds it. */
#pragma once

#define FRAME_GOES_NATIVE 264

#ifndef __ASSEMBLER__
/* It starts as a signal's registers do, and lies where they would: a walk takes it for them. */
struct hook_frame {
    long arguments[6]; /* the first is also the result */
    uint64_t x6, x7;
    long number;
    uint64_t x9_to_x18[10], x19_to_x28[10];
    uintptr_t frame_pointer, link, stack_pointer;
    uintptr_t return_address; /* after the original instruction */
    uint64_t goes_native;
};
_Static_assert(offsetof(struct hook_frame, goes_native) == FRAME_GOES_NATIVE,
               "entry.S looks there");

static inline struct frame_state hook_frame_state(const struct hook_frame *frame)
{
    return (struct frame_state){frame->return_address - sizeof(uint32_t), frame->stack_pointer,
                                frame->frame_pointer, frame->link, false};
}

static inline long hook_frame_result(const struct hook_frame *frame)
{
    return frame->arguments[0];
}

static inline void hook_frame_set_result(struct hook_frame *frame, long result)
{
    if (!frame->goes_native)
        frame->arguments[0] = result;
}

static inline void hook_frame_go_native(struct hook_frame *frame)
{
    frame->goes_native = true;
}
#endif
