/*
 * Talks to readscope from a C or C++ program. Nothing is linked: each function only asks whether a
 * path under /dev/null exists, which a tracer sees and which otherwise just fails. errno is kept.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef READSCOPE_H
#define READSCOPE_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#if defined(__GNUC__)
#define READSCOPE_FUNCTION static __inline__
#else
#define READSCOPE_FUNCTION static
#endif

/* These serve the functions below, and are not for callers. */
struct readscope_request {
    char path[4096];
    size_t length;
};

READSCOPE_FUNCTION void readscope_add_text_(struct readscope_request *request, const char *text)
{
    while (text && *text && request->length < sizeof request->path - 1)
        request->path[request->length++] = *text++;
    request->path[request->length] = '\0';
}

READSCOPE_FUNCTION void readscope_add_number_(struct readscope_request *request, uint64_t number)
{
    char digits[24];
    size_t first = sizeof digits - 2;
    digits[first] = '/';
    digits[first + 1] = '\0';
    do {
        digits[--first] = "0123456789"[number % 10];
        number /= 10;
    } while (number);
    readscope_add_text_(request, digits + first);
}

READSCOPE_FUNCTION void readscope_send_(const struct readscope_request *request)
{
    int saved = errno;
    /* The compiler must not move the program's loads and stores across the request. */
#if defined(__GNUC__)
    __asm__ __volatile__("" : : : "memory");
#endif
    if (access(request->path, F_OK) != 0)
        errno = saved;
#if defined(__GNUC__)
    __asm__ __volatile__("" : : : "memory");
#endif
}

READSCOPE_FUNCTION void readscope_mark_(const char *marker, const char *name)
{
    struct readscope_request request;
    request.length = 0;
    readscope_add_text_(&request, marker);
    readscope_add_text_(&request, name);
    readscope_send_(&request);
}

/* Starts a phase, which covers all the process's threads and lasts until the next one starts. */
READSCOPE_FUNCTION void readscope_phase(const char *name)
{
    readscope_mark_("/dev/null/readscope/", name);
}

/* The same for the process and all its descendants, running or not. */
READSCOPE_FUNCTION void readscope_tree_phase(const char *name)
{
    readscope_mark_("/dev/null/readscope-tree/", name);
}

/*
 * Says that `length` bytes at `address` are a copy of the file at `path`, from `offset` on. Loads
 * from them count as loads of that file until they are freed or overwritten. With a null `path`,
 * stops watching them.
 */
READSCOPE_FUNCTION void readscope_watch(const void *address, size_t length, const char *path,
                                        uint64_t offset)
{
    struct readscope_request request;
#if defined(__GNUC__)
    __asm__ __volatile__("" : : "r"(address) : "memory");
#endif
    request.length = 0;
    readscope_add_text_(&request, "/dev/null/readscope-watch/");
    readscope_add_number_(&request, (uintptr_t)address);
    readscope_add_number_(&request, length);
    readscope_add_number_(&request, offset);
    readscope_add_text_(&request, path);
    readscope_send_(&request);
}

#undef READSCOPE_FUNCTION

#endif
