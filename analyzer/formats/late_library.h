/*
 * A library that is loaded when its first file is met. `struct NAME` has a pointer for each
 * function that EACH lists, and NAME_load gives them, or NULL and a fault.
 */
#pragma once

#include "analyzer/base/library.h"
#include "analyzer/formats/mapper.h"

// NOLINTBEGIN(bugprone-macro-parentheses): they declare members
#define LATE_MEMBER(function) LIBRARY_MEMBER(, function)
#define LATE_NAME(function) #function,

#define LATE_LIBRARY(name, file, EACH)                                                             \
    struct name {                                                                                  \
        EACH(LATE_MEMBER)                                                                          \
    };                                                                                             \
    static const struct name *name##_load(struct mapper *mapper)                                   \
    {                                                                                              \
        static struct name calls;                                                                  \
        static GError *failure;                                                                    \
        static gsize once;                                                                         \
        if (g_once_init_enter(&once)) {                                                            \
            library_load(file, (const char *const[]){EACH(LATE_NAME) NULL}, &calls, &failure);     \
            g_once_init_leave(&once, 1);                                                           \
        }                                                                                          \
        if (failure)                                                                               \
            mapper_fault(mapper, "cannot be mapped without " #name ": %s", failure->message);      \
        return failure ? NULL : &calls;                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)
