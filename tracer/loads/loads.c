/* Decides what each signal means, and whether a guarded access is stepped or translated. */
#include "tracer/loads/loads.h"

#include "arch/translator.h"
#include "common/raw_memory.h"
#include "tracer/loads/guards/guards.h"
#include "tracer/loads/record/folding.h"

static const char CANNOT_STEP[] = "later loads are missing: stepping needs executable memory";
static const char CANNOT_REDIRECT[] =
    "later loads are missing: an instruction that uses a mapping could not be redirected";

struct load_thread {
    struct load_thread *next;
    struct recorder recorder;
    struct stepper *stepper;
    /* Its translator, if it has one, is in the first and in one of the others. */
    struct translator *listed;
    struct translator *translator; /* which it may be running */
    struct translator *resting;    /* since a system call, and so free for any thread to take */
};

static bool translating;

/* The list only grows, since the shim reuses the state of ended threads. */
static struct load_thread *newest;
static struct lock list_lock;

/* NULL if no executable memory can be had. */
static struct load_thread *create_thread(const ucontext_t *context)
{
    struct load_thread *thread = raw_allocate(sizeof *thread);
    if (!thread)
        return NULL;
    if (!(thread->stepper = stepper_create(&thread->recorder))) {
        raw_free(thread, sizeof *thread);
        return NULL;
    }
    thread->translator = translating ? translator_create(thread->stepper, context) : NULL;
    LOCKED(&list_lock);
    thread->listed = thread->translator;
    thread->next = newest;
    newest = thread;
    return thread;
}

void loads_thread_rests(struct load_thread *thread)
{
    if (!thread || !thread->translator)
        return;
    __atomic_store_n(&thread->resting, thread->translator, __ATOMIC_RELEASE);
    thread->translator = NULL;
}

/* What translated code assumes may no longer hold. Without guards, its memory goes back. */
static void invalidate(bool code_changed)
{
    LOCKED(&list_lock);
    for (struct load_thread *thread = newest; thread; thread = thread->next) {
        if (guards->stopped && __atomic_exchange_n(&thread->resting, NULL, __ATOMIC_ACQUIRE)) {
            translator_destroy(thread->listed);
            thread->listed = NULL;
        }
        if (thread->listed)
            translator_invalidate(thread->listed, code_changed);
    }
}

void loads_phase_changed(void)
{
    invalidate(false);
}

void loads_start(enum trace_load_mode mode)
{
    translating = mode == TRACE_LOADS_FAST || mode == TRACE_LOADS_AUTO;
    guards_on_change(loads_phase_changed);
}

static bool met_guard(const siginfo_t *info, const ucontext_t *context)
{
    struct guard_span span;
    return info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR &&
           context_fault_access(context) != PROT_EXEC &&
           guards_find((uintptr_t)info->si_addr, &span);
}

static void carry_out(struct load_thread *thread, struct signal_hold *hold, ucontext_t *context)
{
    if (!thread)
        guards_stop(CANNOT_STEP);
    else if (thread->translator && translator_enter(thread->translator, hold, context))
        return;
    else if (!stepper_enter(thread->stepper, context))
        guards_stop(CANNOT_REDIRECT);
}

static bool handle_native_fault(struct load_thread **thread, struct signal_hold *hold,
                                const siginfo_t *info, ucontext_t *context)
{
    uint64_t generation = __atomic_load_n(&guards_generation, __ATOMIC_ACQUIRE);
    int access = info->si_code == SEGV_ACCERR ? context_fault_access(context) : 0;
    if (access && guards_overlap((uintptr_t)info->si_addr, (uintptr_t)info->si_addr + 1))
        guard_host->mind_faults();
    if (info->si_signo == SIGSEGV &&
        guards_absorb_fault((uintptr_t)info->si_addr, access, context_frame(context)))
        return true;
    if (!met_guard(info, context))
        return info->si_signo == SIGSEGV &&
               generation != __atomic_load_n(&guards_generation, __ATOMIC_ACQUIRE);
    if (!*thread)
        *thread = create_thread(context);
    else if (!(*thread)->translator)
        (*thread)->translator = __atomic_exchange_n(&(*thread)->resting, NULL, __ATOMIC_ACQUIRE);
    carry_out(*thread, hold, context);
    return true;
}

static bool is_stepping(const struct load_thread *thread)
{
    return thread && stepper_is_running(thread->stepper);
}

static bool handle_signal_from_slot(struct load_thread *thread, siginfo_t *info,
                                    ucontext_t *context)
{
    bool escaped_its_detour = met_guard(info, context);
    if (thread->translator)
        translator_has_left(thread->translator);
    if (stepper_signal(thread->stepper, info, context))
        return true;
    if (escaped_its_detour)
        guards_stop(CANNOT_REDIRECT);
    return escaped_its_detour;
}

static bool handle_fault(struct load_thread **thread, struct signal_hold *hold, siginfo_t *info,
                         ucontext_t *context)
{
    struct translator *translator = *thread ? (*thread)->translator : NULL;
    if (is_stepping(*thread))
        return handle_signal_from_slot(*thread, info, context);
    if (translator && info->si_signo == SIGTRAP)
        return translator_finish_leaving(translator, context);
    if (translator && translator_is_inside(translator)) {
        /* A fault of the program's own comes again from the original, and so looks just right. */
        bool guarded = met_guard(info, context);
        if (translator_undo_fault(translator, context, guarded) && !guarded)
            return true;
    }
    return handle_native_fault(thread, hold, info, context);
}

bool loads_handle_fault(struct load_thread **thread, struct signal_hold *hold, siginfo_t *info,
                        ucontext_t *context)
{
    meter_enter(is_stepping(*thread));
    bool was_ours = handle_fault(thread, hold, info, context);
    meter_leave();
    return was_ours;
}

bool loads_interrupt(struct load_thread *thread, ucontext_t *context)
{
    if (is_stepping(thread))
        return false;
    return !thread || !thread->translator ||
           translator_finish_leaving(thread->translator, context) ||
           !translator_is_inside(thread->translator);
}

void loads_end_records(struct load_thread *thread)
{
    if (thread)
        recorder_end_era(&thread->recorder);
}

void loads_thread_reset(struct load_thread *thread)
{
    if (!thread)
        return;
    stepper_reset(thread->stepper);
    recorder_end_era(&thread->recorder);
    if (thread->translator)
        translator_has_left(thread->translator);
}

void loads_code_loaded(const struct elf_image *image)
{
    for (size_t i = 0; translating && i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        struct address_range range = elf_segment_range(image, segment);
        if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X)) {
            code_map_remove(page_down(range.start), page_up(range.end));
            code_map_add(range.start, range.end, false);
        }
    }
}

void loads_code_changed(uintptr_t start, size_t size, int protection)
{
    if (translating && code_map_remove(start, page_up(start + size)))
        invalidate(true);
    if (translating && size && protection & PROT_EXEC && protection & PROT_READ)
        code_map_add(start, page_up(start + size), true);
}

void loads_in_child(void)
{
    list_lock = (struct lock){0};
}
