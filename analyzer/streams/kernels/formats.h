/* Names the formats that people mistake for the two that are read. */
#pragma once

#include "analyzer/input/input.h"

/* Fails if the first bytes show something other than JSON. */
bool kernel_format_check_start(const struct input *input, GError **error);

/* Sets the error for a file that is `what`, such as "an SQLite database". Returns false. */
bool kernel_format_refuse(const struct input *input, const char *what, GError **error);
