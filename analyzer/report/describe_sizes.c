/* The histogram of read sizes. */
#include "analyzer/report/describe.h"

static const int MOST_BARS = 5; /* beside the one for empty reads */

struct bar {
    uint64_t least, most;
    uint64_t reads, bytes;
};

/* Joins buckets `width` at a time, leaves out empty bars, and returns how many there are. */
static unsigned gather_bars(const struct report *report, unsigned width, struct bar *bars)
{
    unsigned count = 0;
    for (unsigned first = 1; first < SIZE_BUCKETS; first += width) {
        struct bar bar = {.least = 1ULL << (first - 1)};
        for (unsigned bucket = first; bucket < MIN(first + width, SIZE_BUCKETS); bucket++) {
            bar.most = UINT64_MAX >> (64 - bucket);
            bar.reads += report->sizes[bucket].reads;
            bar.bytes += report->sizes[bucket].bytes;
        }
        if (bar.reads)
            bars[count++] = bar;
    }
    return count;
}

/* "4 KiB", for a power of two. */
static char *round_size(uint64_t bytes)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned power = __builtin_ctzll(bytes);
    return g_strdup_printf("%u %s", 1U << power % 10, UNITS[power / 10]);
}

static char *bar_label(const struct bar *bar)
{
    if (!bar->most)
        return g_strdup("0 (end of file)");
    g_autofree char *least = round_size(bar->least);
    if (bar->least == bar->most)
        return g_steal_pointer(&least);
    if (bar->most == UINT64_MAX)
        return g_strdup_printf("%s or more", least);
    g_autofree char *bound = round_size(bar->most + 1);
    return g_strdup_printf("%s to <%s", least, bound);
}

void describe_read_sizes(const struct report *report, struct document *document)
{
    struct bar bars[SIZE_BUCKETS] = {{.reads = report->sizes[0].reads}};
    unsigned count, width = 1;
    while ((count = gather_bars(report, width, bars + 1)) > MOST_BARS)
        width++;
    uint64_t tallest = 0;
    for (unsigned i = 0; i <= count; i++)
        tallest = MAX(tallest, bars[i].reads);

    struct table *table = document_add_table(document, "read_sizes", NULL);
    table_add_columns(table, {NULL, "read size", 0}, {"min_bytes", NULL, 0}, {"max_bytes", NULL, 0},
                      {"reads", "reads", 0}, {"bytes", "bytes", 0},
                      {NULL, "", COLUMN_OPTIONAL | COLUMN_KEEP_WHOLE});
    for (const struct bar *bar = bars; bar <= bars + count; bar++) {
        g_autofree char *label = bar_label(bar);
        if (bar->reads)
            table_add_row(table, cell_text(label), cell_bytes(bar->least), cell_bytes(bar->most),
                          cell_count(bar->reads), cell_bytes(bar->bytes),
                          cell_bar((double)bar->reads / (double)tallest));
    }
}
