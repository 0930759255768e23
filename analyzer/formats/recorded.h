/* The layouts of a trace's files, as they were when it was recorded. */
#pragma once

#include "analyzer/formats/format.h"
#include "analyzer/trace/trace.h"

/* All zeros for a file that is as it was, and of no known format. */
typedef struct recorded_layout {
    struct layout *layout; /* or NULL */
    /*
     * Why there is no layout, or not a whole one, for a file of a known format: it changed,
     * vanished, cannot be read or is damaged. With a layout that is not partial it is a remark.
     */
    char *warning;
    /* With no layout, and for any format or none: "has vanished since it was recorded". */
    const char *change;
    const struct file_format *format; /* by its content or else its name; or NULL */
} RecordedLayout;

struct layout_wanted {
    const char *const *among; /* a file of any other format is taken to be of none */
    bool if_cheap;            /* beside the program's own reads of the file */
};

/* From the map that the trace carries, or else from the file. It may run on any thread. */
struct recorded_layout recorded_layout_find(const struct trace *trace,
                                            const struct trace_file *file,
                                            struct layout_wanted wanted);

/* From the file alone. */
struct recorded_layout recorded_layout_of_file(const struct trace_file *file);

/* Whether objects that the file has cannot be named. */
static inline bool recorded_layout_is_faulty(const struct recorded_layout *found)
{
    return found->warning && (!found->layout || found->layout->is_partial);
}

/* Steal what should outlast this. */
void recorded_layout_clear(struct recorded_layout *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordedLayout, recorded_layout_clear)

/*
 * All objects of the store in a folder, as a layout that has each one's metadata and raw data in a
 * block each. From the trace's map of it, or else from the folder as it is now.
 */
struct layout *recorded_store_find(const struct trace *trace, const struct file_format *format,
                                   const char *folder, GError **error);

/* The folder of the store that a file with this layout, or NULL, is part of: a new string, or NULL.
 */
char *recorded_store_of(const struct trace_file *file, const struct layout *layout);

struct saved_maps {
    unsigned saved;
    unsigned missed; /* files that could not be mapped; each got a warning */
};

/* Makes the trace carry the map of each file that was read: of one format, or of all for NULL. */
bool recorded_layouts_save(const struct trace *trace, const struct file_format *only,
                           struct saved_maps *result, GError **error);

/* Layouts kept in a trace's folder as NAME.map. docs/formats.md describes their bytes. */

/* Which file a layout describes, and in which state. */
struct file_state {
    const char *path;
    uint64_t size;
    uint64_t modified_ns;
};

/* `warning` is what mapping the file had to say, or NULL. */
GByteArray *stored_map_encode(const struct layout *layout, struct file_state file,
                              const char *warning);

/* Fails for a map that is damaged, too new, or of another file or state. */
struct layout *stored_map_decode(const uint8_t *data, size_t size, struct file_state file,
                                 char **warning, GError **error);

bool stored_map_save(const char *folder, const struct layout *layout, struct file_state file,
                     const char *warning, GError **error);

/* NULL, with no error, if the folder has no map of this file. */
struct layout *stored_map_load(const char *folder, struct file_state file, char **warning,
                               GError **error);
