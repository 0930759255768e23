/* The two ways through a document must agree with each other, and with Jansson where it accepts. */
#include "analyzer/input/json_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct json_field fields[] =
    JSON_FIELDS(JSON_FIELD("a", 0), JSON_OBJECT_FIELD("b", JSON_FIELD("c", 1)));

static bool take_token(void *context, const struct json_token *token, UNUSED GError **error)
{
    json_tokens_append(context, token);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice text = {(const char *)data, size}, values[2];
    g_autoptr(GString) tokens = g_string_new(NULL);
    bool streamed = json_stream_text(text, take_token, tokens, NULL);

    g_auto(JsonReader) reader = json_reader_for(NULL);
    json_reader_load(&reader, text);
    bool picked = json_pick(&reader, fields, values, 2) && json_finish(&reader, NULL);
    g_assert(picked == streamed);

    /* Jansson lets a zero byte pass after a word or a number. */
    json_auto_t *theirs = size > JSON_DEPTH_LIMIT || memchr(data, 0, size)
                              ? NULL
                              : json_loadb(text.text, size, JSON_DECODE_ANY, NULL);
    g_assert(!theirs || picked);
    const char *string = json_member_string(theirs, "a");
    g_assert(!string || slice_find(text, "\\u0061") || slice_is(values[0], string));
    return 0;
}
