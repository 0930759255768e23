#pragma once

/* A C++ or Rust name as it was written, or NULL if `symbol` is not mangled. Free it with g_free. */
char *demangle(const char *symbol);
