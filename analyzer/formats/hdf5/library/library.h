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
hid_t libhdf5_decode_type(const void *description);
herr_t libhdf5_relax_checks(hid_t file_access, uint64_t checks); /* from 1.14.4 */

/* H5L_info_t of any version. From 1.12 it may hold a token, which starts with the address. */
struct libhdf5_link {
    H5L_type_t type;
    bool has_order;
    int64_t order;
    H5T_cset_t encoding;
    uint64_t address_or_size;
};
typedef herr_t libhdf5_link_visitor(hid_t group, const char *name, const struct libhdf5_link *link,
                                    void *context);
herr_t libhdf5_iterate_links(hid_t group, H5_index_t index, H5_iter_order_t order, hsize_t *start,
                             libhdf5_link_visitor *visit, void *context);

/* H5R_ref_t and its functions, which came with 1.12. */
struct libhdf5_reference {
    uint64_t words[8];
};
herr_t libhdf5_refer_to_object(hid_t start, const char *name, hid_t access,
                               struct libhdf5_reference *made);
herr_t libhdf5_refer_to_region(hid_t start, const char *name, hid_t selection, hid_t access,
                               struct libhdf5_reference *made);
herr_t libhdf5_refer_to_attribute(hid_t start, const char *name, const char *attribute,
                                  hid_t access, struct libhdf5_reference *made);
herr_t libhdf5_destroy_reference(struct libhdf5_reference *reference);
int libhdf5_reference_type(const struct libhdf5_reference *reference);
ssize_t libhdf5_reference_file(const struct libhdf5_reference *reference, char *name, size_t size);
ssize_t libhdf5_reference_attribute(const struct libhdf5_reference *reference, char *name,
                                    size_t size);
hid_t libhdf5_open_referenced(struct libhdf5_reference *reference, hid_t access, hid_t open_access);
hid_t libhdf5_open_region(struct libhdf5_reference *reference, hid_t access, hid_t open_access);

struct libhdf5_symbols {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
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

/* If set, it takes every open() that libhdf5 makes, since a file names other files itself. */
extern int (*libhdf5_opens_by)(const char *path, int flags);

/* As "1.14.6". */
const char *libhdf5_version(void);

/* Why the last call failed, in libhdf5's words; or NULL. Any other call forgets it. */
char *libhdf5_failure(void);
