/* Finds a command's file, and tells from it which engine can see its reads. */
#pragma once

#include "analyzer/base/base.h"
#include "common/executable.h"

/* In the order of the choices of --engine. */
enum engine {
    ENGINE_AUTO,
    ENGINE_PRELOAD,
    ENGINE_PTRACE,
};

typedef struct program {
    char executable[PATH_MAX]; /* what runs in the end: for a script, its interpreter */
    struct executable file;
    enum engine engine;                 /* the one to use; never ENGINE_AUTO */
    const char *reason;                 /* completes "the program ...": "is linked statically" */
    enum trace_gap gap;                 /* what the shim would miss, or 0 */
    char missing_interpreter[PATH_MAX]; /* why it cannot run at all, or empty */
} Program;

/* Searches PATH as a shell does. On failure, `exit_code` is 126 or 127. */
char *program_find(const char *name, int *exit_code, GError **error);

/* Never fails: a file that cannot be read is taken for an ordinary dynamic program. */
struct program *program_inspect(const char *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, g_free)
