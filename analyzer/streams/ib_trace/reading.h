/* Private to this folder: what turns messages into requests while a log is read. */
#pragma once

#include "analyzer/streams/ib_trace/log.h"

void ib_collect_message(struct ib_log *log, struct slice message, struct ib_stamp written,
                        bool trusts_ts_ns);

/* Counts a problem. The rest is a format and its values, which say where the first one is. */
#define ib_note_problem_at(log, problem, ...)                                                      \
    ((log)->problems[problem].count++                                                              \
         ? NULL                                                                                    \
         : ((log)->problems[problem].first_place = g_strdup_printf(__VA_ARGS__)))

static inline void ib_note_problem(struct ib_log *log, enum ib_problem problem)
{
    ib_note_problem_at(log, problem, "%s %" PRIu64 " of %s", log->unit, log->position, log->source);
}

/* Keeps the earliest time of the best evidence. True if it kept this one. */
bool ib_request_offer(struct ib_request *request, enum ib_point point, enum ib_evidence evidence,
                      struct ib_stamp time);

/* `request` may be NULL, where the span's other half names it. */
void ib_collect_span_half(struct ib_log *log, struct ib_request *request,
                          const struct ib_event *event, bool is_end);

/* Where a sample was logged in both forms, drops the one that is not structured. */
void ib_samples_drop_twins(GArray *samples);

/* Finds the ib_trace message and its time in a line of a log or of babeltrace2's text. */
struct ib_line {
    struct slice whole;
    struct slice header; /* what comes before the message, and holds the stamp */
    struct slice message;
};

/* False for a line that no ib_trace logger wrote. Colours and escapes are removed in place. */
bool ib_line_split(char *text, size_t length, struct ib_line *line);

/* Keeps one log's zoneless stamps continuous over midnight and daylight-saving changes. */
struct ib_clock {
    int64_t reference_ns; /* zoneless; a time of day with no date is put within 12 hours of it */
    int64_t previous_ns;
    int64_t correction_ns;
    bool started;
    bool just_changed; /* the last stamp came right after a daylight-saving change */
};

/* Finds the stamp in `header`, the part of `line` before its message. */
struct ib_stamp ib_stamp_of(struct ib_clock *clock, struct slice header, struct slice line);

/* Where the first "[seconds.fraction]" in `text` ends, or NULL. */
const char *ib_find_seconds_stamp(struct slice text, int64_t *ns);

/* What turns Unix time into this machine's zoneless time around then. */
int64_t ib_offset_from_unix(int64_t unix_ns);

/* Finds CTF traces, and decodes them with libbabeltrace2 into a stream of plain records. */
enum {
    CTF_STALL_SECONDS = 10 /* of processor time with no progress */
};

/* What an ib_trace logger said follows it. */
struct ctf_record {
    int64_t unix_ns; /* or -1 */
    uint64_t text_length;
};

struct ctf_outcome {
    uint64_t foreign_events, discarded_events, discarded_packets;
    char fault[1024]; /* empty once all is decoded */
};

/* Every folder at or below `root` that has a metadata file, sorted. Fails if there is none, or if
 * a stream is shorter than its index says. */
GPtrArray *ctf_find_traces(const char *root, GError **error);

/* Writes the events of all `traces` in order of time, and ends the process. */
G_NORETURN void ctf_decode(const GPtrArray *traces, FILE *out, struct ctf_outcome *outcome);
