/*
 * How the helper reports, fails and shows that it is alive. A failure leaves by longjmp or ends the
 * process, so nothing is unwound: libhdf5 is not to be trusted after one anyway.
 */
#pragma once

#include "analyzer/base/base.h"
#include "analyzer/formats/hdf5/library/library.h"
#include "analyzer/formats/hdf5/repack/protocol.h"

/* Catches crashes and signals. One step may use this many seconds of CPU; 0 for any. */
void outcome_start(unsigned seconds, void (*clean_up)(void));

G_GNUC_PRINTF(3, 4) void tell(enum remark_kind kind, const char *about, const char *format, ...);
#define tell_number(key, number) tell(REMARK_NUMBER, key, "%" PRIu64, (uint64_t)(number))

/* These name what failures are about from now on. `file` is not copied. */
void turn_to_file(const char *file);
void turn_to(const char *object, const char *attribute);
const char *current_subject(void);

/* Ends the innermost attempt(), or else the process, naming the file and the subject. */
G_GNUC_NORETURN G_GNUC_PRINTF(1, 2) void give_up(const char *format, ...);

/* Ends the process in any case. The message is whole. */
G_GNUC_NORETURN G_GNUC_PRINTF(1, 2) void quit(const char *format, ...);

/* NULL, or why `work` gave up, and on which file. */
struct failure {
    const char *file;
    char *cause;
};
struct failure *attempt(void (*work)(void *), void *context);

/* Gives the result of a call to libhdf5, or gives up if that is negative. */
#define must(call) checked_result(call, #call)
int64_t checked_result(int64_t result, const char *call);

/* Closes identifiers of any kind. */
#define drop(...) drop_identifiers(LIST_OF(hid_t, __VA_ARGS__))
void drop_identifiers(const hid_t *ids, size_t count);

/* Zeroed. */
void *allocate(uint64_t count, size_t size);

/* Progress is counted in bytes of the input. Each step also restarts the time limit. */
void begin_stage(const char *label, uint64_t bytes);
void note_progress(double bytes);

/* For work that has bounds of its own, until the next step. */
void lift_time_limit(void);

#define FORMATTED(format)                                                                          \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        char *formatted = g_strdup_vprintf(format, arguments);                                     \
        va_end(arguments);                                                                         \
        formatted;                                                                                 \
    })
