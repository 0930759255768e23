/* Which HDF5 call each of a trace's stacks was in. */
#pragma once

#include "analyzer/trace/trace.h"

#define HDF5_CALLS_SUFFIX ".symbols"

typedef struct hdf5_calls Hdf5Calls;
struct hdf5_calls *hdf5_calls_new(const struct trace *trace);
void hdf5_calls_free(struct hdf5_calls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hdf5Calls, hdf5_calls_free)

/* An interned name such as "H5Dread", or NULL. */
const char *hdf5_call_of(struct hdf5_calls *calls, uint32_t stack);

/* A trace_phase_inference: gives `open`, `list` and `read` to the stacks in HDF5 calls. */
void hdf5_calls_infer_phases(struct trace *trace);

/* Saves in a trace what names its calls, so that they outlast the library. */
bool hdf5_calls_store(const char *trace_path, GError **error);
