/* Sets up the environment that makes a command load libreadscope.so. */
#pragma once

#include "analyzer/symbols/program.h"
#include "tracer/ptrace/engine.h"

/* This process's environment with the shim's variables added, or NULL. */
char **shim_environment(const struct engine_settings *settings, const struct program *program,
                        GError **error);
