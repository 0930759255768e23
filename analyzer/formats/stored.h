/* Layouts kept in a trace's folder as NAME.map. docs/formats.md describes their bytes. */
#pragma once

#include "analyzer/layout/layout.h"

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
