/* This runs in a copy of its section, so it may use no constant or function from outside. */
#include "tracer/loads/rescue/rescue.h"

#include "arch/syscall.h"

#include <linux/futex.h>

#define COPIED __attribute__((section("readscope_rescue"), no_sanitize("address", "undefined")))
#define PADDED_CALL(number, a, b, c, d, e, ...)                                                    \
    rescue_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))
#define CALL(...) PADDED_CALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define AREA ((volatile struct rescue_area *)((uintptr_t)rescue_start + RESCUE_CODE_SIZE))
#define FOR_EACH_THREAD(thread) FOR_EACH_IN(thread, AREA->threads, RESCUE_THREADS)

enum {
    MOST_WAITS = 2000 /* of a millisecond */
};

/*
 * The tracer may have made part of the move, or only reserved its place. Of all that can be there,
 * a file's mapping alone refuses this advice as invalid.
 */
COPIED static void make_move(uintptr_t from, uintptr_t to, size_t size)
{
    const size_t page = AREA->page_size;
    for (size_t done = 0, step = size; done < size;) {
        bool holds_a_file = CALL(SYS_madvise, from + done, 1, MADV_WIPEONFORK) == -EINVAL;
        if (!holds_a_file)
            step = page;
        else if (CALL(SYS_mremap, from + done, step, step, MREMAP_MAYMOVE | MREMAP_FIXED,
                      to + done) < 0 &&
                 step > page) {
            step = step / 2 & -page;
            continue;
        }
        done += step;
        step = size - done;
    }
}

COPIED static void keep_taken(uintptr_t start, size_t size)
{
    long place = CALL(SYS_mmap, start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (place > 0 && (uintptr_t)place != start)
        CALL(SYS_munmap, place, size);
}

/* A forked child also has the entries of its parent's threads. */
COPIED static bool is_alive(volatile struct rescue_thread *thread)
{
    return CALL(SYS_tgkill, CALL(SYS_getpid), thread->tid, 0) == 0;
}

/* False if that was done already. */
COPIED static bool mend_mappings(void)
{
    int pid = CALL(SYS_getpid), mender = AREA->mender;
    if (mender == RESCUE_MENDED)
        return false;
    if (mender == pid || !__sync_bool_compare_and_swap(&AREA->mender, mender, pid)) {
        while (AREA->mender == pid)
            CALL(SYS_futex, &AREA->mender, FUTEX_WAIT_PRIVATE, pid);
        return true;
    }
    volatile struct rescue_list *list = &AREA->threads->list;
    FOR_EACH_THREAD(thread) {
        for (int waits = 0;
             thread->state == RESCUE_DRIVEN && waits < MOST_WAITS && is_alive(thread); waits++)
            CALL(SYS_ppoll, 0, 0, &(struct timespec){.tv_nsec = 1000000});
        list = thread->list.serial > list->serial ? &thread->list : list;
    }
    for (uint32_t i = list->end; i-- > list->first;) {
        volatile struct rescue_move *move = &AREA->moves[i];
        if (move->from == move->to)
            CALL(SYS_mprotect, move->to, move->size, move->protection);
        else if (!move->from)
            keep_taken(move->to, move->size);
        else
            make_move(move->from, move->to, move->size);
    }
    FOR_EACH_THREAD(thread)
        if (thread->state == RESCUE_CALLING && thread->futex)
            CALL(SYS_futex, thread->futex, FUTEX_WAKE_PRIVATE, INT_MAX);
    AREA->mender = RESCUE_MENDED;
    CALL(SYS_futex, &AREA->mender, FUTEX_WAKE_PRIVATE, INT_MAX);
    return true;
}

/* The program may have set others since. */
COPIED static void give_actions_back(void)
{
    AREA->dispatches = false;
    for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        volatile struct kernel_action now, *own = &AREA->actions[signal - 1];
        if (CALL(SYS_rt_sigaction, signal, 0, &now, sizeof now.mask) == 0 &&
            (now.handler == (uintptr_t)rescue_from_signal ||
             (now.handler == own->handler && own->mask & RESCUE_SIGNALS)))
            CALL(SYS_rt_sigaction, signal, own, 0, sizeof now.mask);
    }
}

COPIED static volatile struct rescue_thread *find_own_thread(void)
{
    volatile struct rescue_thread *own = NULL;
    long tid = CALL(SYS_gettid);
    FOR_EACH_THREAD(thread)
        own = thread->tid == tid && thread->state != RESCUE_NOT_NEEDED ? thread : own;
    return own;
}

/* True if the thread had yet to come here. Its true mask replaces `mask` if the tracer hid it. */
COPIED static bool let_thread_go(uint64_t *mask)
{
    volatile struct rescue_thread *own = find_own_thread();
    CALL(SYS_prctl, DISPATCH_OPTION);
    if (own && own->is_wired) /* its signal must not come once the actions are the program's */
        CALL(SYS_rt_sigtimedwait, &(uint64_t){SIGNAL_BIT(SIGSYS)}, 0, &(struct timespec){0},
             sizeof(uint64_t));
    if (own && own->state < RESCUE_RETURNING)
        *mask = own->mask;
    if (own)
        __atomic_store_n(&own->state, RESCUE_NOT_NEEDED, __ATOMIC_SEQ_CST);
    bool is_first = mend_mappings() || own, is_last = true;
    FOR_EACH_THREAD(thread)
        if (thread->state != RESCUE_NOT_NEEDED && thread->state != RESCUE_CALLING &&
            is_alive(thread))
            is_last = false;
    if (is_last)
        give_actions_back();
    return is_first;
}

/* False outside the stubs. A call that met moving memory, or was half set up, is made again. */
COPIED static bool leave_stub(volatile uint64_t *registers, uint64_t *mask)
{
    size_t stub = (registers[RESCUE_INSTRUCTION] - (uintptr_t)rescue_stubs) / RESCUE_STUB_SIZE;
    if (stub >= 2 * RESCUE_THREADS)
        return false;
    volatile struct rescue_thread *thread = &AREA->threads[stub / 2];
    long result = registers[RESCUE_RESULT];
    for (int i = 0; i < RESCUE_REGISTERS; i++)
        if (i != RESCUE_STACK && i != RESCUE_UNSEEN)
            registers[i] = thread->registers[i];
    if (stub % 2 == 0) {
        *mask = thread->mask;
        return true;
    }
    bool again = result == -EFAULT || result == -ENOSYS;
    registers[RESCUE_INSTRUCTION] = thread->call_return - (again ? CALL_INSTRUCTION_SIZE : 0);
    if (again)
        registers[RESCUE_CALL_NUMBER] = thread->call_number;
    else
        registers[RESCUE_RESULT] = result;
    return true;
}

/* False if the thread is in no copy of an instruction. */
COPIED static bool leave_step(volatile uint64_t *registers)
{
    volatile struct rescue_step *step = &AREA->step;
    uintptr_t progress = registers[RESCUE_INSTRUCTION] - step->of_copy[RESCUE_INSTRUCTION];
    if (!step->next || progress >= REMOTE_CODE_SIZE)
        return false;
    for (int i = 0; i < RESCUE_REGISTERS; i++)
        registers[i] += step->of_program[i] - step->of_copy[i];
    if (progress)
        registers[RESCUE_INSTRUCTION] = step->next;
    return true;
}

/* It stands after a call instruction, and not as the tracer let it go from there. */
COPIED static bool has_skipped_call(volatile struct rescue_thread *thread,
                                    const uint64_t *registers)
{
    const char *before = (const char *)registers[RESCUE_INSTRUCTION] - CALL_INSTRUCTION_SIZE;
    bool has_run = false, is_after_call = true;
    if (!thread->skips_calls ||
        CALL(SYS_rt_sigprocmask, -1, before, 0, sizeof(uint64_t)) == -EFAULT)
        return false;
    for (int i = 0; i <= RESCUE_INSTRUCTION; i++)
        has_run |= i != RESCUE_UNSEEN && registers[i] != thread->registers[i];
    for (int i = 0; i < CALL_INSTRUCTION_SIZE; i++)
        is_after_call &= before[i] == ((const volatile char *)rescue_stubs)[i];
    return has_run && is_after_call;
}

COPIED static uint64_t set_mask(uint64_t mask)
{
    CALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &mask, sizeof mask);
    return mask;
}

COPIED void rescue_from_stub(uint64_t registers[RESCUE_REGISTERS])
{
    uint64_t mask = set_mask(UINT64_MAX);
    let_thread_go(&mask);
    leave_stub(registers, &mask);
    set_mask(mask);
}

/*
 * Returns the program's handler if that is to run, or 0. Other threads may have signals of ours on
 * their way, so the actions are given back early only where no handler will do.
 */
COPIED __attribute__((noinline)) static uintptr_t take_signal(int signal, siginfo_t *info,
                                                              ucontext_t *context)
{
    uint64_t *registers = RESCUE_REGISTERS_OF(context), *mask = (uint64_t *)&context->uc_sigmask;
    set_mask(UINT64_MAX);
    bool is_fault = signal == SIGSEGV && info->si_code > 0;
    volatile struct rescue_thread *thread = find_own_thread();
    if (is_fault && thread && thread->runtime && AREA->rescue_runtime(thread->runtime, context)) {
        CALL(SYS_prctl, DISPATCH_OPTION); /* the handler may return through the program's code */
        return 0;
    }
    bool is_first = let_thread_go(mask);
    if (signal == SIGSYS && info->si_code == DISPATCH_SIGNAL_CODE) {
        if (!leave_stub(registers, mask))
            registers[RESCUE_INSTRUCTION] -= CALL_INSTRUCTION_SIZE;
        return 0;
    }
    if (signal == SIGSYS && info->si_code == SI_SIGIO && thread && thread->is_wired) {
        if (!leave_stub(registers, mask) && !leave_step(registers) &&
            has_skipped_call(thread, registers))
            registers[RESCUE_INSTRUCTION] -= CALL_INSTRUCTION_SIZE;
        return 0;
    }
    /* A fault of the program's own comes again by itself. */
    if (is_fault && (leave_step(registers) || is_first))
        return 0;
    volatile struct kernel_action *own = &AREA->actions[signal - 1];
    uint64_t handler = own->handler, bit = SIGNAL_BIT(signal);
    if (handler > (uintptr_t)SIG_IGN && !(*mask & bit) && !(own->flags & SA_RESETHAND)) {
        set_mask(*mask | own->mask | (own->flags & SA_NODEFER ? 0 : bit));
        return handler;
    }
    give_actions_back();
    if (!is_fault)
        CALL(SYS_rt_tgsigqueueinfo, CALL(SYS_getpid), CALL(SYS_gettid), signal, info);
    return 0;
}

COPIED void rescue_from_signal(int signal, siginfo_t *info, ucontext_t *context)
{
    uintptr_t handler = take_signal(signal, info, context);
    if (handler)
        ((void (*)(int, siginfo_t *, void *))handler)(signal, info, context);
}
