#include "analyzer/scan/scan.h"

enum {
    USUAL_MEMORY = 256 << 20,
    USUAL_STEPS = 1 << 28,
    STEPS_FOR_EACH_EVENT = 64,
};

static uint64_t size_from(const char *variable, uint64_t usual)
{
    const char *text = g_getenv(variable);
    uint64_t size;
    return text && parse_size(text, &size, NULL) ? size : usual;
}

uint64_t scan_memory_limit(void)
{
    return size_from("READSCOPE_MEMORY", USUAL_MEMORY);
}

uint64_t scan_step_limit(const struct trace *trace)
{
    return size_from("READSCOPE_STEPS", USUAL_STEPS + STEPS_FOR_EACH_EVENT * trace->event_count);
}

bool fail_step_limit(GError **error, const struct trace *trace, const char *cause)
{
    return fail(error,
                "%s: counting it takes more than the limit of %s steps, since %s; choose fewer "
                "events with --exclude, or raise the limit with READSCOPE_STEPS",
                trace->path, human_count(scan_step_limit(trace)).text, cause);
}
