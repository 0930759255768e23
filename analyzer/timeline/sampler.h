/* Samples Spyre metric files into a trace while `record` runs. */
#pragma once

#include "common/trace/writer.h"

#include <glib.h>

/*
 * Each reading stores the power, or the first metric if there is none, and whichever others
 * changed. A value that is not a number says that the file could no longer be read.
 */
#define SAMPLE_POWER "pwr"

typedef struct spyre_sampler SpyreSampler;

/* `paths` ends with NULL, may hold %BUSID, and must outlive the sampler. */
struct spyre_sampler *spyre_sampler_new(const char *const *paths);
void spyre_sampler_free(struct spyre_sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpyreSampler, spyre_sampler_free)

/* The callbacks of a struct record_sampler. Finishing notes each path that never gave a reading. */
void spyre_sampler_sample(void *context, struct trace_stream *stream);
void spyre_sampler_finish(void *context, struct trace_stream *stream);
