/* Which file bytes guarded memory holds, in every mode. */
#pragma once

#include "tracer/loads/guards/lookup.h"

struct file_bytes {
    uint32_t file;
    uint64_t offset;
    uint64_t length;
};

typedef void file_bytes_visitor(void *context, struct file_bytes bytes);

/* guards_find, but also in page mode. */
bool span_at(uintptr_t address, struct guard_span *span);

/* Visits each contiguous range of a file that [start, end) holds. */
void spans_of_files(uintptr_t start, uintptr_t end, file_bytes_visitor *visit, void *context);

/* Writes one load for each of those. */
void spans_record_kernel_load(uintptr_t start, uintptr_t end, uint32_t stack);
