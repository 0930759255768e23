/* The id by which the `record` commands of one parallel job know each other's trace. */
#pragma once

#include "analyzer/base/error.h"

bool run_id_check(const char *job, GError **error);

/* `job` if it is given; else the MPI or Slurm job, when that has several ranks; else random. */
char *run_id_choose(const char *job, char *const *environment, GError **error);
