/* Walks one segment's records through a window of bounded size. For this folder only. */
#pragma once

#include "analyzer/trace/events.h"
#include "analyzer/trace/store.h"
#include "common/trace/read_codec.h"

enum {
    CURSOR_WINDOW = 64 << 10
};

struct cursor {
    const struct trace *trace;
    const struct segment *segment;
    const struct image *image;
    uint8_t *window;
    size_t capacity;
    const uint8_t *at, *end;
    uint32_t fetched;          /* of the segment's bytes */
    bool damaged;              /* at the record under `at` */
    uint32_t listed;           /* loads already taken from the list under `at` */
    struct unpacker *unpacker; /* once there has been a journal */

    bool is_timed;       /* its reads have durations */
    uint64_t disk_bytes; /* of the next read */

    struct trace_read last;
    struct trace_context context;
    /* What the context and the last event's ids stand for. */
    bool context_resolved, infers_phases;
    uint32_t process, phase;
    uint64_t phase_until_ns;    /* when an ancestor may next change it */
    uint64_t file_id, stack_id; /* NO_ID before the first */
    uint32_t opening, file, stack;
    bool counts_disk;
};

/* A record from TRACE_TAG_FIRST_SIZED up to the reads. */
struct sized_record {
    uint8_t tag;
    const uint8_t *bytes;
    size_t size;
};

/* Start from a zeroed cursor. It keeps its window from one segment to the next, until cleared. */
void cursor_start(struct cursor *cursor, const struct trace *trace, const struct segment *segment,
                  size_t window_size);
void cursor_clear(struct cursor *cursor);

/* Each stops at the segment's end or at damage. */
size_t cursor_take_events(struct cursor *cursor, struct trace_event *events, size_t room);
bool cursor_take_note(struct cursor *cursor, struct sized_record *note);

/* Ends the segment before the record that the cursor is on, and marks its file as damaged. */
void cursor_cut_segment(const struct cursor *cursor, struct segment *segment);

/* Between cursor.c and journals.c */

static inline bool cursor_stop_at_damage(struct cursor *cursor)
{
    cursor->damaged = true;
    return false;
}

/* Leaves the cursor on the record. */
bool cursor_peek(struct cursor *cursor, struct sized_record *record);

bool cursor_finish_event(struct cursor *cursor, struct trace_event *event, uint32_t file_id,
                         uint32_t stack_id);

/* Stays on the record until it has made all of its events. */
size_t cursor_take_packed_loads(struct cursor *cursor, struct trace_event *events, size_t room);

/* What a journal still holds comes after its packed loads, in a context of its own. */
size_t cursor_take_rest_of_journal(struct cursor *cursor, struct trace_event *events, size_t room);
