/* Reads the input as a command's JSON, and shows how it differs from a run that did nothing. */
#include "analyzer/gate/diff.h"
#include "analyzer/gate/measure.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Input) input = input_from_memory("fuzz", data, size, NULL);
    g_autoptr(Snapshot) run =
        input ? measure_saved(input, (const char *[]){"tmp*", NULL}, NULL) : NULL;

    if (!run)
        return 0;

    g_autoptr(Diff) same = diff_new(run, run, true, NULL);
    if (same->changes->len || same->totals->len)
        abort();

    g_autoptr(Snapshot) idle = snapshot_new("idle", run->kind);
    memcpy(idle->keys, run->keys, sizeof idle->keys);
    for (guint i = 0; i < run->metrics->len; i++)
        snapshot_add(idle, &idle->total, run->metrics->pdata[i], 0);

    g_autoptr(Diff) diff = diff_new(idle, run, true, NULL);
    g_autoptr(Document) document = document_new();
    diff_add_to_document(document, diff, 0);
    return 0;
}
