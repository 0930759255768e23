/* The environment variables through which `record`, or a user, tells the shim what to do. */
#pragma once

#include "common/trace/format.h"

#define SHIM_LIBRARY_NAME "libreadscope.so"

#define ENV_OUTPUT "READSCOPE_OUTPUT"     /* the trace folder */
#define ENV_LOADS "READSCOPE_LOADS"       /* as for --loads */
#define ENV_BUFFERS "READSCOPE_BUFFERS"   /* bytes, in decimal */
#define ENV_WATCH "READSCOPE_WATCH"       /* globs, one to a line */
#define ENV_STACKS "READSCOPE_STACKS"     /* 1 for whole stacks */
#define ENV_DEADLINE "READSCOPE_DEADLINE" /* when recording stops: ns on the monotonic clock */
#define ENV_PHASE "READSCOPE_PHASE"       /* the phase to start in */
#define ENV_ORIGIN "READSCOPE_ORIGIN" /* tells one `record` command's processes from another's */

#define ENV_HTTP "READSCOPE_HTTP"     /* 1 to record requests */
#define ENV_SERVER "READSCOPE_SERVER" /* of --serve: its port, a colon, its folder of claims */

/* Where the command finds the server of --serve, and what a trace calls that. */
#define ENV_URL "READSCOPE_URL"
#define SERVED_ORIGIN "http://readscope"

/* For a `readscope` that a traced program starts: the shim does not follow it. */
#define ENV_UNTRACED "READSCOPE_UNTRACED"

/* What an inherited seccomp filter forbids the shim: a sum of enum shim_use. */
#define ENV_BARRED "READSCOPE_BARRED"

/* How many of LD_PRELOAD's last entries are ours, where that is more than the shim itself. */
#define ENV_PRELOAD_ADDED "READSCOPE_PRELOAD_ADDED"

#define UNGUARDED_UNDER(supervisor)                                                                \
    "loads are missing, because the program ran under " supervisor                                 \
    ", where mappings and buffers are left unguarded; record it on its own to count them"

static inline const char *load_mode_name(enum trace_load_mode mode)
{
    static const char *const NAMES[] = {[TRACE_LOADS_OFF] = "off",
                                        [TRACE_LOADS_STEP] = "step",
                                        [TRACE_LOADS_FAST] = "fast",
                                        [TRACE_LOADS_PAGE] = "page",
                                        [TRACE_LOADS_AUTO] = "auto"};
    return NAMES[mode];
}
