#pragma once

#include "analyzer/formats/hdf5/audit/findings.h"
#include "analyzer/record/scratch.h"

/*
 * Records the program that reads through libhdf5 into `trace`. Fails if libhdf5 does, except on a
 * dataset that the user did not ask for: that only sets the audit's `read_failure`.
 */
bool audit_record_reading(struct audit *audit, double seconds, const char *trace,
                          const struct scratch_folder *scratch, GError **error);
