#include "analyzer/streams/ib_trace/log.h"

#include "analyzer/base/escape.h"

enum {
    RULE_WIDTH = 70,
    LABEL_WIDTH = 22,
    KEY_WIDTH = 28,
};

static void write_rule(char mark, FILE *out)
{
    g_autofree char *rule = g_strnfill(RULE_WIDTH, mark);
    fprintf(out, "%s\n", rule);
}

/* Python pads by characters, where printf would count bytes. */
static void write_padded(const char *text, long width, FILE *out)
{
    g_autofree char *safe = escaped(escape_terminal, text);
    fprintf(out, "%s%*s", safe, (int)MAX(width - g_utf8_strlen(safe, -1), 0), "");
}

static void write_stages(const struct ib_log *log, FILE *out)
{
    fprintf(out, "%-25s %8s %8s %8s %8s %5s\n", "Stage", "p50", "p95", "p99", "max", "n");
    write_rule('-', out);
    for (size_t i = 0; i < IB_STAGE_COUNT; i++) {
        struct ib_distribution times = ib_stage_distribution(log, &ib_stages[i]);
        if (times.count == 0)
            continue;
        fputs(i == IB_STAGE_TOTAL ? ">>>" : "   ", out);
        write_padded(ib_stages[i].label, LABEL_WIDTH, out);
        fprintf(out, " %7.1fms %7.1fms %7.1fms %7.1fms %4zu\n", times.p50, times.p95, times.p99,
                times.max, times.count);
    }
}

static void write_samples(const GArray *samples, FILE *out)
{
    struct ib_distribution times = ib_sample_distribution(samples);
    if (times.count == 0)
        fprintf(out, " %9s %9s", "-", "-");
    else
        fprintf(out, " %7.1fms %7.1fms", times.p50, times.p95);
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
    fputs("Observation Ingress / Sampling Summary\n", out);
    write_rule('=', out);
    fprintf(out, "%-*s %9s %9s %9s %9s\n", KEY_WIDTH, "Observation", "recv_p50", "recv_p95",
            "age_p50", "age_p95");
    write_rule('-', out);
    g_autoptr(GPtrArray) sorted = ib_observations_by_key(log);
    for (size_t i = 0; i < sorted->len; i++) {
        const struct ib_observation *observation = sorted->pdata[i];
        write_padded(observation->key, KEY_WIDTH, out);
        write_samples(observation->transport, out);
        write_samples(observation->age, out);
        fputc('\n', out);
    }
    write_rule('=', out);
}

void ib_write_classic_report(const struct ib_log *log, FILE *out)
{
    write_rule('=', out);
    fprintf(out, "IB-Robot Inference Chain Latency Report\nRequests: %u\n", log->requests->len);
    write_rule('=', out);
    write_stages(log, out);
    write_rule('=', out);
    if (log->observations->len > 0)
        write_observations(log, out);
    fputc('\n', out);
}
