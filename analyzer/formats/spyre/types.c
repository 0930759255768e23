#include "analyzer/formats/spyre/types.h"

#define DEVICE "perf_counter"
#define RUNTIME "runtime"

static const struct spyre_section_type builtin_sections[] = {
    {0x01, SPYRE_HOST_SECTION},
    {0x10, RUNTIME},
    {0x20, DEVICE},
};

// clang-format off
static const struct spyre_metric_type builtin_metrics[] = {
    {0x01, "hostcpu", SPYRE_HOST_SECTION, SPYRE_INT, SPYRE_AVERAGE, "%",
     "spyre_host_cpu_percent", "Host CPU use"},
    {0x02, "hostmem", SPYRE_HOST_SECTION, SPYRE_INT, SPYRE_AVERAGE, "%",
     "spyre_host_memory_percent", "Host memory use"},
    {0x03, "hstrxnet", SPYRE_HOST_SECTION, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_host_network_receive_bytes", "Host network, in"},
    {0x04, "hsttxnet", SPYRE_HOST_SECTION, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_host_network_transmit_bytes", "Host network, out"},
    {0x05, "hstrdblk", SPYRE_HOST_SECTION, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_host_storage_read_bytes", "Host storage, read"},
    {0x06, "hstwrblk", SPYRE_HOST_SECTION, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_host_storage_write_bytes", "Host storage, written"},
    {0x10, "pwr", DEVICE, SPYRE_TENTHS, SPYRE_FIRST, "W",
     "spyre_power_watts", "Power"},
    {0x11, "tempr", DEVICE, SPYRE_TENTHS, SPYRE_MAX, "°C",
     "spyre_temperature_celsius", "Temperature"},
    {0x12, "rdmem", DEVICE, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_read_memory_bytes", "Device memory, read"},
    {0x13, "wrmem", DEVICE, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_write_memory_bytes", "Device memory, written"},
    {0x14, "rxpci", DEVICE, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_rxpci_bytes", "PCIe, to the device"},
    {0x15, "txpci", DEVICE, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_txpci_bytes", "PCIe, from the device"},
    {0x16, "rdrdma", DEVICE, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_rdma_read_bytes", "RDMA, read"},
    {0x17, "wrrdma", DEVICE, SPYRE_KIB, SPYRE_SUM, "bytes",
     "spyre_rdma_write_bytes", "RDMA, written"},
    {0x81, "avgmem", RUNTIME, SPYRE_MIB, SPYRE_AVERAGE, "bytes",
     "spyre_avg_memory_bytes", "Average device memory"},
    {0x82, "peakmem", RUNTIME, SPYRE_MIB, SPYRE_MAX, "bytes",
     "spyre_peak_memory_bytes", "Peak device memory"},
};
// clang-format on

struct spyre_types *spyre_types_builtin(void)
{
    struct spyre_types *types = g_new(struct spyre_types, 1);
    types->sections = array_of(struct spyre_section_type);
    types->metrics = array_of(struct spyre_metric_type);
    g_array_append_vals(types->sections, builtin_sections, G_N_ELEMENTS(builtin_sections));
    g_array_append_vals(types->metrics, builtin_metrics, G_N_ELEMENTS(builtin_metrics));
    return types;
}

const struct spyre_metric_type *spyre_builtin_metric(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtin_metrics); i++)
        if (strcmp(builtin_metrics[i].name, name) == 0)
            return &builtin_metrics[i];
    return NULL;
}

void spyre_types_free(struct spyre_types *types)
{
    free_all(types->sections, types->metrics, types);
}

const void *spyre_find(const GArray *list, uint32_t id, const char *name)
{
    size_t size = g_array_get_element_size((GArray *)list);
    for (size_t i = 0; i < list->len; i++) {
        const struct spyre_section_type *entry = (const void *)(list->data + i * size);
        if (entry->id == id || g_strcmp0(entry->name, name) == 0)
            return entry;
    }
    return NULL;
}

static bool names_metric(const char *word, const struct spyre_metric_type *metric)
{
    bool is_hexadecimal = g_ascii_strncasecmp(word, "0x", 2) == 0;
    guint64 id;
    if (g_ascii_string_to_unsigned(is_hexadecimal ? word + 2 : word, is_hexadecimal ? 16 : 10, 0,
                                   UINT32_MAX, &id, NULL))
        return id == metric->id;
    return g_ascii_strcasecmp(word, metric->name) == 0 ||
           g_ascii_strcasecmp(word, metric->section) == 0;
}

static bool fail_unknown_metric(const struct spyre_types *types, const char *word, GError **error)
{
    g_autofree const char **names = g_new0(const char *, types->metrics->len + 1);
    for (size_t i = 0; i < types->metrics->len; i++)
        names[i] = spyre_metric_type(types, i)->name;
    g_autofree char *ending = suggest_ending(word, names);
    return fail_usage(error, "--filter: no metric is called '%s'%s", word, ending);
}

bool spyre_types_filter(struct spyre_types *types, const char *const *words, GError **error)
{
    g_autofree bool *wanted = g_new0(bool, types->metrics->len + 1);
    for (const char *const *given = words; *given; given++) {
        g_autofree char *word = g_strstrip(g_strdup(*given));
        bool known = false;
        for (size_t i = 0; i < types->metrics->len; i++)
            if (names_metric(word, spyre_metric_type(types, i)))
                known = wanted[i] = true;
        if (!known)
            return fail_unknown_metric(types, word, error);
    }
    for (size_t i = types->metrics->len; *words && i-- > 0;)
        if (!wanted[i])
            g_array_remove_index(types->metrics, i);
    return true;
}
