#include "analyzer/timeline/perfetto.h"

#include <math.h>

static void write_track(const struct timeline_track *track, uint32_t group,
                        struct perfetto *perfetto)
{
    for (size_t i = 0; i < track->spans->len; i++) {
        const struct timeline_span *span = &g_array_index(track->spans, struct timeline_span, i);
        g_autofree char *name = g_strjoin(" ", span->name, span->detail, NULL);
        /* Perfetto drops what starts before zero. */
        perfetto_add_span(perfetto, group, track->name, name, MAX(span->start_ns, 0), span->end_ns);
    }
}

/* A value that repeats draws nothing new, unless it ends the line. */
static void write_counter(const struct timeline_counter *counter, uint32_t group,
                          struct perfetto *perfetto)
{
    g_autofree char *name = g_strdup_printf("%s (%s)", counter->metric, counter->unit);
    const struct timeline_point *points = (const struct timeline_point *)counter->points->data;
    for (size_t i = 0; i < counter->points->len; i++)
        if (!isnan(points[i].value) &&
            (i == 0 || i + 1 == counter->points->len || points[i].value != points[i - 1].value))
            perfetto_add_counter(perfetto, group, name, points[i].time_ns, points[i].value);
}

void timeline_write_perfetto(const struct timeline *timeline, struct perfetto *perfetto)
{
    const char *group_name = NULL;
    uint32_t group = 0;
    for (size_t i = 0; i < timeline->tracks->len; i++) {
        const struct timeline_track *track = timeline->tracks->pdata[i];
        if (g_strcmp0(track->group, group_name) != 0)
            group = perfetto_add_group(perfetto, group_name = track->group);
        write_track(track, group, perfetto);
    }
    for (size_t i = 0; i < timeline->devices->len; i++) {
        const struct timeline_device *device = timeline->devices->pdata[i];
        g_autofree char *name = g_strconcat("Spyre ", device->name, NULL);
        group = perfetto_add_group(perfetto, name);
        for (size_t j = 0; j < device->counters->len; j++)
            write_counter(device->counters->pdata[j], group, perfetto);
    }
}
