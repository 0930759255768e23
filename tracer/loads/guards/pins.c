#include "tracer/loads/guards/engine.h"

enum {
    MOST_CALLS = 2048,
    RANGES_PER_CALL = 6
};

struct pinned_range {
    uintptr_t start, end;
};

struct __attribute__((aligned(128))) call_pins {
    /* A later thread that takes over this state also takes what a cancelled call left here. */
    const struct guard_thread *owner;
    const struct guard_space *space;
    uintptr_t futex;
    size_t count;
    struct pinned_range ranges[RANGES_PER_CALL];
};

static struct call_pins calls[MOST_CALLS];
static size_t calls_used;

static bool try_claim(struct guard_thread *thread, size_t index)
{
    const struct guard_thread *expected = NULL;
    if (!__atomic_compare_exchange_n(&calls[index].owner, &expected, thread, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED) &&
        expected != thread)
        return false;
    size_t used = __atomic_load_n(&calls_used, __ATOMIC_RELAXED);
    while (used <= index && !__atomic_compare_exchange_n(&calls_used, &used, index + 1, true,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    thread->pins = &calls[thread->last_pins = index];
    thread->pins->space = guards;
    return true;
}

/* With every slot taken the call goes unpinned, and is made again if a change fails it. */
static struct call_pins *claim(void)
{
    struct guard_thread *thread = guard_host->thread();
    if (!thread->pins && !try_claim(thread, thread->last_pins))
        for (size_t index = 0; index < MOST_CALLS && !try_claim(thread, index); index++) {
        }
    return thread->pins;
}

static uintptr_t distance(struct pinned_range range, uintptr_t start, uintptr_t end)
{
    return start > range.end ? start - range.end : range.start - MIN(end, range.start);
}

void pin_range(uintptr_t start, uintptr_t end)
{
    struct call_pins *own = claim();
    if (!own)
        return;
    start = page_down(start);
    end = page_up(end) < start ? page_down(UINTPTR_MAX) : page_up(end);
    struct pinned_range *nearest = own->ranges;
    for (size_t i = 1; i < own->count; i++)
        if (distance(own->ranges[i], start, end) < distance(*nearest, start, end))
            nearest = &own->ranges[i];
    if (own->count == RANGES_PER_CALL || (own->count && !distance(*nearest, start, end))) {
        nearest->start = MIN(start, nearest->start);
        nearest->end = MAX(end, nearest->end);
    } else {
        own->ranges[own->count] = (struct pinned_range){start, end};
        __atomic_store_n(&own->count, own->count + 1, __ATOMIC_RELEASE);
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void pin_futex(uintptr_t word)
{
    struct call_pins *own = claim();
    if (own)
        __atomic_store_n(&own->futex, word, __ATOMIC_SEQ_CST);
}

void pins_release(void)
{
    struct guard_thread *thread = guard_host->thread();
    struct call_pins *own = thread->pins;
    if (!own)
        return;
    own->count = own->futex = 0;
    __atomic_store_n(&own->owner, NULL, __ATOMIC_RELEASE);
    thread->pins = NULL;
}

void pins_for_each_own(void (*visit)(uintptr_t start, uintptr_t end))
{
    const struct call_pins *own = guard_host->thread()->pins;
    for (size_t i = 0; own && i < own->count; i++)
        visit(own->ranges[i].start, own->ranges[i].end);
}

/* Of the other threads' ranges that overlap [start, end), the one that starts first. */
static bool lowest_pin(uintptr_t start, uintptr_t end, struct pinned_range *lowest)
{
    const struct call_pins *own = guard_host->thread()->pins;
    *lowest = (struct pinned_range){end, end};
    size_t used = __atomic_load_n(&calls_used, __ATOMIC_ACQUIRE);
    FOR_EACH_IN(call, calls, used) {
        size_t count = __atomic_load_n(&call->count, __ATOMIC_ACQUIRE);
        for (size_t i = 0; i < count && call != own && call->space == guards; i++) {
            struct pinned_range range = call->ranges[i];
            if (range.end > start && range.start < lowest->start)
                *lowest = range;
        }
    }
    return lowest->start < end;
}

bool pins_first_free(uintptr_t *start, uintptr_t *end)
{
    struct pinned_range pin;
    while (*start < *end && lowest_pin(*start, *end, &pin)) {
        if (pin.start > *start)
            *end = pin.start;
        else
            *start = pin.end;
    }
    return *start < *end;
}

bool pins_overlap(uintptr_t start, uintptr_t end)
{
    struct pinned_range pin;
    return lowest_pin(start, end, &pin);
}

void pins_wake_futexes(uintptr_t start, uintptr_t end, intptr_t displacement)
{
    size_t used = __atomic_load_n(&calls_used, __ATOMIC_ACQUIRE);
    FOR_EACH_IN(call, calls, used) {
        uintptr_t word = __atomic_load_n(&call->futex, __ATOMIC_RELAXED);
        if (word >= start && word < end && call->space == guards)
            host_call(SYS_futex, word + displacement, FUTEX_WAKE_PRIVATE, INT_MAX);
    }
}

void pins_after_fork(void)
{
    memset(calls, 0, calls_used * sizeof *calls);
    calls_used = 0;
    guard_host->thread()->pins = NULL;
}
