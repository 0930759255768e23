/* How readscope runs the program that reads through libhdf5. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define READER_PROGRAM_NAME "readscope-hdf5-reader"

enum reader_status {
    READER_FAILED = 2,
    READER_FAILED_TO_READ = 3, /* all steps before a read were taken */
};

/* Its arguments, in order. Numbers are decimal, and 0 asks for the default. */
enum reader_argument {
    READER_FILE = 1,
    READER_SCRIPT,      /* a file of steps */
    READER_ROWS,        /* that STEP_READ_ALL takes at a time */
    READER_CHUNK_CACHE, /* empty for the default, and 0 for none */
    READER_PAGE_BUFFER,
    READER_SIEVES,    /* 1 to keep the sieve buffer, which a Python file object lacks */
    READER_AS_STORED, /* 1 to undo no filter, where that changes no read */
    READER_SECONDS,   /* after which it dies of SIGALRM */
    READER_LIBRARY,   /* empty for the default */
    READER_FACTS_FILE,
    READER_ERROR_FILE,
    READER_ARGUMENT_COUNT,
};

/* What it leaves in the file of facts. */
struct library_facts {
    char version[40];
    uint64_t chunk_cache, chunk_slots; /* the defaults */
};

enum step_kind {
    STEP_PHASE,  /* has its name */
    STEP_OPEN,   /* the file, anew */
    STEP_LIST,   /* all objects */
    STEP_OBJECT, /* has a path. The object stays open, and the kinds below are about it. */
    STEP_ATTRIBUTES,
    STEP_REOPEN, /* which empties its chunk cache */
    STEP_READ,   /* has a span for each axis */
    STEP_READ_ALL,
};

struct span {
    uint64_t start, count, step;
};

struct step {
    uint32_t kind;
    uint32_t size; /* of what it has, in a multiple of 8 bytes */
    struct span spans[];
};

#define step_text(step) ((const char *)(step)->spans)

static inline const struct step *next_step(const struct step *step)
{
    return (const void *)(step_text(step) + step->size);
}

/* Goes through the chunks that a selection lies in, in libhdf5's order. */
struct chunk_cursor {
    const struct span *spans;
    const uint64_t *chunk; /* its shape */
    unsigned rank;
    uint64_t element[32]; /* the first that is selected in this one */
};

static inline struct chunk_cursor chunks_of(const struct span *spans, const uint64_t *chunk,
                                            unsigned rank)
{
    struct chunk_cursor at = {spans, chunk, rank, {0}};
    for (unsigned axis = 0; axis < rank; axis++)
        at.element[axis] = spans[axis].start;
    return at;
}

/* False after the last. */
static inline bool next_chunk(struct chunk_cursor *at)
{
    for (unsigned axis = at->rank; axis-- > 0;) {
        struct span span = at->spans[axis];
        uint64_t last = (at->element[axis] / at->chunk[axis] + 1) * at->chunk[axis] - 1;
        uint64_t passed = (last - span.start) / span.step + 1;
        at->element[axis] = span.start + (passed < span.count ? passed * span.step : 0);
        if (passed < span.count)
            return true;
    }
    return false;
}
