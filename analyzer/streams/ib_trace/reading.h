/* Private to this folder: what turns messages into requests while a log is read. */
#pragma once

#include "analyzer/input/lines.h"
#include "analyzer/streams/ib_trace/log.h"

/* The message must have LINE_PADDING. */
void ib_collect_message(struct ib_log *log, struct slice message, struct ib_stamp written,
                        bool trusts_ts_ns);

/* Its second half, for an event that was parsed with this outcome. */
void ib_collect_event(struct ib_log *log, enum ib_problem problem, struct ib_event *event,
                      struct ib_stamp written, bool trusts_ts_ns);

/* "IBTRACE1 {...}". The event lasts until the next one. Of its time, only the machine is set. */
enum ib_problem ib_event_from_json(struct ib_log *log, struct slice message,
                                   struct ib_event *event);

/* Both are for the reader's current line, a file's first. */
bool ib_starts_merged_file(const struct line_reader *lines);
bool ib_read_merged_file(struct ib_log *log, struct line_reader *lines, GError **error);

/* Counts a problem. The rest is a format and its values, which say where the first one is. */
#define ib_note_problem_at(log, problem, ...)                                                      \
    ((log)->problems[problem].count++                                                              \
         ? NULL                                                                                    \
         : ((log)->problems[problem].first_place = g_strdup_printf(__VA_ARGS__)))

static inline void ib_note_problem(struct ib_log *log, enum ib_problem problem)
{
    ib_note_problem_at(log, problem, "%s %" PRIu64 " of %s", log->unit, log->position, log->source);
}

/* NaN where the field is absent or of no use. */
double ib_number_in(struct ib_log *log, const struct ib_event *event, enum ib_field field);

/* Keeps the earliest time of the best evidence. True if it kept this one. */
bool ib_request_offer(struct ib_request *request, enum ib_point point, enum ib_evidence evidence,
                      struct ib_stamp time);

/* `request` may be NULL, where the span's other half names it. */
void ib_collect_span_half(struct ib_log *log, struct ib_request *request,
                          const struct ib_event *event, bool is_end);
void ib_finish_spans(struct ib_log *log);
void ib_finish_request(struct ib_log *log, struct ib_request *request, int64_t zone_offset_ns);

/* Gives a failure, or else this passage, to the custom stage of that name. */
void ib_collect_custom_span(struct ib_log *log, const char *name, struct ib_request *request,
                            const struct ib_passage *passage);

/* For an event whose name ends in _begin or _end. */
void ib_collect_edge(struct ib_log *log, struct ib_request *request, const struct ib_event *event);
void ib_finish_custom_stages(struct ib_log *log, int64_t zone_offset_ns);
int ib_compare_requests(const struct ib_request *a, const struct ib_request *b);

/* The time between two stamps. NaN, with a problem noted, where it cannot be told. */
double ib_ms_between(struct ib_log *log, struct ib_stamp start, struct ib_stamp end,
                     const char *stage, const struct ib_request *request);
void ib_note_stage_problem(struct ib_log *log, enum ib_problem problem, const char *stage,
                           const struct ib_request *request);

static inline void ib_stamp_to_unix(struct ib_stamp *stamp, int64_t zone_offset_ns)
{
    if (stamp->zoneless)
        stamp->ns = CLAMP(stamp->ns + zone_offset_ns, 0, SLICE_INTEGER_LIMIT);
    stamp->zoneless = false;
}

/* Where a sample was logged in both forms, drops the one that is not structured. */
void ib_samples_drop_twins(GArray *samples);

/* Finds the ib_trace message and its time in a line of a log or of babeltrace2's text. */
struct ib_line {
    struct slice whole;
    struct slice header; /* what comes before the message, and holds the stamp */
    struct slice message;
    const char *stamp_end; /* of a ROS line's; otherwise the line's start */
};

#define IB_ESCAPE '\033'

/* In place. Returns the new length. */
size_t ib_remove_colours(char *text, size_t length);

/*
 * False for a line that no ib_trace logger wrote. babeltrace2's escapes are removed in place.
 * This and what follows need LINE_PADDING.
 */
bool ib_line_split(char *text, size_t length, struct ib_line *line);

/* Keeps one log's zoneless stamps continuous over midnight and daylight-saving changes. */
struct ib_clock {
    int64_t reference_ns; /* zoneless; a time of day with no date is put within 12 hours of it */
    int64_t previous_ns;
    int64_t correction_ns;
    bool started;
    bool just_changed; /* the last stamp came right after a daylight-saving change */
};

struct ib_stamp ib_stamp_of(struct ib_clock *clock, const struct ib_line *line);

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
