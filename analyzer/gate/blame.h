/* Names the line of code behind a change, in a trace that has stacks. */
#pragma once

#include "analyzer/gate/diff.h"
#include "analyzer/gate/verdict.h"

/* Each counts a trace again, by caller, and only if there is something to explain. */
void verdict_blame(struct verdict *verdict, const struct measuring *how);
void diff_blame(struct diff *diff, const struct measuring *how);
