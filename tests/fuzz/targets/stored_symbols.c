/* A trace's .symbols file. Whatever is accepted must survive being written and read again. */
#include "analyzer/formats/calls.h"

static GArray *parse(const void *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Input) input = input_from_memory("input", data, size, &error);
    return input ? call_table_read(input, &error) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GArray) api = parse(data, size);
    if (!api)
        return 0;
    g_autoptr(GString) text = call_table_write(api);
    g_autoptr(GArray) again = parse(text->str, text->len);
    g_assert_true(again && again->len == api->len);
    return 0;
}
