/* Loads a library that few commands need, so that the others do not pay for it as they start. */
#pragma once

#include "analyzer/base/base.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define LIBRARY_MEMBER(prefix, name) __typeof__(prefix##name) *name;
#define LIBRARY_NAME(prefix, name) #prefix #name,

/* Fills `functions`, a struct of LIBRARY_MEMBERs, by their `names`, which end with NULL. */
bool library_load(const char *file, const char *const *names, void *functions, GError **error);
