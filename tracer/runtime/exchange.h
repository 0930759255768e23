/*
 * The runtime is the translator and the trace writer as a library that needs no loader, C library
 * or thread-local storage. The tracer copies it into a program, and lets a thread *stay* in it to
 * load and read without a stop. This is what the two share.
 *
 * The tracer alone knows guards, descriptors, code and stacks. The runtime asks about each with a
 * stop, and remembers the answer until there is news. It makes no change that the program can see,
 * and no signal is delivered during a stay.
 *
 * The program can write to an exchange, so the tracer follows no pointer from it and checks sizes.
 */
#pragma once

#include "arch/rescue.h"
#include "tracer/loads/guards/guards.h"
#include "tracer/loads/host.h"
#include "tracer/unwind/code_module.h"

enum {
    /* A thread's memory starts at a multiple of the first, with its state and then its stack. */
    RUNTIME_STACK_SIZE = 256 << 10,
    RUNTIME_ARENA_SIZE = 20 << 20,
    RUNTIME_SEGMENT_SIZE = 256 << 10,
    RUNTIME_FILES = 256,
    RUNTIME_MODULES = 2048,
    RUNTIME_ALARMS = 128,
};

/* As the sixth argument of a call that takes fewer, this lets it through the tracer's filter. */
#define RUNTIME_PASSWORD 0x7265616473636f70

static inline bool runtime_serves_call(long number)
{
    return number == SYS_pread64 || number == SYS_read || number == SYS_lseek ||
           number == SYS_preadv || number == SYS_readv;
}

/* All others are blocked. These must not be, since the kernel would drop their handlers. */
#define RUNTIME_OPEN_SIGNALS                                                                       \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGILL) |          \
     SIGNAL_BIT(SIGSYS))

enum runtime_purpose {
    COMES_AFTER_CALL,
    COMES_FROM_GUARD,
    COMES_FROM_FAULT,     /* in translated code */
    COMES_FROM_NEW_GUARD, /* likewise, where it met a guard */
};

enum runtime_question {
    STAYS,
    DEPARTS,          /* with `registers` */
    DEPARTS_TO_STEP,  /* and the tracer is to carry out the next instruction */
    DEPARTS_FOR_GOOD, /* since it cannot work here */
    ASKS_SPAN,        /* `subject` is an address */
    ASKS_CODE,
    ASKS_RULE,
    ASKS_STACK, /* of `state` */
    ASKS_MODULES,
    ASKS_FILE, /* `subject` is a descriptor, and the answer goes in `files` */
    ASKS_POSITION,
    ASKS_SEGMENT, /* `subject` is a size */
};

enum runtime_news {
    NEWS_OF_GUARDS = 1,
    NEWS_OF_CODE = 2,
    NEWS_OF_MODULES = 4,
    NEWS_OF_PHASE = 8,
};

/* The tracer fills one in while the thread is stopped, and may clear the first two at any time. */
struct runtime_file {
    volatile int fd_plus_one;
    volatile bool has_position; /* no other traced task uses the open file's offset meanwhile */
    bool is_read_only;
    uint32_t id; /* 0 if the tracer is to see its reads */
};

/* A byte that makes translated code call out before its next load. The list ends with a 0. */
struct runtime_alarm {
    uintptr_t address;
    uint8_t value;
};

struct runtime_module {
    struct address_range span;
    uint8_t role;
    bool holds_io_library;
};

struct runtime_answer {
    struct guard_span span;
    bool is_found;
    struct guard code; /* its `flags` are 1 if it is generated */
    struct frame_rule rule;
    uint32_t number; /* a stack's id, a segment's size or the count of modules */
};

struct runtime_exchange {
    /* From the tracer, at any time. After news it also sets each of `alarms` in turn. */
    uint32_t news;
    struct signal_hold hold; /* `kept` ends the stay */
    volatile uint32_t phase;
    volatile bool has_guards;

    /* For each stay */
    uint32_t pid, tid;
    uint8_t purpose;
    bool may_pass_calls;     /* any that the tracer wants to see will stop */
    bool passes_only_writes; /* since the others' memory may be guarded */
    bool whole_stacks, has_python;
    uint64_t masks[2]; /* the program's and the stay's */
    uint64_t registers[RESCUE_REGISTERS];

    /* From the runtime */
    bool has_begun; /* until then `registers` are as they were given */
    struct runtime_alarm alarms[RUNTIME_ALARMS];
    uint64_t began_ns, departed_ns;
    uint64_t cost_ns; /* of exact loads, the latest of them from this file */
    uint32_t costly_file;
    volatile int moving_fd_plus_one; /* while it relies on `has_position` */
    struct trace_file_header header; /* takes flags and counts in the real one's place */

    uint8_t question;
    uint64_t subject;
    struct frame_state state;
    struct runtime_answer answer;
    struct runtime_file files[RUNTIME_FILES];
    struct runtime_module modules[RUNTIME_MODULES];

    /* The tracer copies it into the trace, so the program needs no right to that. */
    struct trace_segment_header segment;
    uint8_t records[RUNTIME_SEGMENT_SIZE];
};

/* The library's entry point is this table. */
struct runtime_exports {
    uintptr_t enter, trapped, answered, copy_faults, copy_failed;
    uintptr_t pass_opened, pass_made, pass_closed;
    uintptr_t rescue;
    uintptr_t memcpy, memmove, memset, strlen; /* for the decoder's library */
};
