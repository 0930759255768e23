/* netCDF-3: the classic format, that with 64-bit offsets, and CDF-5. */
#include "analyzer/formats/mapper.h"
#include "analyzer/formats/usage.h"

#define MAGIC "CDF"

enum {
    CLASSIC = 1,
    WIDE_OFFSETS = 2,
    WIDE_DATA = 5,
    TAG_DIMENSIONS = 10,
    TAG_VARIABLES = 11,
    TAG_ATTRIBUTES = 12,
};

static const uint8_t TYPE_SIZES[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};

struct variable {
    uint64_t offset, size; /* of one record, if it has records */
    uint32_t name;
};

struct header {
    struct fields from;
    unsigned count_width, offset_width;
    GArray *dimensions;       /* their lengths, with 0 for that of the records */
    GArray *record_variables; /* struct variable */
};

static bool recognise(UNUSED const struct regular_file *file, struct slice start)
{
    return slice_starts_with(start, MAGIC "\1") || slice_starts_with(start, MAGIC "\2") ||
           slice_starts_with(start, MAGIC "\5");
}

static uint64_t padded(uint64_t size)
{
    return capped_sum(size, -size % 4);
}

/* Gives 0. */
static uint64_t refuse(struct header *header, const char *what)
{
    struct fields *from = &header->from;
    if (!from->has_failed)
        mapper_fault(from->mapper, "is damaged: its %s has an unknown %s before offset %" PRIu64,
                     from->structure, what, from->offset);
    from->has_failed = true;
    return 0;
}

static uint64_t take_count(struct header *header)
{
    return fields_number(&header->from, header->count_width);
}

static uint64_t take_list_length(struct header *header, uint64_t tag)
{
    uint64_t found = fields_number(&header->from, 4);
    uint64_t length = fields_count(&header->from, header->count_width, 2 * header->count_width);
    return found == tag || length == 0 ? length : refuse(header, "tag");
}

static uint64_t take_type_size(struct header *header)
{
    uint64_t type = fields_number(&header->from, 4);
    return type && type < G_N_ELEMENTS(TYPE_SIZES) ? TYPE_SIZES[type] : refuse(header, "type");
}

static void skip_attributes(struct header *header)
{
    struct fields *from = &header->from;
    for (uint64_t left = take_list_length(header, TAG_ATTRIBUTES); left && !from->has_failed;
         left--) {
        fields_skip(from, padded(take_count(header)));
        uint64_t size = take_type_size(header);
        fields_skip(from, padded(capped_product(size, take_count(header))));
    }
}

static void take_variable(struct header *header)
{
    struct fields *from = &header->from;
    g_autofree char *name = fields_text(from, padded(take_count(header)));
    struct variable variable = {.size = 1, .name = mapper_name(from->mapper, name)};
    bool has_records = false;
    uint64_t rank = fields_count(from, header->count_width, header->count_width);
    for (uint64_t axis = 0; axis < rank && !from->has_failed; axis++) {
        uint64_t id = take_count(header);
        uint64_t length = id < header->dimensions->len
                              ? g_array_index(header->dimensions, uint64_t, id)
                              : refuse(header, "dimension");
        if (axis == 0 && length == 0)
            has_records = true;
        else
            variable.size = capped_product(variable.size, length);
    }
    skip_attributes(header);
    variable.size = capped_product(variable.size, take_type_size(header));
    take_count(header); /* its stated size, which overflows for a large one */
    variable.offset = fields_number(from, header->offset_width);
    if (from->has_failed || variable.size == 0)
        return;
    if (has_records)
        g_array_append_val(header->record_variables, variable);
    else
        mapper_add(from->mapper, variable.offset, variable.size, LAYOUT_RAW, "variable",
                   variable.name);
}

/* A record holds a slab of each record variable. The slabs of a lone one follow with no padding. */
static void add_records(const struct header *header, uint64_t count)
{
    struct mapper *mapper = header->from.mapper;
    const GArray *variables = header->record_variables;
    const struct variable *first = (const void *)variables->data;
    uint64_t step = variables->len == 1 ? first->size : padded(first->size);
    for (guint i = 1; i < variables->len; i++)
        step = capped_sum(step, padded(first[i].size));
    if (count == all_ones(header->count_width)) /* it was written as a stream */
        count = (mapper->file->size - MIN(first->offset, mapper->file->size)) / step;
    if (variables->len == 1) {
        mapper_add(mapper, first->offset, capped_product(count, step), LAYOUT_RAW, "records",
                   first->name);
        return;
    }
    if (capped_product(MIN(count, mapper->file->size / step), variables->len) >
        MOST_MAPPED_BLOCKS) {
        mapper_fault(mapper, "its records have more blocks than the limit of %s",
                     human_count(MOST_MAPPED_BLOCKS).text);
        return;
    }
    for (uint64_t record = 0; record < count; record++)
        FOR_EACH(const struct variable, variable, variables)
            if (!mapper_add_chunk(mapper,
                                  capped_sum(variable->offset, capped_product(record, step)),
                                  variable->size, "record", variable->name, &record, 1))
                return;
}

static void parse(struct mapper *mapper)
{
    g_autoptr(GArray) dimensions = array_of(uint64_t), variables = array_of(struct variable);
    struct header header = {fields_at(mapper, 0, "header"), 4, 4, dimensions, variables};
    struct fields *from = &header.from;
    from->is_big_endian = true;
    fields_skip(from, strlen(MAGIC));
    uint64_t version = fields_number(from, 1);
    header.count_width = version == WIDE_DATA ? 8 : 4;
    header.offset_width = version == CLASSIC ? 4 : 8;
    uint64_t records = take_count(&header);
    fields_end(from, "dimension list");
    for (uint64_t left = take_list_length(&header, TAG_DIMENSIONS); left && !from->has_failed;
         left--) {
        fields_skip(from, padded(take_count(&header)));
        array_add(dimensions, take_count(&header));
    }
    fields_end(from, "attribute list");
    skip_attributes(&header);
    fields_end(from, "variable list");
    for (uint64_t left = take_list_length(&header, TAG_VARIABLES); left && !from->has_failed;
         left--)
        take_variable(&header);
    fields_end(from, NULL);
    if (!from->has_failed && variables->len > 0)
        add_records(&header, records);
    layout_set_background(mapper->layout, LAYOUT_METADATA, "padding");
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    return mapper_run(file, parse, warning);
}

/* Reading one record variable either skips the others, a read at a time, or takes them along. */
static void find_interleaving(const struct usage *usage, GArray *findings)
{
    struct usage_sum all = usage_of_structure(usage, "record");
    g_autofree struct usage_sum *sums = usage_of_objects(usage);
    uint32_t wanted = LAYOUT_NO_OBJECT;
    for (uint32_t name = 0; name < layout_name_count(usage->layout); name++)
        if (sums[name].blocks > 1 && sums[name].blocks_read > sums[wanted].blocks_read)
            wanted = name;
    uint64_t records = sums[wanted].blocks_read;
    if (records < MANY_READS || all.reads < MANY_READS ||
        all.read_bytes / records > all.bytes / sums[wanted].blocks / 2)
        return;
    array_add(findings,
              (struct finding){
                  .kind = "interleaved-records",
                  .summary = g_strdup("a series is gathered from records that lie far apart"),
                  .evidence = g_strdup_printf(
                      "%s reads took %s from %s records of %s each. A record holds one step of "
                      "every record variable, so no variable's steps are neighbours.",
                      human_count(all.reads).text, human_size(all.read_bytes).text,
                      human_count(records).text, human_size(all.bytes / sums[wanted].blocks).text),
                  .fix = g_strdup("Give the record dimension a fixed length, which stores each "
                                  "variable in one piece, or convert to netCDF-4 with chunks along "
                                  "the series."),
                  .measures = {{"records", records}, {"reads", all.reads}}});
}

static const char *conclude(const void *usage, GArray *findings)
{
    find_interleaving(usage, findings);
    find_data_read_again(
        usage, "variable", false,
        "Read it into an array once; each indexing of a variable goes to the file.", findings);
    find_metadata_read_again(usage, "variable list", "Open the file once, and keep it open.",
                             findings);
    return USAGE_IS_FINE;
}

/* Its files are named as those of netCDF-4 are. */
const struct file_format netcdf_format = {
    .name = "netcdf",
    .title = "netCDF-3",
    .recognise = recognise,
    .map = map,
    .extensions = "nc3",
    .judge = USAGE_JUDGE(conclude),
};
