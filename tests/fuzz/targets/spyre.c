/* A Spyre metric file and an answer of IBM's library, or a section_types.json where it starts with
 * a brace. */
#include "analyzer/formats/spyre/readings.h"
#include "analyzer/formats/spyre/types.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_types(const uint8_t *data, size_t size)
{
    g_autoptr(Input) input = input_from_memory("types", data, size, NULL);
    g_autoptr(SpyreTypes) types = input ? spyre_types_read(input, NULL) : NULL;
    if (types)
        spyre_types_filter(types, (const char *const[]){"pwr", "0x11", NULL}, NULL);
}

static void read_metrics(const uint8_t *data, size_t size)
{
    g_autoptr(SpyreTypes) types = spyre_types_builtin();
    g_autoptr(GError) error = NULL;
    g_autoptr(SpyreSnapshot) snapshot = spyre_decode(data, size, types, &error);
    g_assert(!snapshot != !error);
    g_autofree char *answer = g_strndup((const char *)data, size);
    spyre_snapshot_free(spyre_decode_answer(answer ? answer : "", types));
    if (!snapshot)
        return;
    for (size_t i = 0; i < types->metrics->len; i++)
        g_assert(spyre_value_digits(snapshot->values[i]).text[0] != '\0');
    g_autoptr(Layout) layout = spyre_layout_of(snapshot);
    const struct layout_block *last = &layout_blocks(layout)[layout_block_count(layout) - 1];
    g_assert(last->offset + last->length <= size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    (size > 0 && data[0] == '{' ? read_types : read_metrics)(data, size);
    return 0;
}
