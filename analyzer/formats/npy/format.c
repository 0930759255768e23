/* NumPy's .npy: a header in Python's syntax, and one array. More may follow in the same way. */
#include "analyzer/formats/mapper.h"
#include "analyzer/formats/usage.h"

#define MAGIC "\x93NUMPY"

enum {
    LATEST_VERSION = 3,
    DEEPEST_TYPE = 32,
    PAGE = 4096,
};

/* Python's literals, of which only sizes are wanted. */
struct literal {
    const char *at;
    bool is_malformed, is_pickled;
};

static bool takes(struct literal *from, char sign)
{
    from->at += strspn(from->at, " \t\n");
    bool is_there = *from->at == sign;
    from->at += is_there;
    return is_there;
}

/* Takes the comma before an item, or else the bracket after the last. */
static bool has_more(struct literal *from, char bracket)
{
    takes(from, ',');
    return !from->is_malformed && !takes(from, bracket);
}

/* Gives the start of its text. */
static const char *take_quoted(struct literal *from)
{
    from->is_malformed |= !takes(from, '\'') && !takes(from, '"');
    if (from->is_malformed)
        return "";
    const char *text = from->at;
    while (*from->at && *from->at != text[-1])
        from->at += from->at[0] == '\\' && from->at[1] ? 2 : 1;
    from->is_malformed |= !takes(from, text[-1]);
    return text;
}

static uint64_t take_shape(struct literal *from)
{
    uint64_t elements = 1;
    from->is_malformed |= !takes(from, '(');
    while (has_more(from, ')')) {
        char *end;
        from->is_malformed |= !is_digit(*from->at);
        elements = capped_product(elements, g_ascii_strtoull(from->at, &end, 10));
        from->at = end + (*end == 'L'); /* as Python 2 wrote */
    }
    return elements;
}

/* '<f8', or a list of fields: (name, type) or (name, type, shape). Gives its size. */
static uint64_t take_type(struct literal *from, unsigned depth)
{
    if (!takes(from, '[')) {
        const char *code = take_quoted(from);
        code += strspn(code, "<>|=");
        from->is_pickled |= *code == 'O';
        return *code ? capped_product(g_ascii_strtoull(code + 1, NULL, 10), *code == 'U' ? 4 : 1)
                     : 0;
    }
    uint64_t size = 0;
    from->is_malformed |= depth == DEEPEST_TYPE;
    while (has_more(from, ']')) {
        from->is_malformed |= !takes(from, '(');
        if (takes(from, '(')) /* a title, and then the name */
            while (has_more(from, ')'))
                take_quoted(from);
        else
            take_quoted(from);
        takes(from, ',');
        uint64_t field = take_type(from, depth + 1);
        while (has_more(from, ')'))
            field = capped_product(field, take_shape(from));
        size = capped_sum(size, field);
    }
    return size;
}

static uint64_t take_data_size(struct literal *from)
{
    uint64_t size = 1;
    unsigned factors = 0;
    from->is_malformed |= !takes(from, '{');
    while (has_more(from, '}')) {
        const char *key = take_quoted(from);
        from->is_malformed |= !takes(from, ':');
        bool is_type = g_str_has_prefix(key, "descr"), is_shape = g_str_has_prefix(key, "shape");
        factors += is_type || is_shape;
        if (is_type || is_shape)
            size = capped_product(size, is_type ? take_type(from, 0) : take_shape(from));
        else
            from->at += strcspn(from->at, ",}");
    }
    from->is_malformed |= factors != 2;
    return size;
}

/* Moves *offset past it. */
static bool add_array(struct mapper *mapper, uint64_t *offset, const char *name)
{
    struct fields from = fields_at(mapper, *offset, "header");
    fields_skip(&from, strlen(MAGIC));
    unsigned version = fields_number(&from, 2) & 0xff;
    if (version > LATEST_VERSION)
        return mapper_fault(mapper, "has .npy version %u, and only 1 to %d are known", version,
                            LATEST_VERSION);
    g_autofree char *text = fields_text(&from, fields_number(&from, version == 1 ? 2 : 4));
    fields_end(&from, NULL);
    if (from.has_failed)
        return false;
    struct literal literal = {.at = text};
    uint64_t size = take_data_size(&literal);
    if (literal.is_malformed)
        return mapper_fault(mapper,
                            "is damaged: the header at offset %" PRIu64 " gives no type and shape",
                            *offset);
    size = literal.is_pickled ? mapper->file->size - from.offset : size;
    *offset = from.offset + size;
    return mapper_add(mapper, from.offset, size, LAYOUT_RAW,
                      literal.is_pickled ? "pickle" : "array", mapper_name(mapper, name));
}

static bool recognise(UNUSED const struct regular_file *file, struct slice start)
{
    return slice_starts_with(start, MAGIC);
}

static void parse(struct mapper *mapper)
{
    uint64_t offset = 0;
    char name[32] = "array";
    for (unsigned count = 1;
         add_array(mapper, &offset, name) &&
         recognise(mapper->file, slice_of_bytes(mapper_peek_up_to(mapper, offset, strlen(MAGIC))));
         count++)
        g_snprintf(name, sizeof name, "array %u", count);
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    return mapper_run(file, parse, warning);
}

static void find_wrong_order(const struct usage *usage, GArray *findings)
{
    uint64_t paged = MIN(usage->spread_loads * PAGE, usage_of_structure(usage, NULL).bytes);
    uint64_t loaded = 0;
    FOR_EACH_USE(block, use, usage)
    loaded += use->most_loaded + use->read_bytes;
    if (usage->spread_loads < 8 * MANY_READS || loaded + usage->spread_bytes > paged / 8)
        return;
    array_add(findings,
              (struct finding){
                  .kind = "strided-access",
                  .summary = g_strdup("the array is read across the order that it is stored in"),
                  .evidence = g_strdup_printf(
                      "%s loads each fell on another page, which brings in up to %s for %s used.",
                      human_count(usage->spread_loads).text, human_size(paged).text,
                      human_size(usage->spread_bytes).text),
                  .fix = g_strdup("Save it with the axis that is read along last, or in the other "
                                  "of C and Fortran order."),
                  .measures = {{"loads", usage->spread_loads},
                               {"load_bytes", usage->spread_bytes},
                               {"paged_bytes", paged}}});
}

static const char *conclude(const void *usage, GArray *findings)
{
    find_data_read_again(usage, "array", false,
                         "Load it once and keep it, or pass mmap_mode='r' to take only a part.",
                         findings);
    find_wrong_order(usage, findings);
    return USAGE_IS_FINE;
}

const struct file_format npy_format = {
    .name = "npy",
    .title = "NumPy",
    .recognise = recognise,
    .map = map,
    .extensions = "npy",
    .judge = USAGE_JUDGE(conclude),
};
