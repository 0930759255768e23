/* Runs of only some of a baseline's phases. */
#pragma once

#include "analyzer/gate/snapshot.h"

/*
 * Renames the files of a snapshot that has them by their paths. Each gets the longest end of its
 * path that `baseline`, which may be NULL, has in its phase; or else a portable name among the
 * files of that phase alone.
 */
void partial_name_files(struct snapshot *run, const struct snapshot *baseline,
                        const char *const *folds);

/* Takes out the phases that have one of these names, or match one as a glob. */
void partial_drop_phases(struct snapshot *run, const char *const *globs);

/*
 * Makes a run into the next baseline: it gains the phases that only `baseline`, which may be NULL,
 * has, and its total becomes the sum of its phases. New phases that did nothing are left out.
 */
void partial_complete(struct snapshot *run, const struct snapshot *baseline,
                      const GPtrArray *metrics);

/* How many of the baseline's phases the run lacks. */
unsigned partial_count_absent(const struct snapshot *run, const struct snapshot *baseline);

/* A phase's name is no path, so a slash in it is like any other character. */
bool phase_matches(const char *glob, const char *name);
