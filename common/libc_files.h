/* Which libraries make up libc. An access is charged to the first frame outside them. */
#pragma once

#include <stdbool.h>

bool path_is_libc(const char *path);
