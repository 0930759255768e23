/* What a program's file says about how it will start, and so whether the shim can see its reads. */
#pragma once

#include "arch/libc.h"
#include "common/trace/format.h"

/* The shim works in glibc 2.28 and later. */
enum {
    OLDEST_GLIBC = 28
};

/* A file that is several of these is the first. */
enum executable_kind {
    EXECUTABLE_MISSING,    /* the exec will fail */
    EXECUTABLE_PRIVILEGED, /* the loader ignores LD_PRELOAD */
    EXECUTABLE_32_BIT,
    EXECUTABLE_GO,
    EXECUTABLE_STATIC,
    EXECUTABLE_MUSL,
    EXECUTABLE_OTHER_LIBC,
    EXECUTABLE_OLD_GLIBC,
    EXECUTABLE_ORDINARY, /* or not to be read, or not ELF */
};

struct executable {
    enum executable_kind kind;
    uint16_t machine;           /* 0 if it is not known */
    bool is_library;            /* which lacks a loader, and so counts as static */
    char loader[256];           /* these two may be empty */
    char sanitizer_runtime[64]; /* a library that must be loaded before the shim */
};

struct executable_host {
    void *owner;

    /* May be NULL. Sees each interpreter with the rest of its "#!" line, and may change it. */
    void (*meet_interpreter)(void *owner, char path[PATH_MAX], char *arguments);

    /* Also look for Go and sanitizers, which takes reads from all over the file. */
    bool thorough;
};

/* Takes a path as openat does, follows "#!" lines, and leaves the last program's in `path`. */
void executable_inspect(const struct executable_host *host, int folder, char path[PATH_MAX],
                        struct executable *executable);

/* Completes "the program ...": "is linked statically". */
const char *executable_reason(enum executable_kind kind);

/* What a trace says of such a program that ran under the shim, or 0 if the shim sees it. */
enum trace_gap executable_gap(enum executable_kind kind);
