/* What readscope and the helper program of `hdf5 verify` and `hdf5 repack` say to each other. */
#pragma once

#include <stdint.h>

#define REPACKER_PROGRAM_NAME "readscope-hdf5-repacker"

/* As a page size: use pages if they pay. */
#define REPACK_CHOOSE_PAGES UINT64_MAX

enum repacker_task {
    TASK_VERIFY,
    TASK_REPACK,
    TASK_REPACK_HOLLOW,
    TASK_REPACK_ENCODED,
};

/* Its arguments, in order. Numbers are decimal. */
enum repacker_argument {
    REPACKER_TASK = 1,
    REPACKER_LIBRARY, /* empty for the default */
    REPACKER_SECONDS,
    REPACKER_FIRST,
    REPACKER_SECOND,
    REPACKER_DRAFT, /* what to call the second file while it is written, if it needs a name */
    REPACKER_PAGE_SIZE,
    REPACKER_CHUNKS, /* any number of DATASET=AxB */
};

/* Its output is a run of remarks: one of these letters, a subject, a NUL, a text and a NUL. */
enum remark_kind {
    REMARK_DIFFERENCE = 'd',
    REMARK_NOT_COMPARED = 'n',
    REMARK_WARNING = 'w',
    REMARK_NUMBER = '#', /* the subject is its key */
    REMARK_ERROR = 'e',
    REMARK_DONE = '.', /* the text is libhdf5's version */
};

/* clang-format off */
#define REPACK_NUMBERS(EACH) \
    EACH(objects) \
    EACH(input_bytes) \
    EACH(output_bytes) \
    EACH(page_size) /* 0 for none */ \
    EACH(chunks_copied) \
    EACH(datasets_rechunked)
/* clang-format on */
