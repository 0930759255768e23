#include "analyzer/report/sources.h"

#include "analyzer/hdf5/recorded.h"

#include <inttypes.h>

struct trace *report_load_trace(const char *path, GError **error)
{
    return trace_open(path, NULL, error);
}

struct layout *report_find_layout(const struct trace *trace, const struct trace_file *file,
                                  char **warning)
{
    return hdf5_recorded_layout(trace, file, warning);
}

struct stack_namer {
    const struct trace *trace;
};

struct stack_namer *stack_namer_new(const struct trace *trace)
{
    return g_memdup2(&(struct stack_namer){trace}, sizeof(struct stack_namer));
}

char *stack_namer_name(struct stack_namer *namer, enum report_key key, uint32_t index)
{
    const struct trace_stack *stack = trace_stack(namer->trace, index);
    if (key != KEY_SITE || !stack->depth)
        return NULL;
    return g_strdup_printf("0x%" PRIx64, stack->addresses[stack->depth - 1]);
}

void stack_namer_finish(struct stack_namer *namer, struct trace_selection *selection)
{
    (void)selection;
    g_free(namer);
}
