/* GGUF, the model file of llama.cpp: versions 1 to 3, in either byte order. */
#include "analyzer/formats/mapper.h"
#include "analyzer/formats/usage.h"

#define MAGIC "GGUF"

enum {
    LATEST_VERSION = 3,
    DEFAULT_ALIGNMENT = 32,
    DEEPEST_ARRAY = 16,
    VALUE_UINT32 = 4,
    VALUE_STRING = 8,
    VALUE_ARRAY = 9,
};

/* By the type of a value; 0 where it varies. */
static const uint8_t VALUE_SIZES[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

/* By ggml's number for it, each type stores so many elements in so many bytes. */
static const struct tensor_type {
    const char *name;
    uint16_t elements, bytes;
} TENSOR_TYPES[] = {
    [0] = {"F32", 1, 4},         [1] = {"F16", 1, 2},         [2] = {"Q4_0", 32, 18},
    [3] = {"Q4_1", 32, 20},      [6] = {"Q5_0", 32, 22},      [7] = {"Q5_1", 32, 24},
    [8] = {"Q8_0", 32, 34},      [9] = {"Q8_1", 32, 40},      [10] = {"Q2_K", 256, 84},
    [11] = {"Q3_K", 256, 110},   [12] = {"Q4_K", 256, 144},   [13] = {"Q5_K", 256, 176},
    [14] = {"Q6_K", 256, 210},   [15] = {"Q8_K", 256, 292},   [16] = {"IQ2_XXS", 256, 66},
    [17] = {"IQ2_XS", 256, 74},  [18] = {"IQ3_XXS", 256, 98}, [19] = {"IQ1_S", 256, 50},
    [20] = {"IQ4_NL", 32, 18},   [21] = {"IQ3_S", 256, 110},  [22] = {"IQ2_S", 256, 82},
    [23] = {"IQ4_XS", 256, 136}, [24] = {"I8", 1, 1},         [25] = {"I16", 1, 2},
    [26] = {"I32", 1, 4},        [27] = {"I64", 1, 8},        [28] = {"F64", 1, 8},
    [29] = {"IQ1_M", 256, 56},   [30] = {"BF16", 1, 2},       [34] = {"TQ1_0", 256, 54},
    [35] = {"TQ2_0", 256, 66},   [39] = {"MXFP4", 32, 17},    [40] = {"NVFP4", 64, 36},
    [41] = {"Q1_0", 128, 18},
};

struct header {
    struct fields from;
    unsigned count_width;
    uint64_t alignment;
};

struct tensor {
    uint64_t offset, elements;
    uint32_t name, type;
};

static bool recognise(UNUSED const struct regular_file *file, struct slice start)
{
    /* Either half of the version is zero, which no text has. */
    return slice_starts_with(start, MAGIC) && start.length >= 8 && !start.text[5] && !start.text[6];
}

static char *take_text(struct header *header)
{
    return fields_text(&header->from, fields_number(&header->from, header->count_width));
}

/* Each item has a length at least. Reading further ahead than that could take tensors. */
static void expect_more(const struct header *header, uint64_t items)
{
    header->from.mapper->read_ahead_end = header->from.offset + items * header->count_width;
}

static void skip_values(struct header *header, uint64_t type, uint64_t count, unsigned depth)
{
    struct fields *from = &header->from;
    if (type >= G_N_ELEMENTS(VALUE_SIZES) || depth > DEEPEST_ARRAY) {
        mapper_fault(from->mapper, "is damaged: the value at offset %" PRIu64 " %s", from->offset,
                     depth > DEEPEST_ARRAY ? "is nested too deeply" : "is of no known type");
        from->has_failed = true;
    } else if (VALUE_SIZES[type]) {
        fields_skip(from, capped_product(count, VALUE_SIZES[type]));
        return;
    }
    for (; count > 0 && !from->has_failed; count--) {
        expect_more(header, count);
        if (type == VALUE_STRING) {
            fields_skip(from, fields_number(from, header->count_width));
            continue;
        }
        uint64_t inner = fields_number(from, 4);
        skip_values(header, inner, fields_count(from, header->count_width, 1), depth + 1);
    }
}

static void take_pair(struct header *header)
{
    g_autofree char *key = take_text(header);
    uint64_t type = fields_number(&header->from, 4);
    if (type == VALUE_UINT32 && g_str_equal(key, "general.alignment"))
        header->alignment = fields_number(&header->from, 4);
    else
        skip_values(header, type, 1, 0);
}

static void take_tensor(struct header *header, GArray *tensors)
{
    struct fields *from = &header->from;
    g_autofree char *name = take_text(header);
    struct tensor tensor = {.elements = 1, .name = mapper_name(from->mapper, name)};
    for (uint64_t axes = fields_count(from, 4, header->count_width); axes > 0; axes--)
        tensor.elements = capped_product(tensor.elements, fields_number(from, header->count_width));
    tensor.type = fields_number(from, 4);
    tensor.offset = fields_number(from, 8);
    if (tensor.elements)
        g_array_append_val(tensors, tensor);
}

/* Types are added often, so a tensor of a new one is given all the room up to `next`. */
static void add_tensor(struct mapper *mapper, const struct tensor *tensor, uint64_t offset,
                       uint64_t next)
{
    const struct tensor_type *type =
        tensor->type < G_N_ELEMENTS(TENSOR_TYPES) ? &TENSOR_TYPES[tensor->type] : NULL;
    if (type && type->name) {
        g_autofree char *structure = g_strconcat(type->name, " tensor", NULL);
        mapper_add(mapper, offset,
                   capped_product(divide_up(tensor->elements, type->elements), type->bytes),
                   LAYOUT_RAW, structure, tensor->name);
        return;
    }
    if (!mapper->remark)
        mapper->remark = g_strdup_printf("the tensor %s has the unknown type %u, so it is taken to "
                                         "end where the next one starts",
                                         layout_name(mapper->layout, tensor->name), tensor->type);
    mapper_add(mapper, offset, next > offset ? next - offset : 1, LAYOUT_RAW, "tensor",
               tensor->name);
}

static void add_tensors(const struct header *header, GArray *tensors)
{
    struct mapper *mapper = header->from.mapper;
    uint64_t start = divide_up(header->from.offset, header->alignment) * header->alignment;
    g_array_sort(tensors, compare_by_start);
    for (guint i = 0; i < tensors->len; i++) {
        const struct tensor *tensor = &g_array_index(tensors, struct tensor, i);
        add_tensor(mapper, tensor, capped_sum(start, tensor->offset),
                   i + 1 < tensors->len ? capped_sum(start, tensor[1].offset) : mapper->file->size);
    }
    layout_set_background(mapper->layout, LAYOUT_METADATA, "padding");
}

static void parse(struct mapper *mapper)
{
    struct header header = {fields_at(mapper, 0, "header"), .alignment = DEFAULT_ALIGNMENT};
    struct fields *from = &header.from;
    fields_skip(from, strlen(MAGIC));
    uint32_t version = fields_number(from, 4);
    from->is_big_endian = version > UINT16_MAX;
    version = from->is_big_endian ? GUINT32_SWAP_LE_BE(version) : version;
    if (version < 1 || version > LATEST_VERSION) {
        mapper_fault(mapper, "has GGUF version %u, and only 1 to %d are known", version,
                     LATEST_VERSION);
        return;
    }
    header.count_width = version == 1 ? 4 : 8;
    uint64_t tensor_count = fields_count(from, header.count_width, header.count_width + 16);
    uint64_t pair_count = fields_count(from, header.count_width, header.count_width + 5);
    fields_end(from, "key-value list");
    expect_more(&header, pair_count);
    for (; pair_count > 0 && !from->has_failed; pair_count--)
        take_pair(&header);
    fields_end(from, "tensor list");
    g_autoptr(GArray) tensors = array_of(struct tensor);
    for (; tensor_count > 0 && !from->has_failed; tensor_count--)
        take_tensor(&header, tensors);
    fields_end(from, NULL);
    if (!from->has_failed && header.alignment == 0)
        mapper_fault(mapper, "is damaged: its general.alignment is 0");
    else if (!from->has_failed)
        add_tensors(&header, tensors);
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    return mapper_run(file, parse, warning);
}

static const char *conclude(const void *usage, GArray *findings)
{
    find_data_read_again(usage, "tensor", false,
                         "Load the model once and share it between contexts, or let it be mapped "
                         "into memory, which reads nothing twice.",
                         findings);
    find_metadata_read_again(usage, "key-value list",
                             "Parse the file once and keep the result: the list holds the whole "
                             "vocabulary.",
                             findings);
    return USAGE_IS_FINE;
}

const struct file_format gguf_format = {
    .name = "gguf",
    .title = "GGUF",
    .recognise = recognise,
    .map = map,
    .extensions = "gguf",
    .judge = USAGE_JUDGE(conclude),
};
