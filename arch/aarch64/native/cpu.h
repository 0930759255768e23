#pragma once

static inline uint64_t cpu_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

/* glibc's struct pthread, which holds rseq and the robust list, lies below. Variables lie above. */
#define STORAGE_ABOVE_THREAD_POINTER                                                               \
    (cpu_thread_storage_end() - (uintptr_t)__builtin_thread_pointer())

static inline uintptr_t cpu_thread_storage_end(void)
{
    const size_t all_our_variables = 512;
    static __thread char one_of_ours;
    return (uintptr_t)&one_of_ours + all_our_variables;
}

static inline uintptr_t cpu_thread_storage_start(UNUSED const void *variable)
{
    const size_t largest_descriptor = 2304;
    return (uintptr_t)__builtin_thread_pointer() - largest_descriptor;
}

/* In machine.S, where no compiler can turn them back into calls of memcpy and memset. */
void copy_by_pairs(void *to, const void *from, size_t size);
void fill_by_pairs(void *to, uint64_t word, size_t size);

static inline void cpu_copy(void *to, const void *from, size_t size)
{
    copy_by_pairs(to, from, size);
}

static inline void cpu_fill(void *to, int byte, size_t size)
{
    fill_by_pairs(to, (uint8_t)byte * (UINT64_MAX / UINT8_MAX), size);
}
