#pragma once

#include <glib.h>

/*
 * The path of a file that comes with readscope: beside the program in a build folder, or where
 * cmake/Install.cmake puts it under the same prefix. NULL, with an error that says where it is
 * not, otherwise.
 */
char *installed_file_find(const char *name, GError **error);
