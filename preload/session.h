/* What this process is recording, and where to. */
#pragma once

#include "common/seccomp.h"
#include "preload/thread.h"

struct session {
    bool recording;
    enum trace_load_mode load_mode;
    bool whole_stacks;
    bool under_valgrind;
    uint64_t buffer_threshold, origin;
    uint64_t deadline_ns;  /* UINT64_MAX for none */
    uint64_t sandbox_bars; /* the part of barred_uses that lasts over an exec */
    int32_t rank;
    struct trace_writer writer;
    char folder[PATH_MAX];
    char library[PATH_MAX]; /* the shim's own path */
};

extern struct session session;

/* Takes the shim's variables out of the environment. False if there is nothing to record into. */
bool session_start(char **environment);

/* Gives a forked child a file of its own, or says in the parent's that it could not. */
void session_continue_in_child(uint32_t parent_pid);

#define BARRED_BY_SECCOMP                                                                          \
    " ran untraced, because a seccomp filter forbids system calls that tracing needs; record "     \
    "with --engine ptrace"

void session_note_gap(struct thread *thread, enum trace_gap gap, const char *detail);
uint8_t *session_note_end(struct thread *thread, enum trace_ending ending, int32_t value);

/* Ends the recording if its time is up. Not while the load tracer is at work. */
void session_check_deadline(struct thread *thread);

static inline bool session_is_emulated(void)
{
    return session.under_valgrind || session.writer.maps_by_path;
}

static inline struct trace_stream *thread_stream(struct thread *thread)
{
    if (!session.recording)
        return NULL;
    const struct process_view *process = thread->process;
    trace_stream_set_context(&thread->stream, process->pid, thread->tid,
                             __atomic_load_n(&process->phase, __ATOMIC_ACQUIRE));
    return &thread->stream;
}
