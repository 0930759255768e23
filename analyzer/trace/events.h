/*
 * Reads a trace's events in batches, in bounded memory:
 *
 *     g_autoptr(EventReader) reader = event_reader_new(selection, &(struct event_query){0});
 *     const struct trace_event *events;
 *     for (size_t count; (count = event_reader_next(reader, &events));)
 *         ...
 *     return event_reader_finish(reader, error);
 */
#pragma once

#include "analyzer/trace/selection.h"

enum event_kind {
    EVENT_READ,
    EVENT_LOAD,
};

/* A read, or a run of loads at offset, offset + stride, ... No access wraps past 2^64. */
struct trace_event {
    uint64_t time_ns; /* of a run's first load */
    uint64_t offset;
    uint64_t length;                               /* of each access; only a read's can be 0 */
    int32_t stride;                                /* may be 0 or negative */
    uint32_t count;                                /* at least 1, and 1 for a read */
    uint32_t file, opening, stack, phase, process; /* indexes */
    uint32_t tid;
    uint8_t kind; /* enum event_kind */
    uint8_t call; /* a read's enum trace_call */
    bool estimated;
};

static inline uint64_t event_bytes(const struct trace_event *event)
{
    return event->length * event->count;
}

/* Where the access with this number starts. */
static inline uint64_t event_offset_at(const struct trace_event *event, uint32_t number)
{
    return event->offset + (uint64_t)((int64_t)event->stride * number);
}

static inline uint64_t event_lowest_offset(const struct trace_event *event)
{
    return event->stride < 0 ? event_offset_at(event, event->count - 1) : event->offset;
}

static inline uint64_t event_step(const struct trace_event *event)
{
    return event->stride < 0 ? -(int64_t)event->stride : event->stride;
}

/* From its lowest byte to just past its highest. */
static inline uint64_t event_extent(const struct trace_event *event)
{
    return event_step(event) * (event->count - 1) + event->length;
}

/* Whether it touches every byte of its extent. */
static inline bool event_is_contiguous(const struct trace_event *event)
{
    return event->count == 1 || event_step(event) <= event->length;
}

/* "pread", "io_uring" */
const char *trace_call_name(uint8_t call);

enum event_order {
    EVENTS_UNORDERED,  /* the fastest */
    EVENTS_BY_TIME,    /* ties keep each thread's order */
    EVENTS_BY_PROCESS, /* each process's events together, by time; a vfork child's are among them */
};

struct event_query {
    enum event_order order;
    bool with_runtime;    /* also files whose verdict is PATH_RUNTIME */
    const char *progress; /* a label to show progress under, or NULL */
};

typedef struct event_reader EventReader;
struct event_reader *event_reader_new(const struct trace_selection *selection,
                                      const struct event_query *query);
void event_reader_free(struct event_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventReader, event_reader_free)

/* Returns how many events *events now holds, until the next call; 0 at the end. */
size_t event_reader_next(struct event_reader *reader, const struct trace_event **events);

/* False if the trace's files could no longer be read as they were when it was opened. */
bool event_reader_finish(const struct event_reader *reader, GError **error);
