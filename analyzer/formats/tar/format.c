/* tar in all its dialects, and so the shards of a WebDataset, by libarchive. */
#include "analyzer/formats/late_library.h"
#include "analyzer/formats/usage.h"

#include <archive.h>
#include <archive_entry.h>

// clang-format off
#define EACH_CALL(CALL)                                                                            \
    CALL(archive_read_new) CALL(archive_read_support_format_tar) CALL(archive_read_open2)          \
    CALL(archive_read_next_header) CALL(archive_read_header_position) CALL(archive_filter_bytes)   \
    CALL(archive_read_data_skip) CALL(archive_read_free) CALL(archive_error_string)                \
    CALL(archive_entry_pathname) CALL(archive_entry_size) CALL(archive_entry_sparse_reset)         \
    CALL(archive_entry_sparse_next)
// clang-format on
LATE_LIBRARY(libarchive, "libarchive.so.13", EACH_CALL)

enum {
    RECORD = 512,
    CHECKSUM_AT = 148,
    CHECKSUM_SIZE = 8,
    MAGIC_AT = 257,
};

struct source {
    struct mapper *mapper;
    uint64_t offset;
};

/* The oldest dialect has no magic, and only its checksum tells it. */
static bool recognise(UNUSED const struct regular_file *file, struct slice start)
{
    if (start.length < RECORD)
        return false;
    if (memcmp(start.text + MAGIC_AT, "ustar", 6) == 0 ||
        memcmp(start.text + MAGIC_AT, "ustar  ", 8) == 0)
        return true;
    char field[CHECKSUM_SIZE + 1] = {0};
    memcpy(field, start.text + CHECKSUM_AT, CHECKSUM_SIZE);
    uint64_t stated = g_ascii_strtoull(field, NULL, 8), sum = 0;
    for (unsigned i = 0; stated && i < RECORD; i++)
        sum += i - CHECKSUM_AT < CHECKSUM_SIZE ? ' ' : (uint8_t)start.text[i];
    return stated && sum == stated && !start.text[RECORD - 1];
}

static la_ssize_t read_record(UNUSED struct archive *archive, void *context, const void **data)
{
    struct source *source = context;
    struct bytes record = mapper_peek_up_to(source->mapper, source->offset, RECORD);
    source->offset += record.left;
    *data = record.at;
    return record.overrun ? ARCHIVE_FATAL : (la_ssize_t)record.left;
}

static la_int64_t skip_data(UNUSED struct archive *archive, void *context, la_int64_t length)
{
    struct source *source = context;
    uint64_t skipped = MIN((uint64_t)length, source->mapper->file->size - source->offset);
    source->offset += skipped;
    return (la_int64_t)skipped;
}

/* A sparse member stores only its pieces. */
static uint64_t stored_size(const struct libarchive *calls, struct archive_entry *entry)
{
    if (calls->archive_entry_sparse_reset(entry) == 0)
        return MAX(calls->archive_entry_size(entry), 0);
    uint64_t size = 0;
    for (la_int64_t offset, length;
         calls->archive_entry_sparse_next(entry, &offset, &length) == ARCHIVE_OK;)
        size = capped_sum(size, length);
    return size;
}

static bool add_member(struct mapper *mapper, const struct libarchive *calls,
                       struct archive *archive, struct archive_entry *entry)
{
    g_autofree char *name = g_strdup(calls->archive_entry_pathname(entry) ?: "");
    if (g_str_has_suffix(name, "/") && name[1])
        name[strlen(name) - 1] = '\0';
    uint32_t object = mapper_name(mapper, name);
    uint64_t header = calls->archive_read_header_position(archive);
    uint64_t data = calls->archive_filter_bytes(archive, 0), size = stored_size(calls, entry);
    /* A link, or a file that is all holes, states a size and stores nothing. */
    if (calls->archive_read_data_skip(archive) == ARCHIVE_OK)
        size = MIN(size, calls->archive_filter_bytes(archive, 0) - data);
    return mapper_add(mapper, header, data - header, LAYOUT_METADATA, "member header", object) &&
           mapper_add(mapper, data, size, LAYOUT_RAW, "member", object);
}

static void parse(struct mapper *mapper)
{
    const struct libarchive *calls = libarchive_load(mapper);
    if (!calls)
        return;
    struct source source = {mapper, 0};
    struct archive *archive = calls->archive_read_new();
    calls->archive_read_support_format_tar(archive);
    int status = calls->archive_read_open2(archive, &source, NULL, read_record, skip_data, NULL);
    uint64_t offset = 0;
    /* It warns of a name that the locale lacks, and gives its bytes. */
    for (struct archive_entry *entry; status == ARCHIVE_OK || status == ARCHIVE_WARN;) {
        offset = calls->archive_filter_bytes(archive, 0);
        status = calls->archive_read_next_header(archive, &entry);
        if ((status == ARCHIVE_OK || status == ARCHIVE_WARN) &&
            !add_member(mapper, calls, archive, entry))
            break;
    }
    if (status == ARCHIVE_EOF && offset == mapper->file->size)
        mapper->remark = g_strdup("may be cut: no end mark follows its last member");
    else if (status == ARCHIVE_EOF)
        mapper_add_own(mapper, offset, calls->archive_filter_bytes(archive, 0) - offset,
                       "end mark");
    else if (!mapper->fault)
        mapper_fault(mapper, "is cut or damaged at offset %" PRIu64 ": %s", offset,
                     calls->archive_error_string(archive) ?: "no header is there");
    calls->archive_read_free(archive);
    layout_set_background(mapper->layout, LAYOUT_METADATA, "padding");
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    return mapper_run(file, parse, warning);
}

static void find_header_walk(const struct usage *usage, GArray *findings)
{
    struct usage_sum headers = usage_of_structure(usage, "member header");
    uint64_t passed_over = 0, members_read = 0, header_bytes = 0;
    FOR_EACH_USE(block, use, usage)
    {
        if (block->kind != LAYOUT_RAW) {
            header_bytes = use->read_bytes;
            continue;
        }
        members_read += use->read_bytes >= block->length;
        passed_over += header_bytes && use->read_bytes < block->length;
    }
    if (passed_over < MANY_READS || passed_over < 4 * members_read)
        return;
    array_add(findings,
              (struct finding){
                  .kind = "header-walk",
                  .summary = g_strdup("members are found by walking every header before them"),
                  .evidence = g_strdup_printf(
                      "%s headers were read, one after another, and %s member%s whole. A tar file "
                      "has no index.",
                      human_count(headers.blocks_read).text, human_count(members_read).text,
                      plural(members_read)),
                  .fix = g_strdup("Keep an index of the members' offsets, which `readscope map "
                                  "--format csv` gives, or use zip. Otherwise read the shard "
                                  "straight through."),
                  .measures = {{"headers", headers.blocks_read}, {"members", members_read}}});
}

static const char *conclude(const void *usage, GArray *findings)
{
    find_header_walk(usage, findings);
    /* The first few are read once for each kind of compression that is tried. */
    if (usage_of_structure(usage, "member header").blocks_read >= MANY_READS)
        find_metadata_read_again(
            usage, "member header",
            "Open the archive once in each process, and keep its list of members.", findings);
    find_data_read_again(usage, "member", false,
                         "Keep what was read if it fits in memory. Each epoch over a shard reads "
                         "it again.",
                         findings);
    return USAGE_IS_FINE;
}

const struct file_format tar_format = {
    .name = "tar",
    .title = "tar",
    .recognise = recognise,
    .map = map,
    .extensions = "tar",
    .judge = USAGE_JUDGE(conclude),
};
