/* `hdf5 audit`: records libhdf5 on one file, and reports its reads, findings and advice. */
#pragma once

#include "analyzer/formats/hdf5/trial/trial.h"

struct audit {
    struct trial trial;       /* its path and reading are given; the rest is filled in */
    const char *dataset_path; /* by which it is opened; NULL asks for the largest */
    struct judge_settings settings;
    bool is_quick;      /* rehearses no repack */
    const char *output; /* where to keep the trace, or NULL */
    enum output_format format;

    /* Found as it runs. */
    const struct hdf5_dataset *dataset; /* NULL if the file has none */
    char *read_failure;                 /* why it could not be read, or NULL */
    struct library_facts library;
    struct faults faults;
    struct outcome *before, *after; /* the second is NULL unless a repack was rehearsed */
    struct plan plan;
    char *command; /* NULL unless that is worth making */
};

/* Writes the result to standard output. */
bool audit_run(struct audit *audit, GError **error);

/* For this folder: the path of a copy in the scratch folder, for `trial.copy`. */
char *audit_copy_metadata(struct audit *audit, const struct regular_file *file, GError **error);

/* For this folder, once the findings are known. */
void audit_find_remedy(struct audit *audit, GPtrArray *warnings);
void audit_describe_remedy(const struct audit *audit, struct document *document);
void audit_add_remedy_members(const struct audit *audit, struct document *document);
