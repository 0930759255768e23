/* One address space: a program image, with the trace file that all its tasks write to. */
#pragma once

#include "arch/detour.h"
#include "common/queues.h"
#include "common/writer/writer.h"
#include "tracer/loads/guards/call.h"
#include "tracer/loads/rescue/rescue.h"
#include "tracer/ptrace/process/settings.h"

#include <glib.h>

struct task;

/* What happens once every task of a space is parked. */
enum gathering {
    GATHERING_NONE,
    GATHERING_TO_ATTACH,
    GATHERING_TO_DETACH,
};

/* Memory that the tracer maps into a process for its own use. A Go stack has no room to borrow. */
struct workspace {
    uintptr_t code; /* a page to run copies of instructions in */
    uintptr_t data; /* a page for use while one task is being driven */
    uint64_t code_words[REMOTE_CODE_SIZE / sizeof(uint64_t)]; /* what the page of code holds */

    uintptr_t rescue;  /* the rescue code, or 0 in a program that ends with the tracer */
    bool has_lifeline; /* that code's area is kept up to date */
    struct rescue_list list;
    uint64_t generation; /* of the guards in that list */
};

struct space {
    const struct engine_settings *settings;
    uint64_t serial; /* tells apart the trace files in which an id was given */
    pid_t pid;
    GQueue tasks; /* in order of their places */
    enum gathering gathering;

    struct trace_writer writer; /* not open until the command's exec, or if the disk refused */
    GPtrArray *spare_streams;   /* of threads that have ended */
    GHashTable *gaps;

    struct modules *modules;
    struct queues queues;
    struct guard_space guards;
    struct workspace *workspace; /* NULL until a mapping is guarded */
    uintptr_t call_instruction;  /* a `syscall` for injected calls to use */
};

/* For a forked child, `parent` is the space that it is a copy of; otherwise NULL. */
struct space *space_new(const struct engine_settings *settings, pid_t pid,
                        const struct space *parent);
struct space *space_keep(struct space *space);
void space_release(struct space *space);

/* Creates the trace file. Guards that came from `parent` name files in its trace file. */
void space_start_recording(struct space *space, const struct space *parent, pid_t parent_pid,
                           int32_t rank);
struct trace_stream *space_take_stream(struct space *space);

/* Whether any space went without a trace file. */
bool spaces_were_lost(void);
