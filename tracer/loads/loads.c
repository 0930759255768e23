/* Decides what each signal means, and whether a guarded access is stepped or translated. */
#include "tracer/loads/loads.h"

#include "tracer/loads/guard_calls.h"
#include "tracer/loads/guards/lookup.h"
#include "tracer/loads/host.h"
#include "tracer/loads/threads.h"

enum {
    PAGE_FAULT_WAS_FETCH = 0x10
};

void loads_start(enum trace_load_mode mode)
{
    (void)mode;
}

/* A program that runs on with an incomplete trace is better than one that cannot run. */
static void give_up(const char *reason)
{
    struct trace_stream *stream = host_stream();
    if (stream)
        trace_write_gap(stream, TRACE_GAP_OTHER, reason);
    guards_lift();
}

static bool met_guard(const siginfo_t *info, const ucontext_t *context)
{
    struct guard_span span;
    return info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR &&
           !(context->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_WAS_FETCH) &&
           guards_find((uintptr_t)info->si_addr, &span);
}

static bool handle_native_fault(const siginfo_t *info, ucontext_t *context)
{
    uint64_t generation = __atomic_load_n(&guards_generation, __ATOMIC_ACQUIRE);
    if (guards_absorb_fault(info, context))
        return true;
    if (!met_guard(info, context))
        return generation != __atomic_load_n(&guards_generation, __ATOMIC_ACQUIRE);
    struct load_thread *thread = load_thread_take();
    if (!thread)
        give_up("loads are no longer traced: no executable memory could be had for stepping");
    else if (!single_step_begin(&thread->step, context))
        give_up("loads are no longer traced: an instruction could not be redirected");
    return true;
}

static bool is_stepping(const struct load_thread *thread)
{
    return thread && thread->step.stepper.running;
}

bool loads_handle_fault(siginfo_t *info, ucontext_t *context)
{
    struct load_thread *thread = this_load_thread;
    bool own = is_stepping(thread) ? single_step_signal(&thread->step, info, context)
                                   : handle_native_fault(info, context);
    if (own && host_signal_gate.kept && host_signal_gate.holding == 1 && !is_stepping(this_load_thread))
        host_release_signal(context);
    return own;
}

bool loads_interrupt(ucontext_t *context)
{
    (void)context;
    return !is_stepping(this_load_thread);
}

void loads_code_changed(uintptr_t start, size_t size)
{
    (void)start;
    (void)size;
}

void loads_phase_changed(void)
{
}

void loads_before_fork(void)
{
}

void loads_after_fork(bool in_child)
{
    if (!in_child)
        return;
    for (struct load_thread *thread = load_threads(); thread; thread = thread->next)
        recorder_end_era(&thread->recorder);
}

void loads_thread_detach(bool exiting)
{
    struct load_thread *thread = this_load_thread;
    if (!thread)
        return;
    thread->step.stepper.running = false;
    recorder_end_era(&thread->recorder);
    if (exiting)
        load_thread_release(thread);
}
