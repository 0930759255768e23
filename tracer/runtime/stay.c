/* A thread's stay: how it begins and ends, and what it hears from the tracer. */
#include "arch/runtime.h"
#include "tracer/runtime/runtime.h"

enum {
    LONGEST_STAY_NS = 50000000, /* so the trace keeps up, and a dead tracer is noticed */
    SIGNALS_WAIT_NS = 100000,
    SIZES_TRUSTED_NS = 100000000, /* of mapped files */
};

const struct runtime_answer *runtime_ask(enum runtime_question question, uint64_t subject)
{
    struct runtime_exchange *exchange = runtime_self()->exchange;
    exchange->question = question;
    exchange->subject = subject;
    exchange->answer = (struct runtime_answer){0};
    if (!runtime_self()->is_orphan)
        runtime_trap();
    return &exchange->answer;
}

_Noreturn void runtime_depart(enum runtime_question how)
{
    struct runtime_thread *self = runtime_self();
    struct runtime_exchange *exchange = self->exchange;
    runtime_mind_faults(false);
    if (exchange->has_begun) {
        exchange->departed_ns = fast_clock_ns(&self->clock);
        exchange->costly_file = self->stream.last_load.file; /* which the stops were for */
    }
    for (exchange->question = how;;)
        runtime_trap();
}

void runtime_take_news(void)
{
    struct runtime_thread *self = runtime_self();
    uint32_t news = __atomic_exchange_n(&self->exchange->news, 0, __ATOMIC_SEQ_CST);
    if (news & NEWS_OF_GUARDS)
        guard_table_remove(&self->spans, 0, UINTPTR_MAX);
    if (news & NEWS_OF_CODE)
        guard_table_remove(&self->code, 0, UINTPTR_MAX);
    if (news & (NEWS_OF_CODE | NEWS_OF_MODULES))
        runtime_forget_stacks();
    if (news & NEWS_OF_PHASE)
        recorder_end_era(&self->recorder);
    translator_invalidate(self->translator, news & NEWS_OF_CODE);
}

static bool has_signal_waiting(const struct runtime_exchange *exchange)
{
    uint64_t pending = 0;
    raw_syscall(SYS_rt_sigpending, &pending, sizeof pending);
    return pending & ~exchange->masks[0];
}

uint64_t runtime_time_ns(void)
{
    struct runtime_thread *self = runtime_self();
    uint64_t now_ns = fast_clock_ns(&self->clock);
    if ((int64_t)(now_ns - self->polled_ns) > SIGNALS_WAIT_NS) {
        self->polled_ns = now_ns;
        if (now_ns - self->exchange->began_ns > LONGEST_STAY_NS ||
            has_signal_waiting(self->exchange))
            self->exchange->hold.kept = true;
    }
    return now_ns;
}

struct trace_stream *runtime_stream(void)
{
    struct runtime_thread *self = runtime_self();
    const struct runtime_exchange *exchange = self->exchange;
    trace_stream_set_context(&self->stream, exchange->pid, exchange->tid, exchange->phase);
    return self->is_orphan ? NULL : &self->stream;
}

void runtime_mind_faults(bool is_loading)
{
    struct runtime_thread *self = runtime_self();
    if ((is_loading ? self->exchange->has_guards : self->disk.is_loading) && runtime_stream())
        disk_waits_for_faults(&self->disk, &self->stream, runtime_time_ns(), is_loading);
}

bool runtime_create(const ucontext_t *context)
{
    struct runtime_thread *self = runtime_self();
    self->writer.header = &self->exchange->header;
    self->stream.writer = &self->writer;
    self->stepper = stepper_create(&self->recorder);
    self->translator = self->stepper ? translator_create(self->stepper, context) : NULL;
    return self->translator;
}

/* Another thread may have had this state, and the tracer has taken the records so far as final. */
static void start_afresh(struct runtime_thread *self)
{
    uint64_t now_ns = self->exchange->began_ns = self->polled_ns = fast_clock_ns(&self->clock);
    if (now_ns - self->spans_since_ns > SIZES_TRUSTED_NS) {
        self->spans_since_ns = now_ns;
        __atomic_fetch_or(&self->exchange->news, NEWS_OF_GUARDS, __ATOMIC_SEQ_CST);
    }
    self->latest.fd_plus_one = 0;
    self->stream.last_load.file = 0;
    self->disk = (struct disk_waits){0};
    stepper_reset(self->stepper);
    translator_has_left(self->translator);
    recorder_end_era(&self->recorder);
    runtime_forget_window();
    runtime_heed_news();
}

static enum runtime_question enter_at_guard(struct runtime_thread *self, ucontext_t *context)
{
    runtime_mind_faults(true);
    return translator_enter(self->translator, &self->exchange->hold, context) ? STAYS
                                                                              : DEPARTS_TO_STEP;
}

/* A fault of the program's own comes again from the original, where the tracer sees to it. */
static enum runtime_question undo_fault(struct runtime_thread *self, ucontext_t *context)
{
    if (stepper_is_running(self->stepper)) {
        stepper_signal(self->stepper, &(siginfo_t){.si_signo = SIGSEGV}, context);
        return DEPARTS_TO_STEP;
    }
    bool met_guard = self->exchange->purpose == COMES_FROM_NEW_GUARD;
    if (!translator_undo_fault(self->translator, context, met_guard))
        return DEPARTS_FOR_GOOD;
    runtime_heed_news();
    return met_guard && !self->exchange->hold.kept ? enter_at_guard(self, context) : DEPARTS;
}

enum runtime_question runtime_begin(ucontext_t *context)
{
    struct runtime_thread *self = runtime_self();
    struct runtime_exchange *exchange = self->exchange;
    if (exchange->purpose >= COMES_FROM_FAULT)
        return undo_fault(self, context);
    start_afresh(self);
    exchange->has_begun = true;
    if (exchange->purpose == COMES_FROM_GUARD)
        return enter_at_guard(self, context);
    /* The handler of a signal that the call raised, or unblocked, runs before the call returns. */
    return has_signal_waiting(exchange) ? DEPARTS : STAYS;
}
