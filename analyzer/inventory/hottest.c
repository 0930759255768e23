#include "analyzer/inventory/decoder.h"
#include "analyzer/inventory/touches.h"

struct hot_instruction {
    const struct code_place *place;
    bool is_call; /* the place is within it rather than at its start */
    struct report_counts counts;
};

static int compare_heat(const void *a, const void *b)
{
    const struct hot_instruction *left = *(void *const *)a, *right = *(void *const *)b;
    return COMPARE(right->counts.reads + right->counts.loads,
                   left->counts.reads + left->counts.loads)
               ?: strcmp(left->place->address, right->place->address);
}

static GPtrArray *rank_instructions(struct touches *touches, const struct trace *trace)
{
    GPtrArray *ranked = pointers_freed_by(g_free);
    g_autoptr(GHashTable) by_place = g_hash_table_new(NULL, NULL);
    FOR_EACH(const struct touch, touch, touches->all) {
        if (!trace_stack(trace, touch->stack)->depth)
            continue;
        const struct code_place *place =
            touch->counts.loads ? symbolizer_place(touches->symbolizer, touch->stack, 0)
                                : touches->origins[touch->stack].site;
        struct hot_instruction *hot = g_hash_table_lookup(by_place, place);
        if (!hot) {
            hot = on_heap((struct hot_instruction){place, .is_call = !touch->counts.loads});
            g_hash_table_insert(by_place, (void *)place, hot);
            g_ptr_array_add(ranked, hot);
        }
        counts_add(&hot->counts, &touch->counts);
    }
    g_ptr_array_sort(ranked, compare_heat);
    return ranked;
}

static void add_instruction(struct table *table, struct touches *touches,
                            const struct hot_instruction *hot)
{
    const struct code_place *place = hot->place;
    uint64_t offset = place->offset;
    if (place->binary && hot->is_call)
        offset =
            instruction_around(place->binary->file, touches_function_start(touches, place), offset);
    g_autofree char *text = place->binary ? disassemble(place->binary->file, offset) : NULL;
    g_autofree char *library = place->library ? g_path_get_basename(place->library) : NULL;
    g_autofree char *address =
        g_strdup_printf("%s%s0x%" PRIx64, library ? library : "", library ? "+" : "", offset);
    table_add_row(table, cell_text(text), cell_count(hot->counts.reads),
                  cell_count(hot->counts.loads), cell_bytes(report_bytes(&hot->counts)),
                  cell_text(place->name), cell_text(address), cell_path(place->library),
                  cell_id(offset));
}

void hottest_describe(struct touches *touches, const struct trace *trace, size_t top,
                      struct document *document)
{
    struct table *table = document_add_table(document, "instructions", "Hottest instructions");
    table_add_columns(
        table, {"instruction", "instruction", 0}, {"reads", "reads", COLUMN_HIDE_IF_EMPTY},
        {"loads", "loads", COLUMN_HIDE_IF_EMPTY}, {"bytes", "bytes", 0}, {"site", "in", 0},
        {NULL, "address", COLUMN_OPTIONAL}, {"library", NULL, 0}, {"address", NULL, 0});
    g_autoptr(GError) error = NULL;
    if (!capstone_load(&error))
        print_warning("%s", error->message);
    g_autoptr(GPtrArray) ranked = rank_instructions(touches, trace);
    for (guint i = 0; i < ranked->len && (!top || i < top); i++)
        add_instruction(table, touches, ranked->pdata[i]);
}
