/*
 * The string functions that the shim and its compiler call. libc's use vector registers, and a
 * sanitizer's may call back into hooks. These are hidden, so the program keeps its own.
 */
#include "arch/cpu.h"

/* Starting a string instruction costs more than a short loop. */
static const int SHORT = 64;

typedef uint64_t word __attribute__((aligned(1), may_alias));

/* Keeps the compiler from turning a loop back into a call to the function that it is in. */
#define OPAQUE(value) __asm__("" : "+r"(value))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved
void *memcpy(void *to, const void *from, size_t size)
{
    char *at = to;
    const char *source = from;
    if (size > SHORT) {
        cpu_copy(to, from, size);
        return to;
    }
    for (; size >= sizeof(word); size -= sizeof(word), at += sizeof(word), source += sizeof(word)) {
        OPAQUE(size);
        *(word *)at = *(const word *)source;
    }
    for (; size; size--) {
        OPAQUE(size);
        *at++ = *source++;
    }
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size)
        return memcpy(to, from, size);
    while (size--) {
        OPAQUE(size);
        ((char *)to)[size] = ((const char *)from)[size];
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    cpu_fill(to, byte, size);
    return to;
}

int memcmp(const void *first, const void *second, size_t size)
{
    for (const unsigned char *a = first, *b = second; size; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

/* clang's name for a memcmp whose order does not matter. */
int bcmp(const void *first, const void *second, size_t size) __attribute__((alias("memcmp")));

size_t strlen(const char *string)
{
    size_t length = 0;
    while (string[length]) {
        length++;
        OPAQUE(length);
    }
    return length;
}

int strcmp(const char *first, const char *second)
{
    while (*first && *first == *second) {
        first++;
        second++;
    }
    return (unsigned char)*first - (unsigned char)*second;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
