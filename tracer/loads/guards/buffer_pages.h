/* Guards memory that the program is already using. */
#pragma once

#include <stdint.h>

/* Locked. Guards the pages of these bytes. Returns why some could not be, or NULL. */
const char *buffer_pages_guard(uintptr_t start, uintptr_t end);
