#include "analyzer/formats/spyre/readings.h"

struct spyre_readings spyre_readings_take(const char *const *paths, const struct spyre_types *types,
                                          double patience_seconds)
{
    GPtrArray *devices = spyre_find_devices(paths, NULL);
    GPtrArray *errors = pointers_freed_by(g_error_free);
    for (; *paths; paths++) {
        g_autoptr(GPtrArray) found = spyre_find_devices((const char *const[]){*paths, NULL}, NULL);
        if (found->len == 0)
            g_ptr_array_add(errors,
                            g_error_new(SPYRE_ERROR, SPYRE_MISSING, "%s: no file matches", *paths));
    }
    for (size_t i = 0; i < devices->len; i++) {
        struct spyre_device *device = devices->pdata[i];
        device->snapshot = spyre_read(device->path, types, patience_seconds, &device->fault);
        if (!device->snapshot) {
            g_ptr_array_add(errors, g_steal_pointer(&device->fault));
            g_ptr_array_remove_index(devices, i--);
        }
    }
    return (struct spyre_readings){types, g_get_real_time() / 1000, devices, errors};
}

void spyre_readings_clear(struct spyre_readings *readings)
{
    free_all(readings->devices, readings->errors);
}

bool spyre_readings_have(const struct spyre_readings *readings, size_t metric)
{
    FOR_EACH_POINTER(struct spyre_device, device, readings->devices)
        if (device->snapshot->values[metric].present)
            return true;
    return false;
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
