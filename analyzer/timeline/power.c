/* What a device drew over stretches of a run. */
#include "analyzer/timeline/timeline.h"

#define reading_at(readings, i) (&g_array_index(readings, struct power_reading, i))

void power_add_sample(GArray *readings, const struct trace_sample *sample)
{
    struct power_reading next = {0, NAN, NAN, NAN, NAN, false};
    if (readings->len > 0 && !isnan(sample->value))
        next = *reading_at(readings, readings->len - 1);
    bool is_new =
        readings->len == 0 || isnan(sample->value) || next.time_ns != (int64_t)sample->time_ns;
    next.time_ns = (int64_t)sample->time_ns;
    next.is_gap = isnan(sample->value);
    if (strcmp(sample->metric, SAMPLE_POWER) == 0)
        next.watts = sample->value;
    else if (strcmp(sample->metric, "tempr") == 0)
        next.celsius = sample->value;
    else if (strcmp(sample->metric, "peakmem") == 0)
        next.peak_memory = sample->value;
    else if (strcmp(sample->metric, "avgmem") == 0)
        next.average_memory = sample->value;
    g_array_set_size(readings, readings->len + is_new);
    *reading_at(readings, readings->len - 1) = next;
}

static size_t first_reading_from(const GArray *readings, int64_t time_ns)
{
    const struct power_reading *before =
        time_ns > 0 ? last_starting_by(readings, time_ns - 1) : NULL;
    return before ? before + 1 - reading_at(readings, 0) : 0;
}

static void hold(struct power_use *use, const struct power_reading *reading, int64_t ns)
{
    if (isnan(reading->watts))
        return;
    use->joules += reading->watts * (double)ns / 1e9;
    use->measured_ns += ns;
}

static void raise_peaks(struct power_use *use, const struct power_reading *reading)
{
    use->peak_watts = fmax(use->peak_watts, reading->watts);
    use->peak_celsius = fmax(use->peak_celsius, reading->celsius);
    use->peak_memory_bytes =
        fmax(use->peak_memory_bytes,
             isnan(reading->peak_memory) ? reading->average_memory : reading->peak_memory);
}

/*
 * Each reading holds until the next. Power tends to change just where a phase does, so the time up
 * to a window's first reading takes that one, and the reading from before only if there is none.
 */
static void add_window(struct power_use *use, struct power_use *borrowed, const GArray *readings,
                       int64_t start_ns, int64_t end_ns)
{
    size_t first = first_reading_from(readings, start_ns);
    size_t end = first_reading_from(readings, end_ns);
    const struct power_reading *before = first > 0 ? reading_at(readings, first - 1) : NULL;
    if (before && first == end) {
        hold(use, before, end_ns - start_ns);
        raise_peaks(borrowed, before);
    } else if (before && !before->is_gap) {
        const struct power_reading *inside = reading_at(readings, first);
        hold(use, inside->is_gap ? before : inside, inside->time_ns - start_ns);
    }
    for (size_t i = first; i < end; i++) {
        const struct power_reading *reading = reading_at(readings, i);
        hold(use, reading, (i + 1 < end ? reading[1].time_ns : end_ns) - reading->time_ns);
        raise_peaks(use, reading);
        use->samples += !reading->is_gap;
    }
}

struct power_use power_use_over(const struct timeline_device *device, const GArray *windows)
{
    struct power_use use = {.peak_watts = NAN, .peak_celsius = NAN, .peak_memory_bytes = NAN};
    struct power_use borrowed = use;
    FOR_EACH(const struct trace_window, window, windows)
        add_window(&use, &borrowed, device->readings, (int64_t)window->start_ns,
                   (int64_t)window->end_ns);
    if (use.samples == 0) {
        use.peak_watts = borrowed.peak_watts;
        use.peak_celsius = borrowed.peak_celsius;
        use.peak_memory_bytes = borrowed.peak_memory_bytes;
    }
    if (isnan(use.peak_watts) && use.measured_ns == 0)
        use.joules = NAN;
    use.mean_watts = use.measured_ns > 0 ? use.joules / ((double)use.measured_ns / 1e9) : NAN;
    return use;
}

double timeline_joules(const struct timeline *timeline, const GArray *windows)
{
    double sum = NAN;
    for (size_t i = 0; i < timeline->devices->len; i++) {
        double joules = power_use_over(timeline->devices->pdata[i], windows).joules;
        sum = isnan(sum) ? joules : isnan(joules) ? sum : sum + joules;
    }
    return power_rounded(sum);
}
