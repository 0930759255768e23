/* Private to analyzer/input: an input is a stack of layers, each of which reads the one below. */
#pragma once

#include "analyzer/input/input.h"

#include <stdint.h>

enum {
    INPUT_PEEK_SIZE = 16,
    INPUT_LAYER_BUFFER_SIZE = 64 * 1024,
};

/* The first member of each layer's own struct. */
struct input {
    gssize (*read)(struct input *input, void *buffer, size_t size, GError **error);
    void (*release)(struct input *input); /* or NULL */
    struct input *below;
    char *name; /* only in the lowest layer */
    uint8_t peeked[INPUT_PEEK_SIZE];
    size_t peeked_start, peeked_end;
};

/* Each takes over `below`. */
struct input *gzip_layer_new(struct input *below);
struct input *utf16_layer_new(struct input *below, bool big_endian);
