/* What all of readscope takes from the C library. Files include only the rarer headers. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* `item` points to each of `count` elements in turn. */
#define FOR_EACH_IN(item, first, count)                                                            \
    for (__typeof__(&*(first)) item = (first); item < (first) + (count); item++) // NOLINT
