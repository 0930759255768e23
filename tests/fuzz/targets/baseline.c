/* Reads the input as a baseline. One that is accepted must pass against itself, and be writable. */
#include "analyzer/gate/baseline.h"

#include "analyzer/cli/shared_options.h"
#include "analyzer/gate/verdict.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_and_drop(const struct snapshot *baseline,
                           const struct baseline_settings *settings)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    baseline_write(out, "fuzz", baseline, settings);
    fclose(out);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(BaselineSettings) settings = baseline_settings_new();
    g_autoptr(Input) input = input_from_memory("fuzz", data, size, NULL);
    g_autoptr(Snapshot) baseline = input ? baseline_read(input, settings, NULL) : NULL;
    struct model model;

    if (!baseline)
        return 0;
    if (settings->client)
        model_from_words(&model, settings->client, NULL);
    write_and_drop(baseline, settings);

    g_autoptr(GArray) tolerances = tolerances_parse((const char *[]){NULL}, NULL);
    g_autoptr(Verdict) verdict = verdict_new(baseline, false, NULL);
    if (verdict_apply_baseline(verdict, baseline, settings->metrics, tolerances, NULL) &&
        verdict_breach_count(verdict) != 0)
        abort();
    g_string_free(verdict_as_junit(verdict), true);
    return 0;
}
