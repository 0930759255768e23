#include "analyzer/symbols/stack_json.h"

#include "analyzer/output/json_writer.h"

static void put_place(struct json_writer *json, const struct code_place *place)
{
    for (guint i = 0; i < place->frames->len; i++) {
        const struct source_frame *frame = place_frame(place, i);
        json_begin_object(json, NULL);
        json_put_text(json, "function", frame->function);
        if (frame->file) {
            json_put_text(json, "file", frame->file);
            json_put_count(json, "line", frame->line);
        }
        json_put_text(json, "library", place->library);
        json_put_count(json, "address", place->offset);
        if (i + 1 < place->frames->len)
            json_put_bool(json, "inlined", true);
        json_end_object(json);
    }
}

char *stack_json(struct symbolizer *symbolizer, const struct trace *trace, uint32_t stack)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_array(&json, NULL);
    for (uint32_t frame = 0; frame < trace_stack(trace, stack)->depth; frame++)
        put_place(&json, symbolizer_place(symbolizer, stack, frame));
    json_end_array(&json);
    return json_writer_finish(&json);
}
