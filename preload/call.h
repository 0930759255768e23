/* One hooked system call, on its way through the shim. */
#pragma once

#include "common/seccomp.h"
#include "common/syscalls.h"
#include "preload/stacks.h"
#include "preload/thread.h"
#include "tracer/loads/guards/guards.h"
#include "tracer/loads/loads.h"

struct call {
    struct program_call program; /* its arguments may be changed; the frame's are the originals */
    struct hook_frame *frame;
    struct thread *thread;
    const struct syscall_info *info;
    struct open_call open;
    bool keeps_holding; /* it cannot wait for long, so signals stay held and locks may be too */
    bool runtime_file;
    struct ring_patches *ring_patches; /* for the role SYSCALL_QUEUE */
};

static inline struct call_origin call_origin_of(const struct hook_frame *frame, bool runtime_file)
{
    return (struct call_origin){hook_frame_state(frame), runtime_file};
}

/* The hooks of struct program_call. */
long call_perform_as_given(const struct program_call *program, const long arguments[6]);
uint32_t call_stack(const struct program_call *program);

static inline long call_perform(struct call *call)
{
    if (!guards_in_use || barred_uses & USE_LOADS)
        return call_perform_as_given(&call->program, call->program.arguments);
    loads_thread_rests(call->thread->loads);
    return guards_perform(&call->program);
}
