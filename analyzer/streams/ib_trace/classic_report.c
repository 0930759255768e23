#include "analyzer/streams/ib_trace/log.h"

#define THICK_RULE "======================================================================\n"
#define THIN_RULE "----------------------------------------------------------------------\n"

enum {
    LABEL_WIDTH = 22,
    KEY_WIDTH = 28,
};

/* Python pads by characters, where printf would count bytes. */
static void write_padded(const char *text, long width, FILE *out)
{
    g_autofree char *safe = escaped(escape_terminal, text);
    fprintf(out, "%s%*s", safe, (int)MAX(width - g_utf8_strlen(safe, -1), 0), "");
}

static void write_stages(const struct ib_log *log, FILE *out)
{
    fprintf(out, "%-25s %8s %8s %8s %8s %5s\n" THIN_RULE, "Stage", "p50", "p95", "p99", "max", "n");
    for (size_t i = 0; i < IB_STAGE_COUNT; i++) {
        struct ib_distribution times = ib_stage_distribution(log, i);
        if (times.count == 0)
            continue;
        fputs(i == IB_STAGE_TOTAL ? ">>>" : "   ", out);
        write_padded(ib_stages[i].label, LABEL_WIDTH, out);
        fprintf(out, " %7.1fms %7.1fms %7.1fms %7.1fms %4zu\n", times.p50, times.p95, times.p99,
                times.max, times.count);
    }
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp((*(struct ib_observation *const *)a)->key,
                  (*(struct ib_observation *const *)b)->key);
}

GPtrArray *ib_observations_by_key(const struct ib_log *log)
{
    GPtrArray *sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, log->observations, NULL, NULL);
    g_ptr_array_sort(sorted, compare_keys);
    return sorted;
}

static void write_observations(const struct ib_log *log, FILE *out)
{
    fputs("Observation Ingress / Sampling Summary\n" THICK_RULE, out);
    fprintf(out, "%-*s %9s %9s %9s %9s\n" THIN_RULE, KEY_WIDTH, "Observation", "recv_p50",
            "recv_p95", "age_p50", "age_p95");
    g_autoptr(GPtrArray) sorted = ib_observations_by_key(log);
    FOR_EACH_POINTER(const struct ib_observation, observation, sorted) {
        write_padded(observation->key, KEY_WIDTH, out);
        for (enum ib_delay delay = 0; delay < IB_DELAY_COUNT; delay++) {
            struct ib_distribution times = ib_distribution_of(observation->samples[delay]);
            if (times.count == 0)
                fprintf(out, " %9s %9s", "-", "-");
            else
                fprintf(out, " %7.1fms %7.1fms", times.p50, times.p95);
        }
        fputc('\n', out);
    }
    fputs(THICK_RULE, out);
}

void ib_write_classic_report(const struct ib_log *log, FILE *out)
{
    fprintf(out, THICK_RULE "IB-Robot Inference Chain Latency Report\nRequests: %u\n" THICK_RULE,
            log->requests->len);
    write_stages(log, out);
    fputs(THICK_RULE, out);
    if (log->observations->len > 0)
        write_observations(log, out);
    fputc('\n', out);
}
