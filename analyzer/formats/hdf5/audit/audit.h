/* `hdf5 audit`: records libhdf5 on one file, and reports its reads, findings and advice. */
#pragma once

#include "analyzer/formats/hdf5/audit/findings.h"

struct audit_request {
    const char *path;
    const char *dataset; /* NULL for the largest */
    struct access_pattern access;
    struct thresholds thresholds;
    const char *output; /* where to keep the trace, or NULL */
    double seconds;     /* that libhdf5 may take, or 0 */
    enum output_format format;
};

/* Writes the result to standard output. */
bool audit_run(const struct audit_request *request, GError **error);
