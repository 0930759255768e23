/* One address space: a program image, with the trace file that all its tasks write to. */
#pragma once

#include "common/arrays.h"
#include "common/queues.h"
#include "tracer/loads/guards/guards.h"
#include "tracer/loads/rescue/rescue.h"
#include "tracer/ptrace/process/settings.h"

struct task;

/* What happens once every task of a space is parked. */
enum gathering {
    GATHERING_NONE,
    GATHERING_TO_ATTACH,
    GATHERING_TO_DETACH,
};

/* Memory that the tracer maps into a process for its own use. A Go stack has no room to borrow. */
struct workspace {
    uintptr_t start; /* with a lifeline, room for the runtime's code comes first */
    uintptr_t code;  /* a page to run copies of instructions in */
    uintptr_t data;  /* a page for use while one task is being driven */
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
    GQueue spare_streams;       /* of threads that have ended */
    GHashTable *gaps;
    struct lookup_names *names; /* NULL until the first lookup */

    struct modules *modules;
    struct queues queues;
    struct guard_space guards;
    struct workspace *workspace; /* NULL until a mapping is guarded */
    struct stays *stays;
    uintptr_t call_instruction; /* a `syscall` for injected calls to use */
};

/* For a forked child, `parent` is the space that it is a copy of; otherwise NULL. */
struct space *space_new(const struct engine_settings *settings, pid_t pid,
                        const struct space *parent);
void space_release(struct space *space);

/* Creates the trace file. Guards that came from `parent` name files in its trace file. */
void space_start_recording(struct space *space, const struct space *parent, pid_t parent_pid,
                           int32_t rank);

/* Whether any space went without a trace file. */
extern bool spaces_were_lost;

/* modules.c: the code in a space, for module notes and for finding who made a read or a load */

/* A forked child has its parent's modules, and no stacks yet. `parent` may be NULL. */
struct modules *modules_new(bool whole_stacks, const struct modules *parent);
void modules_free(struct modules *modules);

/* Learns of all the code that is mapped now. */
void modules_scan(struct task *task);
void modules_add(struct task *task, const char *path, uintptr_t start, uintptr_t end,
                 uint64_t offset);

bool modules_hold_loader_at(const struct task *task, uintptr_t address);

/* The stack id for the instruction at `address`; 0 if the space has no trace file. */
uint32_t modules_stack(struct task *task, uintptr_t address, bool is_load, bool runtime_file);
uint32_t modules_stack_from(struct task *task, struct frame_state state, bool seek_io_library);
const struct call_tree *modules_tree(const struct space *space);
