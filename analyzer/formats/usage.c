#include "analyzer/formats/usage.h"

enum {
    LEAST_REPEATED_BYTES = 64 << 10,
    LARGEST_READ_AHEAD = 128 << 10,
    LEAST_METADATA_PASSES = 3,
    MOST_COPIES = 4, /* more passes over a mapping are taken for computing on it */
    SPREAD_STEP = 4096,
};

void *usage_start(UNUSED const struct trace *trace, const struct layout *layout,
                  UNUSED const void *settings, UNUSED const char **why_not)
{
    size_t count = layout_block_count(layout);
    const struct layout_block *last = count ? &layout_blocks(layout)[count - 1] : NULL;
    return on_heap((struct usage){
        layout, g_new0(struct block_usage, count),
        .tail_end = last && last->kind == LAYOUT_METADATA ? last->offset + last->length : 0});
}

void usage_free(void *state)
{
    struct usage *usage = state;
    free_all(usage->blocks, usage);
}

static struct block_usage *use_by(struct usage *usage, size_t block, uint32_t process)
{
    struct block_usage *use = &usage->blocks[block];
    if (use->process != process)
        use->read_here = use->loaded_here = 0;
    use->process = process;
    return use;
}

static void add_read(struct usage *usage, const struct trace_event *event)
{
    const struct layout *layout = usage->layout;
    uint64_t end = event->offset + event->length;
    bool jumps = event->offset != usage->last_end || event->opening != usage->last_opening;
    bool is_small = event->length <= LARGEST_READ_AHEAD;
    bool is_for_metadata = jumps || layout_at(layout, event->offset).kind == LAYOUT_METADATA;
    bool is_for_tail =
        jumps && is_small && event->offset > 0 && usage->tail_end && end >= usage->tail_end;
    usage->last_end = end;
    usage->last_opening = event->opening;

    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(layout, event->offset, event->length);
         layout_next(&at, &piece);) {
        if (piece.block == LAYOUT_NO_BLOCK)
            continue;
        struct block_usage *use = use_by(usage, piece.block, event->process);
        use->reads += piece.offset == event->offset;
        use->read_bytes += piece.length;
        use->was_sought |= jumps && event->offset > 0;
        /* A buffer, or a guess at a footer's length, takes along bytes that nobody asked for. */
        bool is_wanted = piece.kind == LAYOUT_METADATA
                             ? is_for_metadata
                             : !is_small || (!is_for_tail && piece.length > event->length / 2);
        use->read_here += is_wanted ? piece.length : 0;
        use->most_read = MAX(use->most_read, use->read_here);
    }
}

static void add_loads(struct usage *usage, const struct trace_event *event)
{
    if (!event_is_contiguous(event)) {
        bool is_spread = event_step(event) >= SPREAD_STEP && event->count >= MANY_READS &&
                         event->length <= SPREAD_STEP / 16;
        usage->spread_loads += is_spread ? event->count : 0;
        usage->spread_bytes += is_spread ? event_bytes(event) : 0;
        return;
    }
    struct layout_piece piece;
    for (struct layout_cursor at =
             layout_split(usage->layout, event_lowest_offset(event), event_extent(event));
         layout_next(&at, &piece);) {
        if (piece.block == LAYOUT_NO_BLOCK)
            continue;
        struct block_usage *use = use_by(usage, piece.block, event->process);
        use->loaded_here += piece.length;
        use->most_loaded = MAX(use->most_loaded, use->loaded_here);
    }
}

void usage_add(void *state, const struct trace_event *event)
{
    if (event->kind == EVENT_LOAD)
        add_loads(state, event);
    else
        add_read(state, event);
}

void usage_sum_add(struct usage_sum *sum, const struct layout_block *block,
                   const struct block_usage *use)
{
    sum->blocks++;
    sum->bytes += block->length;
    sum->blocks_read += use->read_bytes > 0;
    sum->reads += use->reads;
    sum->was_sought |= use->was_sought;
    sum->read_bytes += use->read_bytes;
}

struct usage_sum usage_of_structure(const struct usage *usage, const char *structure)
{
    uint32_t name = structure ? names_find(&usage->layout->names, structure) : NO_SUCH_NAME;
    struct usage_sum sum = {0};
    FOR_EACH_USE(block, use, usage)
    if (structure ? block->structure == name : block->kind == LAYOUT_RAW)
        usage_sum_add(&sum, block, use);
    return sum;
}

struct usage_sum *usage_of_objects(const struct usage *usage)
{
    struct usage_sum *sums = g_new0(struct usage_sum, layout_name_count(usage->layout));
    FOR_EACH_USE(block, use, usage)
    if (block->kind == LAYOUT_RAW)
        usage_sum_add(&sums[block->object], block, use);
    return sums;
}

static const char *object_or_null(const struct usage *usage, uint32_t object)
{
    return object == LAYOUT_NO_OBJECT ? NULL : layout_name(usage->layout, object);
}

void find_metadata_read_again(const struct usage *usage, const char *structure, const char *fix,
                              GArray *findings)
{
    uint32_t name = names_find(&usage->layout->names, structure);
    const struct layout_block *worst = NULL;
    uint64_t passes = 0, repeated_blocks = 0;
    FOR_EACH_USE(block, use, usage)
    {
        uint64_t times = block->structure == name ? use->most_read / block->length : 0;
        repeated_blocks += times >= LEAST_METADATA_PASSES;
        worst = times > passes ? block : worst;
        passes = MAX(passes, times);
    }
    if (!worst || repeated_blocks <= usage_of_structure(usage, structure).blocks_read / 2)
        return;
    uint64_t repeated = (passes - 1) * worst->length;
    array_add(findings,
              (struct finding){
                  .kind = "metadata-read-again",
                  .object = object_or_null(usage, worst->object),
                  .summary = g_strdup_printf("the %s is fetched again and again", structure),
                  .evidence = g_strdup_printf(
                      "One process read its %s, at offset %" PRIu64 ", %s times. From a server, "
                      "each time is a request to wait for before any data can be asked for.",
                      human_size(worst->length).text, worst->offset, human_count(passes).text),
                  .fix = g_strdup(fix),
                  .measures = {{"times", passes}, {"repeated_bytes", repeated}}});
}

void find_data_read_again(const struct usage *usage, const char *noun, bool with_loads,
                          const char *fix, GArray *findings)
{
    g_autofree uint64_t *repeated = g_new0(uint64_t, layout_name_count(usage->layout));
    uint64_t total = 0, objects = 0, most_passes = 0;
    uint32_t worst = LAYOUT_NO_OBJECT;
    FOR_EACH_USE(block, use, usage)
    {
        uint64_t copies = use->most_loaded / block->length;
        uint64_t passes =
            MAX(use->most_read / block->length, with_loads && copies <= MOST_COPIES ? copies : 0);
        if (block->kind != LAYOUT_RAW || passes < 2)
            continue;
        objects += !repeated[block->object];
        repeated[block->object] += (passes - 1) * block->length;
        total += (passes - 1) * block->length;
        most_passes = MAX(most_passes, passes);
        worst = repeated[block->object] > repeated[worst] ? block->object : worst;
    }
    if (total < LEAST_REPEATED_BYTES)
        return;
    const char *name = layout_name(usage->layout, worst);
    array_add(
        findings,
        (struct finding){
            .kind = "data-read-again",
            .object = name,
            .summary = objects == 1
                           ? g_strdup_printf("the data of %s is read more than once", name)
                           : g_strdup_printf("%s %ss are read more than once, %s most of all",
                                             human_count(objects).text, noun, name),
            .evidence = g_strdup_printf(
                "One process took the same data up to %s times, which is %s more than once "
                "would be.",
                human_count(most_passes).text, human_size(total).text),
            .fix = g_strdup(fix),
            .measures = {{"times", most_passes}, {"repeated_bytes", total}, {"objects", objects}}});
}

void find_small_chunks(struct small_chunks small, GArray *findings)
{
    if (small.chunks < MANY_READS || small.chunk_bytes == 0 || small.chunk_bytes >= small.least)
        return;
    array_add(
        findings,
        (struct finding){
            .kind = "small-chunks",
            .object = small.object,
            .summary = g_strdup_printf("the %s%s%s are too small", small.plural_noun,
                                       small.object ? " of " : "", small.object ?: ""),
            .evidence = g_strdup_printf(
                "%s of them were fetched, in %s read%s. Each holds %s before compression, "
                "where %s is the least that repays its place in the index and a request.",
                human_count(small.chunks).text, human_count(small.reads).text, plural(small.reads),
                human_size(small.chunk_bytes).text, human_size(small.least).text),
            .fix = g_strdup(small.fix),
            .measures = {{"chunks", small.chunks},
                         {"chunk_bytes", small.chunk_bytes},
                         {"reads", small.reads}}});
}
