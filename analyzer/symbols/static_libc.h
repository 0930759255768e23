/* In a static program, only its name tells a function of libc from one of the program's own. */
#pragma once

#include "analyzer/symbols/binary.h"

enum linked_runtime {
    RUNTIME_NONE,
    RUNTIME_LIBC,
    RUNTIME_GO, /* its runtime and system packages stand where libc would */
};

enum linked_runtime linked_runtime_of(const struct binary *binary);
bool runtime_has_function(enum linked_runtime runtime, const char *symbol);
