/* Writes small traces with chosen contents and times. */
#pragma once

#include "analyzer/trace/events.h"
#include "common/writer/writer.h"

#include <criterion/criterion.h>

/* A suite's .init and .fini: they make and remove `folder`, an empty trace. */
extern char *folder;
void folder_make(void);
void folder_remove(void);
void folder_empty(void);

struct image_plan {
    uint32_t pid;
    uint64_t start_ns; /* by the wall clock, from an arbitrary zero */
    const char *host;
    uint64_t uptime_ns; /* what the host's monotonic clock read at that zero */
    const char *program;
    struct trace_file_header identity;
    const struct trace_writer *forked_from;
};

struct recording {
    struct trace_writer writer;
    struct trace_stream stream;
    uint64_t now_ns; /* each event moves it on by one */
};

struct recording *recording_start(struct image_plan plan);
#define START(...) recording_start((struct image_plan){__VA_ARGS__})

/* Frees it, and returns its file's path, which lasts until the next call. */
const char *recording_close(struct recording *recording);
const char *recording_end(struct recording *recording, enum trace_ending ending, int value);

uint32_t note_file(struct recording *recording, const char *path, uint64_t size);
uint32_t note_phase(struct recording *recording, const char *name, bool is_marker);
uint32_t note_stack(struct recording *recording, uint64_t address);
void note_module(struct recording *recording, const char *path, uint64_t start, uint64_t end);
void note_read(struct recording *recording, uint32_t file, uint64_t offset, uint64_t length);
void note_loads(struct recording *recording, uint32_t file, uint64_t offset, uint16_t width,
                int32_t stride, uint32_t count);

/* These fail the test where the reader fails. */
struct trace *open_folder(void);
GArray *all_events(const struct trace_selection *selection, enum event_order order);
#define event_at(events, i) (&g_array_index(events, struct trace_event, i))

bool warns_of(const struct trace_selection *selection, const char *text);
