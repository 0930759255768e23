/* What a format's parser works with: checked reads of its file, a layout to fill, and its faults.
 */
#pragma once

#include "analyzer/formats/bytes.h"
#include "analyzer/formats/format.h"

enum {
    LARGEST_HEADER = 256 << 20, /* and any other structure that is parsed */
    MOST_MAPPED_BLOCKS = 1 << 24,
};

struct mapper {
    const struct regular_file *file;
    struct layout *layout;
    bool has_stopped; /* by a limit or a failed read; every later call fails */

    uint64_t read_ahead_end; /* if it is set, no read goes over 4 KiB past it unasked */
    char *remark;            /* what to warn of if there is no fault; the mapper frees it */

    char *fault;
    uint64_t more_faults, work_left, reads;
    GByteArray *window;
    uint64_t window_offset, read_ahead;
};

/* Does all that a format's `map` must, around a parser. */
struct layout *mapper_run(const struct regular_file *file, void (*parse)(struct mapper *),
                          char **warning);

/* The same in two halves, for a parser that takes more. */
struct mapper mapper_start(const struct regular_file *file);
struct layout *mapper_finish(struct mapper *mapper, char **warning);

/* Says what is wrong with the file, which makes its layout partial. Returns false. */
G_GNUC_PRINTF(2, 3) bool mapper_fault(struct mapper *mapper, const char *format, ...);

/*
 * Reading. A structure that is cut or past a limit is a fault, found before anything is allocated,
 * and gives bytes that are `overrun`, or NULL.
 */

/* These bytes last until the next peek. Peeks that follow one another share a read. */
struct bytes mapper_peek(struct mapper *mapper, uint64_t offset, uint64_t length,
                         const char *structure);

/* The same, but the end of the file only makes them fewer. */
struct bytes mapper_peek_up_to(struct mapper *mapper, uint64_t offset, uint64_t length);

/* One read, of no more than is asked for. */
GBytes *mapper_load(struct mapper *mapper, uint64_t offset, uint64_t length, const char *structure);

/* Takes one field after another from a structure of unknown length. A fault gives zeros. */
struct fields {
    struct mapper *mapper;
    const char *structure;
    uint64_t start, offset;
    bool is_big_endian, has_failed;
};

static inline struct fields fields_at(struct mapper *mapper, uint64_t offset, const char *structure)
{
    return (struct fields){mapper, structure, offset, offset, false, false};
}

uint64_t fields_number(struct fields *from, unsigned width);
void fields_skip(struct fields *from, uint64_t length);
char *fields_text(struct fields *from, uint64_t length); /* a new string */

/* A count of items that each take `least` bytes or more, so that all can follow. */
uint64_t fields_count(struct fields *from, unsigned width, unsigned least);

/* Adds what was taken as a block of metadata, and starts the next structure. */
void fields_end(struct fields *from, const char *next_structure);

/*
 * Adding. `object` is from mapper_name, or LAYOUT_NO_OBJECT. A block that passes the end of the
 * file is a fault, keeps the part that is there, and gives false.
 */
#define mapper_name(mapper, name) layout_intern((mapper)->layout, name)

bool mapper_add(struct mapper *mapper, uint64_t offset, uint64_t length, enum layout_kind kind,
                const char *structure, uint32_t object);

/* For raw data that an object has many of. */
bool mapper_add_chunk(struct mapper *mapper, uint64_t offset, uint64_t length,
                      const char *structure, uint32_t object, const uint64_t *coordinates,
                      size_t rank);

/* Metadata of the file as a whole. */
#define mapper_add_own(mapper, offset, length, structure)                                          \
    mapper_add(mapper, offset, length, LAYOUT_METADATA, structure, LAYOUT_NO_OBJECT)
