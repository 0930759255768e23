#pragma once

#include "analyzer/audit/findings.h"
#include "analyzer/record/scratch.h"

/* Records the program that reads through libhdf5 into `trace`. Fails if libhdf5 does. */
bool audit_record_reading(const struct audit *audit, double seconds, const char *trace,
                          const struct scratch_folder *scratch, GError **error);
