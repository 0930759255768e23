#pragma once

static inline uint64_t cpu_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* glibc's struct pthread, which holds rseq and the robust list. Variables lie below. */
#define STORAGE_ABOVE_THREAD_POINTER 2304

static inline uintptr_t cpu_thread_storage_end(void)
{
    uintptr_t descriptor;
    __asm__("mov %%fs:0, %0" : "=r"(descriptor));
    return descriptor + STORAGE_ABOVE_THREAD_POINTER;
}

static inline uintptr_t cpu_thread_storage_start(const void *variable)
{
    return (uintptr_t)variable;
}

static inline void cpu_copy(void *to, const void *from, size_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void cpu_fill(void *to, int byte, size_t size)
{
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
}
