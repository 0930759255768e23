#include "analyzer/input/layer.h"

#include "analyzer/base/error.h"

#include <string.h>

enum {
    REPLACEMENT_CHARACTER = 0xfffd,
    FIRST_HIGH_SURROGATE = 0xd800,
    FIRST_LOW_SURROGATE = 0xdc00,
    SURROGATE_MASK = 0xfc00,
};

struct utf16_layer {
    struct input input;
    bool big_endian;
    size_t raw_size, text_start, text_end;
    uint8_t raw[INPUT_LAYER_BUFFER_SIZE];
    char text[INPUT_LAYER_BUFFER_SIZE / 2 * 3];
};

static gunichar unit_at(const struct utf16_layer *layer, size_t at)
{
    const uint8_t *bytes = layer->raw + at;
    return layer->big_endian ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0];
}

/* Converts every whole character, and keeps the bytes of one that the next read completes. */
static void convert(struct utf16_layer *layer)
{
    size_t at = 0;
    layer->text_start = layer->text_end = 0;
    for (; at + 2 <= layer->raw_size; at += 2) {
        gunichar character = unit_at(layer, at);
        if ((character & SURROGATE_MASK) == FIRST_HIGH_SURROGATE) {
            if (at + 4 > layer->raw_size)
                break;
            gunichar low = unit_at(layer, at + 2);
            if ((low & SURROGATE_MASK) == FIRST_LOW_SURROGATE) {
                character = 0x10000 + ((character - FIRST_HIGH_SURROGATE) << 10) + low -
                            FIRST_LOW_SURROGATE;
                at += 2;
            }
        }
        if (!g_unichar_validate(character))
            character = REPLACEMENT_CHARACTER;
        layer->text_end += g_unichar_to_utf8(character, layer->text + layer->text_end);
    }
    layer->raw_size -= at;
    memmove(layer->raw, layer->raw + at, layer->raw_size);
}

static gssize read_utf16(struct input *input, void *buffer, size_t size, GError **error)
{
    struct utf16_layer *layer = (struct utf16_layer *)input;
    while (layer->text_start == layer->text_end) {
        gssize count = input_read(input->below, layer->raw + layer->raw_size,
                                  sizeof layer->raw - layer->raw_size, error);
        if (count == 0 && layer->raw_size > 0) {
            fail(error, "%s: the UTF-16 text is cut short inside a character", input_name(input));
            return -1;
        }
        if (count <= 0)
            return count;
        layer->raw_size += count;
        convert(layer);
    }
    size = MIN(size, layer->text_end - layer->text_start);
    memcpy(buffer, layer->text + layer->text_start, size);
    layer->text_start += size;
    return size;
}

struct input *utf16_layer_new(struct input *below, bool big_endian)
{
    struct utf16_layer *layer = g_new0(struct utf16_layer, 1);
    layer->input = (struct input){.read = read_utf16, .below = below};
    layer->big_endian = big_endian;
    return &layer->input;
}
