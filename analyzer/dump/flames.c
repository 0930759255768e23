#include "analyzer/dump/dump.h"

#include "analyzer/scan/scan.h"
#include "analyzer/symbols/symbolizer.h"

struct stack_weight {
    uint64_t of[FOLDED_TIME + 1];
    uint32_t process; /* any that had the stack: they all ran one program */
};

static bool weigh_stacks(void *state, const struct trace_event *events, size_t count)
{
    FOR_EACH_IN(event, events, count) {
        struct stack_weight *stack = (struct stack_weight *)state + event->stack;
        stack->of[FOLDED_BYTES] += event_bytes(event);
        stack->of[FOLDED_COUNT] += event->kind == EVENT_FAULT ? 0 : event->count;
        stack->of[FOLDED_TIME] += event->duration_ns;
        stack->process = event->process;
    }
    return true;
}

/* The form has no way to quote its separator. */
static void append_name(GString *line, const char *name)
{
    if (line->len)
        g_string_append_c(line, ';');
    size_t start = line->len;
    escape_terminal(line, name);
    g_strdelimit(line->str + start, ";", ':');
}

static void append_place(GString *line, const struct code_place *place)
{
    for (guint i = place->frames->len; i-- > place->own_frame;) {
        const char *function = place_frame(place, i)->function;
        append_name(line, function ? function : place->address);
    }
}

static char *fold(struct symbolizer *symbolizer, const struct trace *trace, uint32_t stack,
                  uint32_t process)
{
    GString *line = g_string_new(NULL);
    const char *program = trace_process(trace, process)->program;
    uint32_t depth = trace_stack(trace, stack)->depth;
    append_name(line, depth && *program ? program : "[unknown]");
    g_autoptr(GArray) frames = array_of(struct mixed_frame);
    struct mixed_frame frame;
    for (struct mixed_walk walk = mixed_walk_of(trace, stack); mixed_walk_next(&walk, &frame);)
        g_array_append_val(frames, frame);
    for (guint i = frames->len; i-- > 0;) {
        frame = g_array_index(frames, struct mixed_frame, i);
        g_autofree char *name = frame.python.file ? python_frame_name(frame.python) : NULL;
        if (name)
            append_name(line, name);
        else
            append_place(line, symbolizer_place(symbolizer, stack, frame.native));
    }
    return g_string_free(line, FALSE);
}

static gboolean write_line(void *line, void *weight, void *out)
{
    fprintf(out, "%s %" PRIu64 "\n", (const char *)line, *(uint64_t *)weight);
    return FALSE;
}

bool dump_folded(struct trace_selection *selection, unsigned kinds, enum folded_weight weight,
                 FILE *out, GError **error)
{
    const struct trace *trace = selection->trace;
    g_autofree struct stack_weight *stacks = g_new0(struct stack_weight, trace->stacks->len);
    if (!scan_for((struct sink){selection, .kinds = kinds, .state = stacks, .add = weigh_stacks},
                  NULL, error))
        return false;

    g_autoptr(Symbolizer) symbolizer = symbolizer_new(trace);
    g_autoptr(GTree) lines = g_tree_new_full(compare_text_keys, NULL, g_free, NULL);
    for (uint32_t stack = 0; stack < trace->stacks->len; stack++) {
        if (!stacks[stack].of[weight])
            continue;
        char *line = fold(symbolizer, trace, stack, stacks[stack].process);
        const uint64_t *earlier = g_tree_lookup(lines, line);
        stacks[stack].of[weight] += earlier ? *earlier : 0;
        g_tree_insert(lines, line, &stacks[stack].of[weight]);
    }
    progress_give_way(out);
    g_tree_foreach(lines, write_line, out);

    symbolizer_warn(symbolizer, selection);
    if (!trace->has_stacks)
        trace_selection_warn(selection, false,
                             "stacks end at the caller; record with --stacks for whole ones");
    return true;
}
