/* Which functions and system calls bring in a file's bytes. */
#pragma once

#include <stdint.h>

enum use_kind {
    USE_READ,
    USE_MAP,
    USE_LIBRARY,
    USE_UNKNOWN, /* a system call whose number is decided as the program runs */
    USE_NONE,
};

const char *use_kind_name(enum use_kind kind);
enum use_kind kind_of_function(const char *symbol);

/* `machine` is EM_X86_64 or EM_AARCH64. Sets *name, except for USE_NONE. */
enum use_kind kind_of_system_call(unsigned machine, uint64_t number, const char **name);
