/* The audit's findings for a file that a program of one's own has read. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/report/report.h"

/* NULL unless the trace's file is HDF5, sound, and still as it was when it was recorded. */
struct document *recorded_findings(const struct report *report, uint32_t file);
