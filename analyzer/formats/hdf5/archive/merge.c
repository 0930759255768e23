#include "analyzer/formats/hdf5/archive/archive.h"

enum {
    MOST_SHARDS_NAMED = 10
};

static bool is_row(const json_t *row)
{
    const json_t *findings = json_member(row, "findings", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!json_member_string(json_array_get(findings, i), "kind"))
            return false;
    return json_member_string(row, "path") && !findings != !json_member_string(row, "error");
}

/* Or `limit`, for anything but a whole number below it. */
static uint64_t number_below(const json_t *value, uint64_t limit)
{
    double number = json_is_number(value) ? json_number_value(value) : -1;
    return number >= 0 && number < (double)limit && number == floor(number) ? (uint64_t)number
                                                                            : limit;
}

/* `sources` has, by shard, the result that it came from. */
static bool take_shards(struct archive *archive, const json_t *shards, const char *path,
                        GHashTable *sources, GError **error)
{
    for (size_t i = 0; i < json_array_size(shards); i++) {
        uint64_t shard = number_below(json_array_get(shards, i), archive->shard_count);
        const char *other = g_hash_table_lookup(sources, GSIZE_TO_POINTER(shard));
        if (shard == archive->shard_count)
            return fail(error, "%s: its list of shards is damaged", path);
        if (other)
            return fail(error, "%s: shard %" PRIu64 "/%" PRIu64 " is also in %s", path, shard,
                        archive->shard_count, other);
        g_hash_table_insert(sources, GSIZE_TO_POINTER(shard), (char *)path);
        g_array_append_val(archive->shards, shard);
    }
    return true;
}

static bool take_result(struct archive *archive, const char *path, GHashTable *sources,
                        GError **error)
{
    g_autoptr(Input) input = input_open(path, error);
    json_auto_t *result = input ? json_read(input, error) : NULL;
    if (!result)
        return false;
    const json_t *rows = json_member(result, "files", JSON_ARRAY);
    const json_t *shards = json_member(result, "shards", JSON_ARRAY);
    const char *folder = json_member_string(result, "folder");
    const char *listing = json_member_string(result, "listing");
    uint64_t count = number_below(json_object_get(result, "shard_count"), UINT32_MAX + 1ul);
    if (!rows || !json_array_size(shards) || !folder || !listing || !count || count > UINT32_MAX)
        return fail(error, "%s: not a result of `readscope hdf5 audit FOLDER --format json`", path);
    if (!archive->folder) {
        archive->folder = g_strdup(folder);
        archive->listing = g_strdup(listing);
        archive->shard_count = count;
    }
    if (count != archive->shard_count)
        return fail(error, "%s: it is one of %" PRIu64 " shards, and those before it of %" PRIu64,
                    path, count, archive->shard_count);
    if (strcmp(listing, archive->listing) != 0)
        return fail(error,
                    "%s: it found other files in %s than the shards before it did, so some could "
                    "be missed or counted twice; run all shards on the same files",
                    path, folder);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (!is_row(json_array_get(rows, i)))
            return fail(error, "%s: its file number %zu lacks a path, or its findings or error",
                        path, i + 1);
        g_ptr_array_add(archive->rows, json_incref(json_array_get(rows, i)));
    }
    return take_shards(archive, shards, path, sources, error);
}

static void warn_of_missing(struct archive *archive, GHashTable *sources)
{
    uint64_t missing = archive->shard_count - archive->shards->len, named = 0;
    if (missing == 0)
        return;
    /* Shard 0 is called N by those who count from 1. */
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint64_t shard = 0; named < MIN(missing, MOST_SHARDS_NAMED); shard++) {
        if (g_hash_table_contains(sources, GSIZE_TO_POINTER(shard)))
            continue;
        g_string_append_printf(list, "%s%" PRIu64, named++ ? ", " : "", shard);
        if (shard == 0)
            g_string_append_printf(list, " (or %" PRIu64 ")", archive->shard_count);
    }
    archive->is_partial = true;
    strings_add(archive->warnings, "%s: %s of %s shards %s missing: %s%s", archive->folder,
                human_count(missing).text, human_count(archive->shard_count).text,
                missing == 1 ? "is" : "are", list->str, missing > named ? ", ..." : "");
}

struct archive *archive_merge(char *const *paths, GError **error)
{
    g_autoptr(Archive) archive = archive_new();
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    for (char *const *path = paths; *path; path++)
        if (!take_result(archive, *path, sources, error))
            return NULL;
    g_array_sort(archive->shards, compare_by_start);
    warn_of_missing(archive, sources);
    return g_steal_pointer(&archive);
}
