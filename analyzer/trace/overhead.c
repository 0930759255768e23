/* What tracing cost the run, and what `--loads auto` gave up to cut that. */
#include "analyzer/trace/overhead.h"

#include "analyzer/trace/selection.h"
#include "analyzer/trace/store.h"

static const uint64_t LEAST_WORTH_TELLING_NS = 250000000;
static const guint MOST_NAMED = 5;

bool overhead_is_heavy(uint64_t overhead_ns, uint64_t run_ns)
{
    return overhead_ns > run_ns / 2 && overhead_ns >= LEAST_WORTH_TELLING_NS;
}

const char *overhead_remedy(const struct trace_file_header *header)
{
    bool is_exact = header->load_mode == TRACE_LOADS_FAST || header->load_mode == TRACE_LOADS_STEP;
    if (header->buffer_threshold)
        return "record with --loads page, or a larger --buffers";
    if (is_exact && header->flags & TRACE_LOADED_EXACTLY)
        return "record with --loads auto";
    if (header->has_stacks)
        return "record without --stacks";
    if (header->role == TRACE_ROLE_PTRACE && (is_exact || header->load_mode == TRACE_LOADS_OFF))
        return "record with --engine preload, if the program is linked dynamically";
    return header->load_mode == TRACE_LOADS_OFF ? "have the program make fewer calls or processes"
                                                : "record with --loads off, if reads are enough";
}

struct delay {
    uint64_t start_ns, end_ns;
};

/* Processes that were slowed side by side count once: each one's cost is put at its end. */
void overhead_sum(struct trace *trace)
{
    g_autoptr(GArray) delays = array_of(struct delay);
    FOR_EACH(const struct image, image, trace->store->images) {
        const struct trace_file_header *header = &image->header;
        uint64_t end_ns = MIN(header->overhead_until_ns + image->clock_shift, trace->duration_ns);
        if (header->overhead_ns)
            array_add(delays, (struct delay){end_ns - MIN(header->overhead_ns, end_ns), end_ns});
    }
    g_array_sort(delays, compare_by_start);
    uint64_t reached_ns = 0;
    FOR_EACH(const struct delay, delay, delays) {
        uint64_t from_ns = MAX(delay->start_ns, reached_ns);
        reached_ns = MAX(delay->end_ns, reached_ns);
        trace->overhead_ns += reached_ns - from_ns;
    }
}

static void warn_of_pages(struct trace_selection *selection)
{
    const GPtrArray *sentences = selection->trace->store->paged;
    for (guint i = 0; i < MIN(sentences->len, MOST_NAMED); i++)
        trace_selection_warn(selection, false, "approximate: %s",
                             (const char *)sentences->pdata[i]);
    if (sentences->len > MOST_NAMED)
        trace_selection_warn(selection, false, "approximate: %s more like the above",
                             human_count(sentences->len - MOST_NAMED).text);
}

void warn_of_overhead(struct trace_selection *selection)
{
    const struct trace *trace = selection->trace;
    warn_of_pages(selection);
    if (!overhead_is_heavy(trace->overhead_ns, trace->duration_ns))
        return;
    const struct image *worst = store_image(trace->store, 0);
    FOR_EACH(const struct image, image, trace->store->images)
        worst = image->header.overhead_ns > worst->header.overhead_ns ? image : worst;
    trace_selection_warn(selection, false,
                         "slowed: tracing took about %s of this run's %s, so its times and stage "
                         "latencies are too long, though its counts hold; %s",
                         human_duration(trace->overhead_ns / 1e9).text,
                         human_duration(trace->duration_ns / 1e9).text,
                         overhead_remedy(&worst->header));
}
