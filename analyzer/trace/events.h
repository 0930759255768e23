/* A trace's events, and the sinks that a scan feeds them to. */
#pragma once

#include "analyzer/trace/selection.h"

enum event_kind {
    EVENT_READ,
    EVENT_LOAD,
    EVENT_OPEN = TRACE_ACT_OPEN,
    EVENT_STAT = TRACE_ACT_STAT,
    EVENT_LIST = TRACE_ACT_LIST,
    EVENT_PREFETCH = TRACE_ACT_PREFETCH,
    EVENT_REQUEST = TRACE_ACT_REQUEST,
    EVENT_FAULT = TRACE_ACT_FAULT,
    EVENT_LIST_MORE = TRACE_ACT_LIST_MORE,
    EVENT_KIND_COUNT,
};

/* Sets of kinds. */
enum {
    KINDS_OF_ACCESS = 1 << EVENT_READ | 1 << EVENT_LOAD,
    KINDS_OF_LOOKUP = 1 << EVENT_OPEN | 1 << EVENT_STAT | 1 << EVENT_LIST | 1 << EVENT_LIST_MORE,
    ALL_KINDS = (1 << EVENT_KIND_COUNT) - 1,
};

struct event_kind_facts {
    const char *name; /* in a dump */
    bool has_call;
};
extern const struct event_kind_facts EVENT_KINDS[EVENT_KIND_COUNT];

#define DISK_UNKNOWN UINT64_MAX

/* A read, a run of loads at offset, offset + stride, ..., or an act. None wraps past 2^64. */
struct trace_event {
    uint64_t time_ns; /* of a run's first load; for any other, of its end */
    uint64_t offset;
    uint64_t length;      /* of each access; a load's is never 0 */
    uint64_t duration_ns; /* 0 for loads, and where it is unknown */
    uint64_t disk_bytes;  /* or DISK_UNKNOWN */
    union {
        int32_t stride; /* may be 0 or negative */
        struct {
            uint16_t status; /* a lookup's error number, or a request's HTTP status */
            bool is_part;    /* one of a reply's ranges before its last, and so no request itself */
            bool has_content; /* of a request: its body is bytes of the file, from `offset` */
        };
    };
    uint32_t count;                                /* at least 1, and 1 for all but loads */
    uint32_t file, opening, stack, phase, process; /* indexes */
    uint32_t tid;
    uint32_t stored_in; /* which of the trace's segments holds it; their order is the stored one */
    uint8_t kind;       /* enum event_kind */
    uint8_t call;       /* enum trace_call, for a kind that has one */
    bool estimated;
    bool fills_buffer; /* a read into memory whose loads were then traced */
};

static inline bool event_is_of(const struct trace_event *event, unsigned kinds)
{
    return kinds >> event->kind & 1;
}

/* Its time waiting for a file's bytes. A prefetch that found them cached did not wait. */
static inline uint64_t event_wait_ns(const struct trace_event *event)
{
    bool waits = event->kind == EVENT_READ || event->kind == EVENT_FAULT ||
                 (event->kind == EVENT_PREFETCH && event->disk_bytes);
    return waits ? event->duration_ns : 0;
}

static inline uint64_t event_bytes(const struct trace_event *event)
{
    return event->length * event->count;
}

/* What it adds to a count of its kind. */
static inline uint32_t event_accesses(const struct trace_event *event)
{
    return event->kind == EVENT_REQUEST && event->is_part ? 0 : event->count;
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

/*
 * What wants a trace's events; scan/scan.h feeds it. Calls for one state never overlap, but come
 * from any thread. A result must not depend on how the events fell into batches or parts.
 */
struct sink {
    const struct trace_selection *selection;
    bool with_runtime; /* also files whose verdict is PATH_RUNTIME */
    unsigned kinds;    /* a set; 0 for reads and loads */
    enum event_order order;
    void *state;

    /* False stops the scan, for `finish` to say why. */
    bool (*add)(void *state, const struct trace_event *events, size_t count);

    /*
     * Optional, for EVENTS_UNORDERED. Before the first event, `split` makes an empty state for each
     * further core to add to. After the last, `merge` moves such a part into the state and frees
     * it.
     */
    void *(*split)(void *state);
    void (*merge)(void *state, void *part);

    bool (*finish)(void *state, GError **error); /* optional */
};

bool sink_takes_all(const struct sink *sink);

/* The events that a sink takes: these, if that is all, or copies in `spare`. Sets *count. */
const struct trace_event *events_select(const struct sink *sink, const struct trace_event *events,
                                        size_t *count, struct trace_event *spare);

/* All events of a trace, handed out once. In an order they go to one reader, otherwise to any. */
typedef struct event_source EventSource;
struct event_source *event_source_new(const struct trace *trace, enum event_order order);
void event_source_free(struct event_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventSource, event_source_free)

/* How many shares it has for readers, and how many are taken. */
unsigned event_source_size(const struct event_source *source);
unsigned event_source_progress(const struct event_source *source);

/* False if the trace's files could no longer be read as they were when it was opened. */
bool event_source_check(const struct event_source *source, GError **error);

/* One thread's way into a source, in bounded memory. */
typedef struct event_reader EventReader;
struct event_reader *event_reader_open(struct event_source *source);
void event_reader_free(struct event_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventReader, event_reader_free)

/* Returns how many events it made; 0 at the end. */
size_t event_reader_take(struct event_reader *reader, struct trace_event *events, size_t room);
