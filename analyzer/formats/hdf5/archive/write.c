#include "analyzer/formats/hdf5/archive/archive.h"

#include "analyzer/base/names.h"

/* The files that have one kind of finding. */
struct group {
    const char *kind;
    uint64_t files, findings, bytes;
    const json_t *last_row;  /* that was counted */
    const json_t *worst_row; /* the one with the most reads */
    const char *worst_summary;
};

struct groups {
    GArray *all;
    struct names kinds;
};

static bool is_count(double number)
{
    return number >= 0 && number < 0x1p64 && number == floor(number);
}

/* Reading makes every number a real, and Jansson would write 3 as 3.0. */
static struct cell cell_of(const json_t *value, enum cell_type type_of_count)
{
    double number = json_number_value(value);
    if (json_is_number(value))
        return is_count(number) ? (struct cell){.type = type_of_count, .count = (uint64_t)number}
                                : cell_real(number);
    return json_is_boolean(value) ? cell_bool(json_is_true(value))
                                  : cell_text(json_string_value(value));
}

static void put_value(struct json_writer *json, const char *key, json_t *value)
{
    const char *name;
    json_t *member;
    if (json_is_object(value)) {
        json_begin_object(json, key);
        json_object_foreach(value, name, member)
            put_value(json, name, member);
        json_end_object(json);
    } else if (json_is_array(value)) {
        json_begin_array(json, key);
        for (size_t i = 0; i < json_array_size(value); i++)
            put_value(json, NULL, json_array_get(value, i));
        json_end_array(json);
    } else {
        json_put(json, key, cell_of(value, CELL_COUNT));
    }
}

static struct cell figure(const json_t *row, const char *part, const char *key, enum cell_type type)
{
    const json_t *value = json_object_get(json_object_get(row, part), key);
    return json_is_number(value) && is_count(json_number_value(value)) ? cell_of(value, type)
                                                                       : cell_none();
}

static uint64_t reads_of(const json_t *row)
{
    return figure(row, "cost", "reads", CELL_COUNT).count;
}

static struct group *group_of(struct groups *groups, const char *kind)
{
    uint32_t number = names_number(&groups->kinds, kind);
    if (number == groups->all->len)
        array_add(groups->all, (struct group){.kind = kind});
    return &g_array_index(groups->all, struct group, number);
}

/* Returns the file's kinds of finding, as a new string. */
static char *count_findings(struct groups *groups, const json_t *row)
{
    GString *kinds = g_string_new(NULL);
    const json_t *findings = json_object_get(row, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        struct group *group = group_of(groups, json_member_string(finding, "kind"));
        group->findings++;
        if (group->last_row == row)
            continue;
        group->last_row = row;
        group->files++;
        group->bytes += figure(row, "cost", "size", CELL_BYTES).count;
        if (!group->worst_row || reads_of(row) > reads_of(group->worst_row)) {
            group->worst_row = row;
            group->worst_summary = json_member_string(finding, "summary");
        }
        g_string_append_printf(kinds, "%s%s", kinds->len ? " " : "", group->kind);
    }
    return g_string_free(kinds, FALSE);
}

static void add_files(struct document *document, const struct archive *archive,
                      struct groups *groups, bool is_json)
{
    struct table *table = document_add_table(document, is_json ? NULL : "files", NULL);
    table_add_columns(table, {"path", "file", 0}, {"size", "size", COLUMN_OPTIONAL},
                      {"reads", "reads", 0}, {"predicted_reads", "repacked", COLUMN_HIDE_IF_EMPTY},
                      {"findings", "findings", 0}, {"requests", NULL, 0},
                      {"predicted_requests", NULL, 0}, {"predicted_size", NULL, 0},
                      {"command", NULL, 0}, {"error", NULL, 0});
    FOR_EACH_POINTER(const json_t, row, archive->rows) {
        g_autofree char *kinds = count_findings(groups, row);
        const char *error = json_member_string(row, "error");
        table_add_row(table, cell_path(json_member_string(row, "path")),
                      figure(row, "cost", "size", CELL_BYTES),
                      figure(row, "cost", "reads", CELL_COUNT),
                      figure(row, "predicted", "reads", CELL_COUNT),
                      error ? cell_styled(cell_text("not audited"), STYLE_BAD) : cell_text(kinds),
                      figure(row, "cost", "requests", CELL_COUNT),
                      figure(row, "predicted", "requests", CELL_COUNT),
                      figure(row, "predicted", "size", CELL_BYTES),
                      cell_text(json_member_string(row, "command")), cell_text(error));
    }
    if (!is_json)
        return;
    struct json_writer json = json_writer_new(NULL, 1);
    json_begin_array(&json, NULL);
    FOR_EACH_POINTER(json_t, row, archive->rows)
        put_value(&json, NULL, row);
    json_end_array(&json);
    document_add_json(document, "files", &json);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return COMPARE(b->files, a->files) ?: strcmp(a->kind, b->kind);
}

static void add_groups(struct document *document, GArray *groups)
{
    g_array_sort(groups, compare_groups);
    struct table *table = document_add_table(document, "groups", "Findings");
    table_add_columns(table, {"kind", "finding", COLUMN_KEEP_WHOLE}, {"files", "files", 0},
                      {"findings", NULL, 0}, {"bytes", "size", 0}, {"worst_path", "most reads", 0},
                      {"worst_summary", "there", COLUMN_OPTIONAL});
    FOR_EACH(const struct group, group, groups)
        table_add_row(table, cell_text(group->kind), cell_count(group->files),
                      cell_count(group->findings), cell_bytes(group->bytes),
                      cell_path(json_member_string(group->worst_row, "path")),
                      cell_text(group->worst_summary));
}

static void add_shards(struct document *document, const struct archive *archive)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_array(&json, NULL);
    FOR_EACH(const uint64_t, shard, archive->shards)
        json_put_count(&json, NULL, *shard);
    json_end_array(&json);
    document_add_json(document, "shards", &json);
    document_add_member(document, "shard_count", cell_count(archive->shard_count));
    document_add_member(document, "listing", cell_text(archive->listing));
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(json_member_string(*(json_t *const *)left, "path"),
                  json_member_string(*(json_t *const *)right, "path"));
}

void archive_write(struct archive *archive, enum output_format format, FILE *out)
{
    g_ptr_array_sort(archive->rows, compare_paths);
    uint64_t flawed = 0, failed = 0, fixable = 0;
    FOR_EACH_POINTER(const json_t, row, archive->rows) {
        const char *error = json_member_string(row, "error");
        const json_t *warnings = json_object_get(row, "warnings");
        flawed += json_array_size(json_object_get(row, "findings")) > 0;
        fixable += json_member_string(row, "command") != NULL;
        failed += error != NULL;
        archive->is_partial |= error || json_is_false(json_object_get(row, "complete"));
        if (error)
            strings_add(archive->warnings, "%s: %s", json_member_string(row, "path"), error);
        for (size_t i = 0; i < json_array_size(warnings); i++)
            strings_add(archive->warnings, "%s",
                        json_string_value(json_array_get(warnings, i)) ?: "");
    }

    g_autoptr(Document) document = document_new();
    struct groups groups = {array_of(struct group), names_new()};
    document_add_heading(document, "%s: %s file%s%s, %s with findings, %s not audited",
                         archive->folder, human_count(archive->rows->len).text,
                         plural(archive->rows->len),
                         archive->shards->len < archive->shard_count ? " in this part" : "",
                         human_count(flawed).text, human_count(failed).text);
    document_add_member(document, "folder", cell_text(archive->folder));
    document_add_member(document, "complete", cell_bool(!archive->is_partial));
    document_add_texts(document, "warnings", archive->warnings);
    add_files(document, archive, &groups, format == FORMAT_JSON);
    add_groups(document, groups.all);
    g_array_unref(groups.all);
    names_clear(&groups.kinds);
    add_shards(document, archive);
    if (fixable)
        document_add_note(document, STYLE_PLAIN,
                          "A repack would help %s file%s. A file's own audit gives the line to "
                          "paste, and --format csv or json gives them all.",
                          human_count(fixable).text, plural(fixable));
    document_write(document, format, out);
    fflush(out);
    print_warnings(archive->warnings);
}
