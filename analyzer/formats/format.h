/*
 * What readscope asks of a file format, and the registry of those that it has. A format lives in
 * formats/NAME/, defines `const struct file_format NAME_format`, and has one line in
 * common/formats.h.
 */
#pragma once

#include "analyzer/base/regular_file.h"
#include "analyzer/layout/layout.h"
#include "common/writer/writer.h"

/* What a format's library does to its reads. Zeros say that it does none of this. */
struct reading_habits {
    uint32_t header_read_ahead; /* it reads this much for a header, into whatever lies next */
    uint32_t most_read_ahead;   /* and never further than this past any structure */
    uint32_t sieve_size;        /* it reads this much for any smaller part of contiguous data */
    const char *sieve_name, *sieve_advice; /* for the warning that a replay has met such reads */
    /* For its page buffer: whether a read at this offset comes before there is one, and whether
     * it wants nothing past its first page. */
    bool (*precedes_pages)(const struct layout *layout, uint64_t offset);
    bool (*keeps_to_page)(const struct layout *layout, uint64_t offset);
};

/* The library whose calls name reads for `--by api`, and give phases to a run with no markers. */
struct format_library {
    const char *file_name;                 /* a part of its usual one */
    const char *const *wrapper_prefixes;   /* of its bindings' symbols; ends with NULL */
    bool (*is_call)(const char *symbol);   /* a public one */
    bool (*is_plumbing)(const char *call); /* the library also makes it on its own behalf */
    const char *(*phase_of)(const char *call);
};

/* The metric that each sample stores, changed or not. NaN says that its file was lost. */
#define SAMPLE_POWER "pwr"

/* For `record --NAME PATH`, which samples live files of the format into the trace. */
struct format_sampler {
    void *(*start)(const char *const *paths); /* they end with NULL, and outlive the sampler */
    void (*sample)(void *sampler, struct trace_stream *stream);
    void (*finish)(void *sampler, struct trace_stream *stream); /* after the last sample */
    void (*free)(void *sampler);
    const char *(*unit_of)(const char *metric); /* NULL for one that it does not know */
};

/* For a format whose objects each lie in many files, under one folder. */
struct format_store {
    char *(*folder_of)(const char *path, const struct layout *layout); /* a new string, or NULL */
    /* The object that a file there is part of, or NULL. It reads nothing of the file. */
    const char *(*object_of)(const char *path, enum layout_kind *kind);
};

struct map_view;

enum {
    FORMAT_START_SIZE = 512 /* how much of a file `recognise` is given, if it has that much */
};

/* Only the first five are needed. */
struct file_format {
    const char *name;  /* "hdf5": its folder, and what stored maps call it */
    const char *title; /* "HDF5" */

    /* By content. Every file of a report is asked about, so `start` should settle it. */
    bool (*recognise)(const struct regular_file *file, struct slice start);
    /*
     * A sealed layout of a file that was recognised, with whatever facts its findings need: a
     * stored map keeps it whole. Damage sets *warning, and gives NULL or one that `is_partial`.
     */
    struct layout *(*map)(const struct regular_file *file, char **warning);
    /* An extended glob for what follows a name's last dot. A file that is gone has no content. */
    const char *extensions;

    /* For `readscope map`, in place of `map`: with detail that costs reads all over the file. */
    struct layout *(*map_in_full)(const struct regular_file *file, char **warning);
    /* Or in place of its output, for a format with more to say. False for a damaged file. */
    bool (*write_map)(const struct regular_file *file, const struct map_view *view, GError **error);

    const char *other_title; /* of a format that is stored in this one */
    bool is_live;            /* its values are rewritten in place, so only its size must stay */
    struct reading_habits habits;
    const struct format_judge *judge; /* see findings.h */
    const struct format_library *library;
    const struct format_sampler *sampler;
    const struct format_store *store;
};

/* In the registry's order; ends with NULL. */
extern const struct file_format *const FILE_FORMATS[];

/*
 * The names of the formats of readscope 1.0; ends with NULL. A baseline that lists none knows
 * these, no report passes over their files, and a gate does not pass without their layouts.
 */
extern const char *const FIRST_FORMATS[];

/* Here and below, `among` has names and ends with NULL, or is NULL for every format. */
static inline bool format_is_among(const struct file_format *format, const char *const *among)
{
    return !among || g_strv_contains(among, format->name);
}

/* Each gives NULL if there is none. */
const struct file_format *format_named(const char *name);
const struct file_format *format_by_content(const struct regular_file *file,
                                            const char *const *among);
const struct file_format *format_by_extension(const char *path);
const struct file_format *format_by_call(const char *symbol);
const struct file_format *format_by_sample(const char *metric);

/* Whether the symbol enters a format's library, directly or through its bindings. */
bool format_is_entered_by(const char *symbol);

/* "Zarr, Parquet, ... and HDF5"; a new string. */
char *format_titles(void);

/* A layout's first facts as this struct of uint64_t; NULL if it has too few. */
#define layout_facts(layout, type)                                                                 \
    ((layout)->facts->len * sizeof(uint64_t) >= sizeof(type)                                       \
         ? (const type *)(void *)(layout)->facts->data                                             \
         : NULL)

static inline const struct format_store *layout_store(const struct layout *layout)
{
    return layout && layout->format ? layout->format->store : NULL;
}

/* All zeros for NULL, and for a layout of no format. */
const struct reading_habits *layout_habits(const struct layout *layout);
