/* What the checks share. */
#pragma once

#include "analyzer/formats/hdf5/audit/findings.h"

struct measure {
    const char *key;
    uint64_t value;
};

enum {
    MAX_MEASURES = 6
};

/* Owns its summary, evidence and fix. */
struct finding {
    const char *kind;
    const char *object; /* or NULL */
    char *summary;
    char *evidence;
    char *fix;
    struct measure measures[MAX_MEASURES]; /* the evidence's numbers, for scripts */
};

/* Each appends to an array of struct finding. */
void check_space(const struct audit *audit, GArray *findings);
void check_chunks(const struct audit *audit, GArray *findings);

/* Each gives a new string. */
char *shell_word(const char *text);
char *python_string(const char *text);
char *derived_path(const char *path, const char *tag); /* "a.TAG.h5" for "data/a.h5" */

/* "h5repack OPTIONS FILE COPY", where the copy is named by `tag`. */
char *repack_command(const char *options, const char *source, const char *path, const char *tag);
