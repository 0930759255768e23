/*
 * rocprof v1 names an execution after its launch, but cuts that name. With --hsa-trace it also
 * writes each one a second time, from another table that may spell the name differently.
 */
#include "analyzer/streams/kernels/reading.h"

static const uint32_t IS_STEM = 1U << 31;

/* For each name: itself where both sides have it whole, and otherwise its stem. */
static uint32_t *list_keys(struct kernel_reading *reading)
{
    const GPtrArray *names = reading->trace->names.texts;
    g_auto(Names) stems = names_new();
    uint32_t *keys = g_new(uint32_t, names->len);
    for (uint32_t i = 0; i < names->len; i++) {
        struct slice name = {names->pdata[i], strlen(names->pdata[i])};
        keys[i] =
            IS_STEM | names_number(&stems, slice_assign(reading->scratch, kernel_name_stem(name)));
    }
    /* A whole name may also be what is left of a longer one, whose launches then need it. */
    g_autofree bool *is_cut = g_new0(bool, stems.texts->len);
    const uint8_t both = NAME_LAUNCHED | NAME_EXECUTED, *marks = reading->marks->data;
    for (uint32_t i = 0; i < names->len; i++)
        is_cut[keys[i] & ~IS_STEM] |= (marks[i] & both) == NAME_LAUNCHED;
    for (uint32_t i = 0; i < names->len; i++)
        if ((marks[i] & both) == both &&
            (!is_cut[keys[i] & ~IS_STEM] || strstr(names->pdata[i], ") ")))
            keys[i] = i;
    return keys;
}

static int compare_process_and_middle(const void *left, const void *right)
{
    const struct kernel_run *a = left, *b = right;
    return COMPARE(a->pid, b->pid)
               ?: COMPARE(a->gpu_start_ns + a->gpu_ns / 2, b->gpu_start_ns + b->gpu_ns / 2);
}

static bool coincide(const struct kernel_run *a, const struct kernel_run *b)
{
    return a->is_from_hsa != b->is_from_hsa && a->pid == b->pid &&
           ABS(a->gpu_start_ns - b->gpu_start_ns) <= MIN(a->gpu_ns, b->gpu_ns) / 2;
}

/* An execution that only HSA saw, as of OpenMP or of the runtime's own kernels, stays. */
static void drop_twins(struct kernel_reading *reading)
{
    size_t count, kept = 0, from_hsa = 0;
    struct kernel_run *runs = reading_executions(reading, &count);
    for (size_t i = 0; i < count; i++)
        from_hsa += runs[i].is_from_hsa;
    if (from_hsa == 0 || from_hsa == count)
        return;
    qsort(runs, count, sizeof *runs, compare_process_and_middle);
    g_autoptr(GHashTable) of_hip = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        if (!runs[i].is_from_hsa)
            g_hash_table_add(of_hip, GSIZE_TO_POINTER(runs[i].pairing_key));

    /* One twin shows that HIP has every execution of that name. */
    g_autoptr(GHashTable) twinned = g_hash_table_new(NULL, NULL);
    for (size_t i = 1; i < count; i++)
        if (coincide(&runs[i - 1], &runs[i]))
            g_hash_table_add(twinned,
                             GSIZE_TO_POINTER(runs[i - runs[i - 1].is_from_hsa].pairing_key));
    for (size_t i = 0; i < count; i++) {
        void *key = GSIZE_TO_POINTER(runs[i].pairing_key);
        if (!runs[i].is_from_hsa ||
            !(g_hash_table_contains(of_hip, key) || g_hash_table_contains(twinned, key)))
            runs[kept++] = runs[i];
    }
    g_array_set_size(reading->trace->runs, reading->first_run + kept);
}

void rocprof_prepare_pairs(struct kernel_reading *reading)
{
    size_t count;
    struct kernel_run *executions = reading_executions(reading, &count);
    for (size_t i = 0; i < count; i++)
        reading->marks->data[executions[i].kernel] |= executions[i].is_from_hsa ? 0 : NAME_EXECUTED;
    g_autofree uint32_t *keys = list_keys(reading);
    for (size_t i = 0; i < count; i++)
        executions[i].pairing_key = (uint64_t)executions[i].pid << 32 | keys[executions[i].kernel];
    FOR_EACH(struct kernel_run, call, reading->calls)
        call->pairing_key = (uint64_t)call->pid << 32 | keys[call->kernel];
    drop_twins(reading);
}
