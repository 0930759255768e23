#include "analyzer/inventory/touches.h"

#include "analyzer/inventory/decoder.h"

#define UNKNOWN "(unknown)"

static bool add_events(void *state, const struct trace_event *events, size_t count)
{
    struct touches *touches = state;
    FOR_EACH_IN(event, events, count) {
        uint32_t number =
            id_map_number(&touches->numbers, (uint64_t)event->file << 32 | event->stack);
        if (number == touches->all->len)
            array_add(touches->all, (struct touch){event->file, .stack = event->stack});
        counts_add_portion(&touch_at(touches, number)->counts,
                           (struct portion){event, event->count, .bytes = event_bytes(event)});
    }
    return true;
}

uint64_t touches_function_start(struct touches *touches, const struct code_place *place)
{
    if (!place->binary)
        return place->offset;
    GArray *starts = g_hash_table_lookup(touches->starts, place->binary);
    if (!starts) {
        starts = function_starts_of(place->binary);
        g_hash_table_insert(touches->starts, place->binary, starts);
    }
    const uint64_t *start = last_starting_by(starts, place->offset);
    return start ? *start : place->offset;
}

/* What a standard library inlines is work for whoever maintains the function around it. */
static const struct source_frame *maintained_frame(const struct code_place *place)
{
    for (guint i = place->own_frame;; i++) {
        const struct source_frame *frame = place_frame(place, i);
        bool is_standard =
            frame->file &&
            (g_str_has_prefix(frame->file, "/usr/") || g_str_has_prefix(frame->file, "/rustc/") ||
             strstr(frame->file, "/include/c++/")) &&
            !g_str_has_prefix(frame->file, "/usr/src/") &&
            !g_str_has_prefix(frame->file, "/usr/local/");
        if (!is_standard || i + 1 == place->frames->len)
            return frame;
    }
}

static struct stack_origin origin_of(struct touches *touches, const struct code_place *site)
{
    if (!site)
        return (struct stack_origin){NULL, UNKNOWN, UNKNOWN, UNKNOWN, 0};
    const struct source_frame *frame = maintained_frame(site);
    struct stack_origin origin = {site, site->library ? site->library : "(generated code)",
                                  frame->file ? frame->file : UNKNOWN, frame->function,
                                  frame->line};
    if (!origin.function) {
        g_autofree char *library = g_path_get_basename(origin.library);
        uint64_t start = touches_function_start(touches, site);
        g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, library, start);
        origin.function = intern_name(name);
    }
    return origin;
}

static void name_stack(struct touches *touches, uint32_t stack)
{
    const struct stack_origin *origin = &touches->origins[stack];
    touches->origins[stack] = origin_of(touches, symbolizer_site(touches->symbolizer, stack));
    /* Each group lies within the one before it, so static functions of one name stay apart. */
    const char *parts[GROUPING_COUNT] = {origin->library, origin->source, origin->function,
                                         origin->site ? origin->site->name : UNKNOWN};
    const char *group = "";
    for (int grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        g_autofree char *name = g_strconcat(group, "\n", parts[grouping], NULL);
        touches->groups[grouping][stack] = group = intern_name(name);
    }
}

static bool name_stacks(void *state, UNUSED GError **error)
{
    struct touches *touches = state;
    FOR_EACH(struct touch, touch, touches->all)
        if (!touches->groups[BY_SITE][touch->stack])
            name_stack(touches, touch->stack);
    return true;
}

struct touches *touches_start(struct scan *scan, const struct trace_selection *selection)
{
    guint stack_count = selection->trace->stacks->len;
    struct touches *touches = on_heap((struct touches){
        .symbolizer = symbolizer_new(selection->trace),
        .all = array_of(struct touch),
        .origins = g_new0(struct stack_origin, stack_count),
        .starts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    });
    for (int grouping = 0; grouping < GROUPING_COUNT; grouping++)
        touches->groups[grouping] = g_new0(const char *, stack_count);
    scan_add(scan,
             (struct sink){selection, .state = touches, .add = add_events, .finish = name_stacks});
    return touches;
}

void touches_free(struct touches *touches)
{
    for (int grouping = 0; grouping < GROUPING_COUNT; grouping++)
        g_free(touches->groups[grouping]);
    free_all(touches->starts, touches->origins, touches->all);
    id_map_clear(&touches->numbers);
    symbolizer_free(touches->symbolizer);
    g_free(touches);
}
