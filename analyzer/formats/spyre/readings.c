#include "analyzer/formats/spyre/readings.h"

#include "analyzer/output/cell.h"

#include <string.h>

static void clear_reading(void *reading)
{
    spyre_snapshot_free(((struct spyre_reading *)reading)->snapshot);
}

static void note_empty_templates(struct spyre_readings *all, const char *const *paths)
{
    for (; *paths; paths++) {
        if (!strstr(*paths, SPYRE_BUS_ID))
            continue;
        g_autoptr(GPtrArray) found = spyre_find_devices((const char *const[]){*paths, NULL}, NULL);
        if (found->len == 0)
            g_ptr_array_add(all->errors,
                            g_error_new(SPYRE_ERROR, SPYRE_MISSING, "%s: no file matches", *paths));
    }
}

struct spyre_readings *spyre_readings_take(const char *const *paths,
                                           const struct spyre_types *types, double patience_seconds)
{
    struct spyre_readings *all = g_new(struct spyre_readings, 1);
    *all = (struct spyre_readings){
        .types = types,
        .devices = spyre_find_devices(paths, NULL),
        .readings = g_array_new(false, false, sizeof(struct spyre_reading)),
        .errors = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free),
    };
    g_array_set_clear_func(all->readings, clear_reading);
    note_empty_templates(all, paths);
    for (size_t i = 0; i < all->devices->len; i++) {
        const struct spyre_device *device = all->devices->pdata[i];
        GError *error = NULL;
        struct spyre_reading reading = {device,
                                        spyre_read(device->path, types, patience_seconds, &error)};
        if (reading.snapshot)
            g_array_append_val(all->readings, reading);
        else
            g_ptr_array_add(all->errors, error);
    }
    all->unix_ms = g_get_real_time() / 1000;
    return all;
}

void spyre_readings_free(struct spyre_readings *readings)
{
    g_array_unref(readings->readings);
    g_ptr_array_unref(readings->devices);
    g_ptr_array_unref(readings->errors);
    g_free(readings);
}

bool spyre_readings_have(const struct spyre_readings *readings, size_t metric)
{
    for (size_t i = 0; i < readings->readings->len; i++)
        if (spyre_reading(readings, i)->snapshot->values[metric].present)
            return true;
    return false;
}

static void complain_of_mismatch(GPtrArray *complaints, const struct spyre_reading *reading)
{
    for (size_t i = 0; i < reading->snapshot->sections->len; i++) {
        const struct spyre_section *section = spyre_section(reading->snapshot, i);
        if (section->state == SPYRE_SECTION_MISMATCHED) {
            g_ptr_array_add(complaints,
                            g_strdup_printf("%s: section %s is skipped, since the id in its "
                                            "header differs from the table's 0x%x",
                                            reading->device->path, section->type->name,
                                            section->id));
            return;
        }
    }
}

GPtrArray *spyre_readings_complaints(const struct spyre_readings *readings, bool with_errors)
{
    GPtrArray *complaints = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; with_errors && i < readings->errors->len; i++) {
        const GError *error = readings->errors->pdata[i];
        g_ptr_array_add(complaints, g_strconcat(error->message, "; waiting for it", NULL));
    }
    for (size_t i = 0; i < readings->readings->len; i++)
        complain_of_mismatch(complaints, spyre_reading(readings, i));
    return complaints;
}

struct spyre_digits spyre_value_digits(struct spyre_value value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (value.is_real) {
        cell_append_json(text, cell_real(value.real));
    } else {
        do
            g_string_prepend_c(text, (char)('0' + value.integer % 10));
        while (value.integer /= 10);
    }
    struct spyre_digits digits;
    g_strlcpy(digits.text, text->str, sizeof digits.text);
    return digits;
}
