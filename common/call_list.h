/* For tables by call number: FOR_CALLS((ENTRY), NUMBER...) gives up to 28 calls the same entry. */
#pragma once

#include "arch/syscall.h"

#define FOR_CALLS(...)                                                                             \
    RESCAN_OFTEN(RESCAN_OFTEN(RESCAN_OFTEN(RESCAN_OFTEN(NEXT_CALL(__VA_ARGS__)))))
#define NEXT_CALL(entry, number, ...)                                                              \
    [number] = UNWRAP entry __VA_OPT__(, LATER_CALL NO_ARGUMENTS(entry, __VA_ARGS__))
#define LATER_CALL() NEXT_CALL
#define NO_ARGUMENTS ()
#define RESCAN_OFTEN(...) RESCAN(RESCAN(RESCAN(RESCAN(RESCAN(RESCAN(RESCAN(__VA_ARGS__)))))))
#define RESCAN(...) __VA_ARGS__
#define UNWRAP(...) __VA_ARGS__
