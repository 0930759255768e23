/* The parts of a report's document that follow its rows. For this folder only. */
#pragma once

#include "analyzer/report/describe.h"

void describe_files(const struct report *report, struct document *document);
void describe_chunks(const struct report *report, struct document *document);
void describe_buffers(const struct report *report, struct document *document);
void describe_read_sizes(const struct report *report, struct document *document);
