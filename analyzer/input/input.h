/*
 * The one way to read a text file that a user brings. Whether it was gzipped or saved as UTF-16,
 * with or without a byte order mark, its reader gets plain bytes. They need not be valid UTF-8.
 * lines.h and json.h build on this.
 */
#pragma once

#include "analyzer/input/slice.h"

typedef struct input Input;

/* `path` is a file, a pipe, or "-" for standard input. */
struct input *input_open(const char *path, GError **error);

/* For tests and fuzz targets. `data` must outlive the input. */
struct input *input_from_memory(const char *name, const void *data, size_t size, GError **error);

void input_close(struct input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_close)

/* What messages call it: the path, or "standard input". */
const char *input_name(const struct input *input);

/* Up to 16 of the first bytes, for telling formats apart. */
struct slice input_start(const struct input *input);

/* Returns how many bytes it stored, which is `size` until the end; or -1 with an error. */
gssize input_read(struct input *input, void *buffer, size_t size, GError **error);
