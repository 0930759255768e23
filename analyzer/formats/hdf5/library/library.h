/*
 * libhdf5 for the helper programs, loaded as they run, so that one build works with any version
 * from 1.10 to 2.x. Include this in place of <hdf5.h>, and call libhdf5_load() first. Each name in
 * symbols.inc then stands for the loaded library's own; any other is a link error.
 *
 * Structures and enumerations are those of the headers at build time, so use only what all
 * versions agree on. H5O_info_t, H5L_info_t, and H5I_type_t after H5I_DATASET, are not such.
 */
#pragma once

#include <glib.h>
#include <hdf5.h>
#include <stdbool.h>

/* The headers' constants would ask the library to abort unless it is of their version. */
#undef H5CHECK
#undef H5OPEN
#define H5CHECK
#define H5OPEN

/* Functions whose names differ between versions, in their forms of 1.10. */
typedef herr_t libhdf5_visitor(hid_t start, const char *name, const void *info, void *context);
herr_t libhdf5_visit_by_name(hid_t start, const char *name, H5_index_t index, H5_iter_order_t order,
                             libhdf5_visitor *visit, void *context, hid_t link_access);
herr_t libhdf5_read_chunk(hid_t dataset, hid_t transfer, const hsize_t *corner,
                          uint32_t *filter_mask, void *buffer);

struct libhdf5_symbols {
#define SYMBOL(name) __typeof__(name) *name;
#define OPTIONAL(name, ...) SYMBOL(name)
#define RENAMED(name, ...) SYMBOL(name)
#include "analyzer/formats/hdf5/library/symbols.inc"
#undef SYMBOL
#undef OPTIONAL
#undef RENAMED
};
extern struct libhdf5_symbols libhdf5;

/* Made from symbols.inc: a line such as "#define H5Fopen (*libhdf5.H5Fopen)" for each name. */
#ifndef LIBHDF5_KEEP_NAMES
#include "libhdf5_names.inc"
#endif

#define LIBHDF5_HAS(name) (&(name) != NULL)

/* `place` is the library, or a folder that has it, or has it in lib; "" asks for the default. */
bool libhdf5_load(const char *place, GError **error);

/* As "1.14.6". */
const char *libhdf5_version(void);

/* Why the last call failed, in libhdf5's words; or NULL. Any other call forgets it. */
char *libhdf5_failure(void);
