/* safetensors: the length of a JSON header, the header, and the tensors that it places. */
#include "analyzer/formats/mapper.h"
#include "analyzer/formats/usage.h"
#include "analyzer/input/json.h"

enum {
    LENGTH_SIZE = 8
};

struct header {
    struct mapper *mapper;
    uint64_t data_start;
    GString *name;
    bool is_tensor, in_offsets;
    unsigned offset_count;
    int64_t offsets[2];
};

/* It has no magic: a length that a header can have, and then the start of a JSON object. */
static bool recognise(UNUSED const struct regular_file *file, struct slice start)
{
    struct bytes from = bytes_of_slice(start);
    uint64_t length = take_number(&from, LENGTH_SIZE);
    if (length < 2 || length > UINT32_MAX || take_number(&from, 1) != '{')
        return false;
    uint64_t next = ' ';
    while (g_ascii_isspace(next))
        next = take_number(&from, 1);
    return next == '"' || next == '}';
}

static void add_tensor(struct header *header)
{
    const int64_t *offsets = header->offsets;
    if (header->offset_count != 2 || offsets[0] < 0 || offsets[1] < offsets[0])
        mapper_fault(header->mapper, "is damaged: the tensor %s has no valid data_offsets",
                     header->name->str);
    else
        mapper_add(header->mapper, header->data_start + offsets[0], offsets[1] - offsets[0],
                   LAYOUT_RAW, "tensor", mapper_name(header->mapper, header->name->str));
}

static bool take_token(void *context, const struct json_token *token, UNUSED GError **error)
{
    struct header *header = context;
    if (token->depth == 1 && token->kind == TOKEN_KEY) {
        slice_assign(header->name, token->text);
        header->is_tensor = !slice_is(token->text, "__metadata__");
        header->in_offsets = false;
        header->offset_count = 0;
    } else if (token->depth == 1 && token->kind != TOKEN_OBJECT_START && header->is_tensor) {
        add_tensor(header);
    } else if (token->depth == 2 && token->kind == TOKEN_KEY) {
        header->in_offsets = slice_is(token->text, "data_offsets");
    } else if (token->depth == 3 && header->in_offsets) {
        int64_t *offset = &header->offsets[header->offset_count++ % 2];
        if (token->kind != TOKEN_NUMBER || !slice_to_integer(token->text, offset))
            *offset = -1;
    }
    return true;
}

static void parse(struct mapper *mapper)
{
    g_autoptr(GBytes) prefix = mapper_load(mapper, 0, LENGTH_SIZE, "header length");
    if (!prefix)
        return;
    struct bytes from = bytes_of(prefix);
    uint64_t length = take_number(&from, LENGTH_SIZE);
    mapper_add_own(mapper, 0, LENGTH_SIZE, "header length");
    g_autoptr(GBytes) text = mapper_load(mapper, LENGTH_SIZE, length, "header");
    if (!text)
        return;
    mapper_add_own(mapper, LENGTH_SIZE, length, "header");
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    struct header header = {mapper, LENGTH_SIZE + length, .name = name};
    if (!json_stream_text(slice_of_bytes(bytes_of(text)), take_token, &header, &error))
        mapper_fault(mapper, "is damaged: in its header, %s", error->message);
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    return mapper_run(file, parse, warning);
}

static const char *conclude(const void *usage, GArray *findings)
{
    find_data_read_again(usage, "tensor", true,
                         "Load each tensor once and share it: look for a model that is loaded "
                         "twice, or a get_tensor in a loop. A program that computes on the mapping "
                         "itself has nothing to change.",
                         findings);
    find_metadata_read_again(usage, "header",
                             "Open the file once, and take every tensor from that one safe_open.",
                             findings);
    return USAGE_IS_FINE;
}

const struct file_format safetensors_format = {
    .name = "safetensors",
    .title = "safetensors",
    .recognise = recognise,
    .map = map,
    .extensions = "safetensors",
    .judge = USAGE_JUDGE(conclude),
};
