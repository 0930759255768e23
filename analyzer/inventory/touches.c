#include "analyzer/inventory/touches.h"

#include "analyzer/inventory/code_map.h"
#include "analyzer/trace/events.h"

#include <inttypes.h>

#define UNKNOWN "(unknown)"

static guint hash_touch(gconstpointer data)
{
    const struct touch *touch = data;
    return touch->file * 0x9e3779b1U + touch->stack;
}

static gboolean same_touch(gconstpointer a, gconstpointer b)
{
    const struct touch *left = a, *right = b;
    return left->file == right->file && left->stack == right->stack;
}

static bool count_events(GPtrArray *all, const struct trace_selection *selection, GError **error)
{
    g_autoptr(GHashTable) known = g_hash_table_new(hash_touch, same_touch);
    g_autoptr(EventReader) reader = event_reader_new(selection, &(struct event_query){0});
    const struct trace_event *events;
    for (size_t count; (count = event_reader_next(reader, &events));)
        for (const struct trace_event *event = events; event < events + count; event++) {
            struct touch key = {.file = event->file, .stack = event->stack};
            struct touch *touch = g_hash_table_lookup(known, &key);
            if (!touch) {
                touch = g_memdup2(&key, sizeof key);
                g_hash_table_add(known, touch);
                g_ptr_array_add(all, touch);
            }
            *(event->kind == EVENT_READ ? &touch->reads : &touch->loads) += event->count;
            touch->bytes += event_bytes(event);
        }
    return event_reader_finish(reader, error);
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
    for (guint i = starts->len; i--;)
        if (g_array_index(starts, uint64_t, i) <= place->offset)
            return g_array_index(starts, uint64_t, i);
    return place->offset;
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

static const char *keep(struct touches *touches, char *text)
{
    const char *kept = g_string_chunk_insert_const(touches->strings, text);
    g_free(text);
    return kept;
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
        origin.function = keep(touches, g_strdup_printf("%s+0x%" PRIx64, library, start));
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
        group = keep(touches, g_strconcat(group, "\n", parts[grouping], NULL));
        touches->groups[grouping][stack] = group;
    }
}

struct touches *touches_gather(const struct trace_selection *selection, GError **error)
{
    guint stack_count = selection->trace->stacks->len;
    g_autoptr(Touches) touches = g_new(struct touches, 1);
    *touches = (struct touches){
        .symbolizer = symbolizer_new(selection->trace),
        .all = g_ptr_array_new_with_free_func(g_free),
        .origins = g_new0(struct stack_origin, stack_count),
        .strings = g_string_chunk_new(4096),
        .starts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    for (int grouping = 0; grouping < GROUPING_COUNT; grouping++)
        touches->groups[grouping] = g_new0(const char *, stack_count);
    if (!count_events(touches->all, selection, error))
        return NULL;
    for (guint i = 0; i < touches->all->len; i++) {
        const struct touch *touch = touches->all->pdata[i];
        if (!touches->groups[BY_SITE][touch->stack])
            name_stack(touches, touch->stack);
    }
    return g_steal_pointer(&touches);
}

void touches_free(struct touches *touches)
{
    for (int grouping = 0; grouping < GROUPING_COUNT; grouping++)
        g_free(touches->groups[grouping]);
    g_hash_table_unref(touches->starts);
    g_string_chunk_free(touches->strings);
    g_free(touches->origins);
    g_ptr_array_unref(touches->all);
    symbolizer_free(touches->symbolizer);
    g_free(touches);
}
