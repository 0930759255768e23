/* Whether the shim will be loaded into a program that is about to be run. */
#pragma once

#include <limits.h>

enum exec_target {
    TARGET_DYNAMIC, /* or unknown */
    TARGET_MISSING, /* the exec will fail */
    TARGET_STATIC,
    TARGET_SETUID,
    TARGET_FOREIGN, /* its loader would refuse the shim, and perhaps refuse to go on */
};

/* Takes execveat's arguments. Follows #! lines, and leaves the last program's path in `path`. */
enum exec_target exec_target_inspect(int folder, char path[PATH_MAX], int flags);
