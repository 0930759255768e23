/* Records libhdf5 as it takes a script's steps in one file. */
#pragma once

#include "analyzer/formats/hdf5/reader/protocol.h"
#include "analyzer/record/scratch.h"

/* A script is a GByteArray of struct step. `text` is NULL for a kind that has none. */
void script_add(GByteArray *script, enum step_kind kind, const char *text);
void script_add_read(GByteArray *script, const struct span *spans, unsigned rank);

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable
#define FOR_EACH_STEP(item, script)                                                                \
    for (const struct step *item = (const void *)(script)->data;                                   \
         (const uint8_t *)item < (script)->data + (script)->len; item = next_step(item))
// NOLINTEND(bugprone-macro-parentheses)

/* reader/protocol.h explains these. */
struct reading_setup {
    const char *library;
    bool sets_chunk_cache, sieves, as_stored;
    uint64_t chunk_cache, page_buffer, rows;
    double seconds;
};

struct reading_result {
    struct library_facts library;
    bool failed_to_read; /* the error is of an object, and the trace has all that came before */
};

/* An error says what went wrong, but not with which file. */
bool reading_record(const struct reading_setup *setup, const char *path, const GByteArray *script,
                    const char *trace, const struct scratch_folder *scratch,
                    struct reading_result *result, GError **error);

/* Fails if the setup's libhdf5 cannot be used. */
bool reading_ask_library(const struct reading_setup *setup, const struct scratch_folder *scratch,
                         struct library_facts *library, GError **error);
