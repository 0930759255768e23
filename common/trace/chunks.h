/* The writer's side of a stream: space in the file. */
#pragma once

#include "common/trace/writer.h"

/* Maps a new chunk of at least `size` bytes, with its disk space reserved; NULL if it cannot. */
struct trace_chunk_header *trace_chunk_acquire(struct trace_writer *writer, size_t size);
void trace_chunk_release(struct trace_chunk_header *chunk);
