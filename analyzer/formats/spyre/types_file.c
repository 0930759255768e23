#include "analyzer/formats/spyre/types.h"

#include "analyzer/input/json.h"
#include "analyzer/symbols/elf_file.h"

static const int MOST_ENTRIES = 4096;

static const char *const scale_names[] = {
    [SPYRE_INT] = "int",
    [SPYRE_KIB] = "KiB",
    [SPYRE_MIB] = "MiB",
    [SPYRE_GIB] = "GiB",
    [SPYRE_TENTHS] = "fdec1",
    [SPYRE_FLOAT] = "float",
    NULL,
};

static const char *const summary_names[] = {
    [SPYRE_FIRST] = "first", [SPYRE_LAST] = "last", [SPYRE_SUM] = "sum",
    [SPYRE_AVERAGE] = "avg", [SPYRE_MAX] = "max",   NULL,
};

struct loader {
    const char *file;
    json_t *root;
    struct spyre_types *types;
};

typedef bool entry_loader(struct loader *loader, json_t *entry, uint32_t id, const char *name,
                          GError **error);

static bool load_section(struct loader *loader, UNUSED json_t *entry, uint32_t id, const char *name,
                         GError **error)
{
    if (spyre_find(loader->types->sections, id, NULL))
        return fail(error, "%s: an earlier section has its id", name);
    array_add(loader->types->sections, (struct spyre_section_type){id, intern_name(name)});
    return true;
}

static bool list_defines(const struct loader *loader, const char *list_key, const char *name)
{
    json_t *list = json_member(loader->root, list_key, JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (g_strcmp0(json_member_string(json_array_get(list, i), "name"), name) == 0)
            return true;
    return false;
}

/* Gives -1, with a warning, for a rule that the file defines and this program does not know. */
static bool find_rule(const struct loader *loader, json_t *entry, const char *key,
                      const char *list_key, const char *const *known, int *rule, GError **error)
{
    const char *metric = json_member_string(entry, "name"), *name = json_member_string(entry, key);
    if (!name)
        return fail(error, "%s has no \"%s\"", metric, key);
    for (*rule = 0; known[*rule]; ++*rule)
        if (strcmp(known[*rule], name) == 0)
            return true;
    if (!list_defines(loader, list_key, name))
        return fail(error, "the %s of %s is '%s', which is not in %s", key, metric, name, list_key);
    print_warning("%s: %s is left out, since its %s '%s' is not one that readscope knows",
                  loader->file, metric, key, name);
    *rule = -1;
    return true;
}

static bool load_metric(struct loader *loader, json_t *entry, uint32_t id, const char *name,
                        GError **error)
{
    const char *section = json_member_string(entry, "section");
    const char *meaning = json_member_string(entry, "long_name");
    if (!section || !spyre_find(loader->types->sections, 0, section))
        return fail(error, "the section of %s is '%s', which is not in section_type", name,
                    section ? section : "");
    if (spyre_find(loader->types->metrics, id, name))
        return fail(error, "%s: an earlier metric has its id or its name", name);
    int scale, summary;
    if (!find_rule(loader, entry, "type", "value_type", scale_names, &scale, error) ||
        !find_rule(loader, entry, "summarizer", "summarizer_type", summary_names, &summary, error))
        return false;
    if (scale < 0 || summary < 0)
        return true;

    /* The file has no units and no gauges, so they come from a built-in metric of the same name. */
    const struct spyre_metric_type *builtin = spyre_builtin_metric(name);
    bool is_size = scale >= SPYRE_KIB && scale <= SPYRE_GIB;
    g_autofree char *gauge = g_strconcat("spyre_", name, is_size ? "_bytes" : "", NULL);
    g_strcanon(gauge, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    array_add(loader->types->metrics,
              (struct spyre_metric_type){id, intern_name(name), intern_name(section), scale,
                                         summary,
                                         builtin   ? builtin->unit
                                         : is_size ? "bytes"
                                                   : "",
                                         builtin ? builtin->gauge : intern_name(gauge),
                                         intern_name(meaning ? meaning : name)});
    return true;
}

static bool load_entry(struct loader *loader, json_t *entry, entry_loader *load, GError **error)
{
    const char *name = json_member_string(entry, "name"), *text = json_member_string(entry, "id");
    if (!name || !*name || !text)
        return fail(error, "it needs a \"name\" and an \"id\", both strings");
    guint64 id;
    const char *digits = g_ascii_strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
    if (!g_ascii_string_to_unsigned(digits, 16, 0, UINT32_MAX, &id, NULL))
        return fail(error, "the id of %s is '%s', not a hexadecimal number of 32 bits", name, text);
    return id == 0 || load(loader, entry, id, name, error);
}

static bool load_list(struct loader *loader, const char *key, entry_loader *load, GError **error)
{
    json_t *list = json_member(loader->root, key, JSON_ARRAY);
    if (!list)
        return fail(error, "%s: not a section_types.json: it has no list \"%s\"", loader->file,
                    key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!load_entry(loader, json_array_get(list, i), load, error)) {
            g_prefix_error(error, "%s: entry %zu of %s: ", loader->file, i + 1, key);
            return false;
        }
    }
    return true;
}

static bool check_lengths(const struct loader *loader, GError **error)
{
    const char *key;
    json_t *list;
    json_object_foreach(loader->root, key, list)
        if (json_array_size(list) > MOST_ENTRIES)
            return fail(error, "%s: %s has more entries than the limit of %d", loader->file, key,
                        MOST_ENTRIES);
    return true;
}

struct spyre_types *spyre_types_read(struct input *input, GError **error)
{
    json_auto_t *root = json_read(input, error);
    g_autoptr(SpyreTypes) types = spyre_types_builtin();
    g_array_set_size(types->sections, 0);
    g_array_set_size(types->metrics, 0);
    struct loader loader = {input_name(input), root, types};
    if (!root || !check_lengths(&loader, error) ||
        !load_list(&loader, "section_type", load_section, error) ||
        !load_list(&loader, "metric_type", load_metric, error))
        return NULL;
    return g_steal_pointer(&types);
}
