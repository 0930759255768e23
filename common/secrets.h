/* Keeps what may be a credential out of a trace. They edit in place, and never lengthen. */
#pragma once

#include "arch/libc.h"

/* A library may try a URL as a file's name first. This drops its user, password and query. */
void hide_secrets_of_url(char *text);

/* wget names a file for its URL, query and all. */
void hide_query_of_name(char *path);

/*
 * For a run whose requests are recorded. Of arguments that each end with a zero byte, it keeps the
 * program, files, the names of options and URLs; the others become "*". Returns their new size.
 */
size_t hide_secrets_of_command(char *words, size_t size);
