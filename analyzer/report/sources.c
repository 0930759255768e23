#include "analyzer/report/sources.h"

#include "analyzer/hdf5/recorded.h"
#include "analyzer/streams/spyre/file_layout.h"
#include "analyzer/symbols/hdf5_calls.h"
#include "analyzer/symbols/stack_json.h"

struct trace *report_load_trace(const char *path, GError **error)
{
    return trace_open(path, hdf5_calls_infer_phases, error);
}

struct layout *report_find_layout(const struct trace *trace, const struct trace_file *file,
                                  char **warning)
{
    struct layout *layout = hdf5_recorded_layout(trace, file, warning);
    if (layout || *warning)
        return layout;
    return spyre_layout_of_recorded(file->path, file->size, warning);
}

struct stack_namer {
    const struct trace *trace;
    struct symbolizer *symbolizer;
    struct hdf5_calls *calls;
};

struct stack_namer *stack_namer_new(const struct trace *trace)
{
    struct stack_namer namer = {trace, symbolizer_new(trace), hdf5_calls_new(trace)};
    return g_memdup2(&namer, sizeof namer);
}

char *stack_namer_name(struct stack_namer *namer, enum report_key key, uint32_t stack)
{
    if (key == KEY_API)
        return g_strdup(hdf5_call_of(namer->calls, stack));
    const struct code_place *site = symbolizer_site(namer->symbolizer, stack);
    return site ? g_strdup(site->name) : NULL;
}

char *stack_namer_json(struct stack_namer *namer, uint32_t stack)
{
    return stack_json(namer->symbolizer, namer->trace, stack);
}

void stack_namer_finish(struct stack_namer *namer, struct trace_selection *selection)
{
    symbolizer_warn(namer->symbolizer, selection);
    symbolizer_free(namer->symbolizer);
    hdf5_calls_free(namer->calls);
    g_free(namer);
}
