/* The regular files in a folder and below it. */
#pragma once

#include "analyzer/base/base.h"

/* False stops the walk. */
typedef bool folder_visitor(void *context, const char *path, uint64_t size, GError **error);

/* In the order of their names, with numbers by value. It follows links, but not round a loop. */
bool folder_visit_files(const char *folder, folder_visitor *visit, void *context, GError **error);
