/*
 * zip and Zip64, and so .npz files and PyTorch's checkpoints. libarchive does not tell how many
 * bytes a member is stored in, nor where the directory is.
 */
#include "analyzer/formats/usage.h"
#include "analyzer/formats/zip/checkpoint.h"

#include <fnmatch.h>

#define LOCAL_HEADER "PK\3\4"
#define DIRECTORY_ENTRY "PK\1\2"
#define END_RECORD "PK\5\6"
#define WIDE_END_RECORD "PK\6\6"
#define WIDE_END_LOCATOR "PK\6\7"

enum {
    SIGNATURE_SIZE = 4,
    LOCAL_HEADER_SIZE = 30,
    END_SIZE = 22,
    WIDE_END_SIZE = 56,
    LOCATOR_SIZE = 20,
    EXTRA_WIDE_FIELDS = 1,
    FLAG_DESCRIPTOR = 1 << 3, /* the sizes follow the data */
    FLAG_UTF8 = 1 << 11,
};

struct zip_member {
    uint64_t header, stored_size, flags, method;
    uint32_t name;
};

struct directory {
    uint64_t offset, size;
    uint64_t shift; /* of all offsets, in an archive that follows or lies in another */
};

static bool takes_signature(struct bytes *from, const char *signature)
{
    return slice_is(slice_of_bytes(take_bytes(from, SIGNATURE_SIZE)), signature);
}

static bool recognise(UNUSED const struct regular_file *file, struct slice start)
{
    return slice_starts_with(start, LOCAL_HEADER) || slice_starts_with(start, END_RECORD);
}

static uint32_t name_of(struct mapper *mapper, struct bytes stored, uint64_t flags)
{
    g_autofree char *name = g_strndup(stored.left ? (const char *)stored.at : "", stored.left);
    g_autofree char *converted = flags & FLAG_UTF8 || g_str_is_ascii(name)
                                     ? NULL
                                     : g_convert(name, -1, "UTF-8", "CP437", NULL, NULL, NULL);
    return mapper_name(mapper, converted ?: name);
}

/* A field that is all ones has its value in an extra record. */
static void widen(struct bytes extras, uint64_t size, struct zip_member *member)
{
    while (extras.left > 0) {
        uint64_t id = take_number(&extras, 2);
        struct bytes extra = take_bytes(&extras, take_number(&extras, 2));
        uint64_t *fields[] = {&size, &member->stored_size, &member->header};
        for (size_t i = 0; id == EXTRA_WIDE_FIELDS && i < G_N_ELEMENTS(fields); i++)
            if (*fields[i] == UINT32_MAX)
                *fields[i] = take_number(&extra, 8);
    }
}

/* The fields that a local header and a directory entry share. Gives the size when unpacked. */
static uint64_t take_shared_fields(struct bytes *from, struct zip_member *member)
{
    skip(from, 2); /* the version */
    member->flags = take_number(from, 2);
    member->method = take_number(from, 2);
    skip(from, 8); /* the time and the checksum */
    member->stored_size = take_number(from, 4);
    return take_number(from, 4);
}

static const char *structure_of(const char *name, bool is_compressed)
{
    if (g_str_has_suffix(name, ".npy"))
        return is_compressed ? "compressed array" : "array";
    if (g_str_has_suffix(name, ".pkl"))
        return "pickle";
    if (strstr(name, "/data/") &&
        fnmatch("*/data/+([0-9])", name, FNM_EXTMATCH | FNM_PATHNAME) == 0)
        return "storage";
    return is_compressed ? "compressed member" : "member";
}

/* Gives where its data ends, or 0. A member with no name yet takes all from its local header. */
static uint64_t add_member(struct mapper *mapper, struct zip_member member, bool is_listed)
{
    struct bytes from = mapper_peek(mapper, member.header, LOCAL_HEADER_SIZE, "local header");
    if (from.overrun)
        return 0;
    if (!takes_signature(&from, LOCAL_HEADER))
        return mapper_fault(mapper, "is damaged: %s has no local header at offset %" PRIu64,
                            layout_name(mapper->layout, member.name), member.header);
    struct zip_member local = {.header = member.header};
    uint64_t size = take_shared_fields(&from, &local), name_size = take_number(&from, 2);
    uint64_t rest = name_size + take_number(&from, 2);
    if (!is_listed) {
        from = mapper_peek(mapper, member.header + LOCAL_HEADER_SIZE, rest, "local header");
        if (from.overrun || local.flags & FLAG_DESCRIPTOR)
            return 0;
        local.name = name_of(mapper, take_bytes(&from, name_size), local.flags);
        widen(from, size, &local);
        member = local;
    }
    if (member.flags & FLAG_DESCRIPTOR)
        layout_set_background(mapper->layout, LAYOUT_METADATA, "data descriptor");
    uint64_t data = member.header + LOCAL_HEADER_SIZE + rest;
    const char *structure = structure_of(layout_name(mapper->layout, member.name), member.method);
    return mapper_add(mapper, member.header, data - member.header, LAYOUT_METADATA, "local header",
                      member.name) &&
                   mapper_add(mapper, data, member.stored_size, LAYOUT_RAW, structure, member.name)
               ? data + member.stored_size
               : 0;
}

static void add_listed_members(struct mapper *mapper, struct directory directory)
{
    g_autoptr(GBytes) entries =
        mapper_load(mapper, directory.offset, directory.size, "central directory");
    if (!entries)
        return;
    mapper_add_own(mapper, directory.offset, directory.size, "central directory");
    for (struct bytes from = bytes_of(entries); from.left > 0 && !mapper->has_stopped;) {
        uint64_t offset = directory.offset + directory.size - from.left;
        struct zip_member member = {0};
        bool is_entry = takes_signature(&from, DIRECTORY_ENTRY);
        skip(&from, 2); /* the writer's version */
        uint64_t size = take_shared_fields(&from, &member), name_size = take_number(&from, 2);
        uint64_t extra_size = take_number(&from, 2), comment_size = take_number(&from, 2);
        skip(&from, 8); /* the disk and the attributes */
        member.header = take_number(&from, 4);
        member.name = name_of(mapper, take_bytes(&from, name_size), member.flags);
        widen(take_bytes(&from, extra_size), size, &member);
        skip(&from, comment_size);
        if (!is_entry || from.overrun) {
            mapper_fault(mapper,
                         "is damaged: its central directory has no entry at offset %" PRIu64,
                         offset);
            return;
        }
        member.header = capped_sum(member.header, directory.shift);
        add_member(mapper, member, true);
    }
}

/* The last signature within `reach` of the end, where only a comment may follow. */
static bool find_end(struct mapper *mapper, uint64_t reach, uint64_t *end)
{
    uint64_t start = mapper->file->size - MIN(reach, mapper->file->size);
    struct bytes tail = mapper_peek_up_to(mapper, start, reach);
    for (size_t left = END_SIZE; left <= tail.left; left++)
        if (memcmp(tail.at + tail.left - left, END_RECORD, SIGNATURE_SIZE) == 0) {
            *end = start + tail.left - left;
            return true;
        }
    return false;
}

static bool find_directory(struct mapper *mapper, struct directory *directory)
{
    const unsigned wide_size = WIDE_END_SIZE + LOCATOR_SIZE;
    uint64_t end;
    if (!find_end(mapper, wide_size + END_SIZE, &end) &&
        !find_end(mapper, wide_size + END_SIZE + UINT16_MAX, &end))
        return mapper_fault(mapper, "is cut, or still being written: it has no central directory");
    struct bytes from = mapper_peek(mapper, end + 12, 8, "end record");
    directory->size = take_number(&from, 4);
    uint64_t stated = take_number(&from, 4);

    from = mapper_peek(mapper, end - MIN(end, wide_size), MIN(end, wide_size), "end record");
    struct bytes wide = take_bytes(&from, WIDE_END_SIZE);
    if (takes_signature(&wide, WIDE_END_RECORD) && takes_signature(&from, WIDE_END_LOCATOR)) {
        skip(&wide, 36); /* its size, the versions, the disks and the counts */
        directory->size = take_number(&wide, 8);
        stated = take_number(&wide, 8);
        end -= wide_size;
    }
    if (capped_sum(stated, directory->size) > end)
        return mapper_fault(mapper,
                            "is damaged: the end record at offset %" PRIu64
                            " gives a central directory that does not fit before it",
                            end);
    directory->offset = end - directory->size;
    directory->shift = directory->offset - stated;
    return mapper_add_own(mapper, end, mapper->file->size - end, "end record");
}

static void parse(struct mapper *mapper)
{
    struct directory directory = {0};
    if (find_directory(mapper, &directory)) {
        add_listed_members(mapper, directory);
        checkpoint_name_tensors(mapper);
        if (directory.shift)
            mapper_fault(mapper,
                         "is cut or joined: the archive that ends it starts at offset %" PRIu64,
                         directory.shift);
        return;
    }
    uint64_t offset = 0;
    while (
        slice_is(slice_of_bytes(mapper_peek_up_to(mapper, offset, SIGNATURE_SIZE)), LOCAL_HEADER))
        if (!(offset = add_member(mapper, (struct zip_member){.header = offset}, false)))
            return;
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    return mapper_run(file, parse, warning);
}

static const char *conclude(const void *usage, GArray *findings)
{
    find_data_read_again(usage, "member", false,
                         "Keep what was read. Each indexing of an .npz file reads the array anew, "
                         "and a seek backwards in a compressed member starts it over.",
                         findings);
    find_metadata_read_again(usage, "central directory",
                             "Open the archive once in each process, and keep it open.", findings);
    return USAGE_IS_FINE;
}

const struct file_format zip_format = {
    .name = "zip",
    .title = "zip",
    .recognise = recognise,
    .map = map,
    .extensions = "@(zip|npz|pt|ckpt)",
    .judge = USAGE_JUDGE(conclude),
};
