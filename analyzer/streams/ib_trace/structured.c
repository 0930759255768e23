/* The IBTRACE1 form. */
#include "analyzer/streams/ib_trace/event.h"

#include "analyzer/input/json.h"

struct object_reader {
    struct ib_event *event;
    GString *storage;
    struct slice version, timestamp;
    struct slice *wanted; /* where the next value goes, or NULL */
    bool in_fields, at_deepest;
};

static void choose_member(struct object_reader *reader, struct slice key, unsigned depth)
{
    if (depth == 1) {
        reader->in_fields = slice_is(key, "fields");
        if (slice_is(key, "event"))
            reader->wanted = &reader->event->name;
        else if (slice_is(key, "timestamp_ns"))
            reader->wanted = &reader->timestamp;
        else if (slice_is(key, "schema_version"))
            reader->wanted = &reader->version;
    } else if (depth == 2 && reader->in_fields) {
        enum ib_field field = ib_field_named(key);
        if (field != IB_FIELD_COUNT)
            reader->wanted = &reader->event->fields[field];
    }
}

static bool take_token(void *context, const struct json_token *token, UNUSED GError **error)
{
    struct object_reader *reader = context;
    struct slice *wanted = g_steal_pointer(&reader->wanted);
    reader->at_deepest |= token->depth == JSON_DEPTH_LIMIT - 1;
    if (token->kind == TOKEN_KEY) {
        choose_member(reader, token->text, token->depth);
    } else if (wanted) {
        *wanted = (struct slice){reader->storage->str + reader->storage->len, token->text.length};
        g_string_append_len(reader->storage, token->text.text, token->text.length);
    }
    return true;
}

enum ib_problem ib_event_from_json(struct slice message, GString *storage, struct ib_event *event)
{
    struct slice json =
        slice_between(message.text + strlen(IB_STRUCTURED_PREFIX), slice_end(message));
    /* Decoded values are no longer than the JSON, so the storage never moves under the event. */
    g_string_set_size(storage, json.length);
    g_string_truncate(storage, 0);
    *event = (struct ib_event){.structured = true};
    struct object_reader reader = {.event = event, .storage = storage};
    if (!json_stream_text(json, take_token, &reader, NULL))
        return reader.at_deepest ? IB_DEEP_JSON : IB_BAD_JSON;
    if (!slice_is(reader.version, "1"))
        return IB_UNKNOWN_SCHEMA;
    if (event->name.length == 0)
        return IB_BAD_JSON;
    event->fields[IB_FIELD_TS_NS] = reader.timestamp;
    return IB_FINE;
}
