#include "analyzer/formats/spyre/readings.h"

enum {
    FIRST_WINDOW_US = 100000,
    /* Columns of the "cpu" line in /proc/stat. Later ones repeat time that is in these. */
    IDLE_COLUMN = 3,
    IO_WAIT_COLUMN = 4,
    COUNTED_COLUMNS = 8,
};

static struct spyre_value percent(double fraction)
{
    return (struct spyre_value){.present = true, .integer = llround(MAX(fraction, 0) * 100)};
}

static void update_cpu(struct host_meter *meter)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/stat", &text, NULL, NULL) || !g_str_has_prefix(text, "cpu "))
        return;
    uint64_t busy = 0, all = 0;
    char *at = text + strlen("cpu ");
    for (int column = 0; column < COUNTED_COLUMNS; column++) {
        uint64_t ticks = g_ascii_strtoull(at, &at, 10);
        all += ticks;
        busy += column == IDLE_COLUMN || column == IO_WAIT_COLUMN ? 0 : ticks;
    }
    if (all <= meter->all_ticks)
        return;
    meter->cpu = percent(((double)busy - (double)meter->busy_ticks) /
                         (double)(all - meter->all_ticks) * (double)sysconf(_SC_NPROCESSORS_ONLN));
    meter->busy_ticks = busy;
    meter->all_ticks = all;
}

static double memory_field(const char *text, const char *name)
{
    const char *found = strstr(text, name);
    return found ? g_ascii_strtod(found + strlen(name), NULL) : 0;
}

static void update(struct host_meter *meter)
{
    if (meter->all_ticks == 0) {
        update_cpu(meter);
        g_usleep(FIRST_WINDOW_US);
    }
    update_cpu(meter);
    g_autofree char *text = NULL;
    if (g_file_get_contents("/proc/meminfo", &text, NULL, NULL) &&
        memory_field(text, "MemTotal:") > 0)
        meter->memory =
            percent(1 - memory_field(text, "MemAvailable:") / memory_field(text, "MemTotal:"));
}

static bool has_host_section(const struct spyre_snapshot *snapshot)
{
    FOR_EACH(const struct spyre_section, section, snapshot->sections)
        if (section->state == SPYRE_SECTION_READ &&
            strcmp(section->type->name, SPYRE_HOST_SECTION) == 0)
            return true;
    return false;
}

void host_meter_fill(struct host_meter *meter, const struct spyre_readings *readings)
{
    update(meter);
    const struct spyre_metric_type *cpu = spyre_find(readings->types->metrics, 0, "hostcpu");
    const struct spyre_metric_type *memory = spyre_find(readings->types->metrics, 0, "hostmem");
    FOR_EACH_POINTER(struct spyre_device, device, readings->devices) {
        struct spyre_snapshot *snapshot = device->snapshot;
        if (cpu && !has_host_section(snapshot))
            *spyre_value_of(snapshot, cpu) = meter->cpu;
        if (memory && !has_host_section(snapshot))
            *spyre_value_of(snapshot, memory) = meter->memory;
    }
}
