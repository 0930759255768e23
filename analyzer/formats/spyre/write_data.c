/* JSON and Prometheus. */
#include "analyzer/formats/spyre/readings.h"

static const int DEPTH_OF_METRICS = 4;

static void put_section(struct json_writer *json, const struct spyre_section *section)
{
    json_begin_object(json, NULL);
    json_put_members(json, {"name", cell_text(section->type ? section->type->name : NULL)},
                     {"id", cell_count(section->id)},
                     {"state", cell_text(spyre_section_states[section->state])},
                     {"offset", cell_count(section->offset)}, {"size", cell_count(section->size)});
    if (section->state == SPYRE_SECTION_READ) {
        json_put_count(json, "metrics", section->entry_count);
        json_put_count(json, "sequence", section->sequence);
        json_put_count(json, "interval", section->interval);
        json_put_count(json, "updated_ms", section->updated_ms);
    }
    json_end_object(json);
}

static void put_file(struct json_writer *json, const struct spyre_device *device,
                     bool with_sections)
{
    const struct spyre_snapshot *snapshot = device->snapshot;
    const uint8_t *parts = snapshot->version;
    g_autofree char *version =
        g_strdup_printf("%u.%u.%u.%u", parts[0], parts[1], parts[2], parts[3]);
    json_begin_object(json, NULL);
    json_put_members(json, {"path", cell_text(device->path)}, {"device", cell_text(device->name)},
                     {"version", cell_text(snapshot->is_old ? "old" : version)},
                     {"byte_order", cell_text(snapshot->is_old       ? NULL
                                              : snapshot->big_endian ? "big"
                                                                     : "little")},
                     {"updated_ms", cell_count(snapshot->updated_ms)});
    json_begin_object(json, "metrics");
    for (size_t i = 0; i < snapshot->types->metrics->len; i++)
        if (snapshot->values[i].present)
            json_put(json, spyre_metric_type(snapshot->types, i)->name,
                     cell_json(spyre_value_digits(snapshot->values[i]).text));
    json_end_object(json);
    if (with_sections) {
        json_begin_array(json, "sections");
        FOR_EACH(struct spyre_section, section, snapshot->sections)
            put_section(json, section);
        json_end_array(json);
    }
    json_end_object(json);
}

void spyre_write_json(const struct spyre_readings *readings, bool with_sections, bool one_line,
                      FILE *out)
{
    struct json_writer json = json_writer_new(out, one_line ? 0 : DEPTH_OF_METRICS);
    json_begin_object(&json, NULL);
    json_put_members(&json, {"schema", cell_count(1)}, {"command", cell_text("spyre")},
                     {"time_ms", cell_integer(readings->unix_ms)});
    json_begin_array(&json, "files");
    FOR_EACH_POINTER(struct spyre_device, device, readings->devices)
        put_file(&json, device, with_sections);
    json_end_array(&json);
    json_begin_object(&json, "units");
    for (size_t i = 0; i < readings->types->metrics->len; i++)
        if (spyre_readings_have(readings, i))
            json_put_text(&json, spyre_metric_type(readings->types, i)->name,
                          spyre_metric_type(readings->types, i)->unit);
    json_end_object(&json);
    json_end_object(&json);
    json_writer_finish(&json);
}

/* Quotes are escaped in a label's value, and must not be in a gauge's help. */
static char *prometheus_text(const char *text, bool is_label)
{
    g_autofree char *valid = escaped(escape_utf8, text);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at++) {
        if (*at == '\\' || *at == '\n' || (*at == '"' && is_label))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at == '\n' ? 'n' : *at);
    }
    return g_string_free(out, false);
}

void spyre_write_prometheus(const struct spyre_readings *readings, FILE *out)
{
    for (size_t metric = 0; metric < readings->types->metrics->len; metric++) {
        if (!spyre_readings_have(readings, metric))
            continue;
        const struct spyre_metric_type *type = spyre_metric_type(readings->types, metric);
        g_autofree char *help = prometheus_text(type->meaning, false);
        fprintf(out, "# HELP %s %s\n# TYPE %s gauge\n", type->gauge, help, type->gauge);
        FOR_EACH_POINTER(const struct spyre_device, device, readings->devices) {
            struct spyre_value value = device->snapshot->values[metric];
            g_autofree char *label = prometheus_text(device->name, true);
            if (value.present)
                fprintf(out, "%s{spyre=\"%s\"} %s\n", type->gauge, label,
                        spyre_value_digits(value).text);
        }
    }
}
