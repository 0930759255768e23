/* One file of an array: a chunk, or a shard with its inner chunks and their index. */
#include "analyzer/formats/zarr/node.h"

enum {
    ENTRY_SIZE = 16,
    CHECKSUM_SIZE = 4,
};

/* Castagnoli's polynomial, which zlib lacks. */
static uint32_t crc32c(struct bytes bytes)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.left; i++) {
        crc ^= bytes.at[i];
        for (unsigned bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0x82f63b78 & -(crc & 1));
    }
    return ~crc;
}

/* `first` is the shard's first element. */
static void add_inner_chunks(struct mapper *mapper, const struct zarr_node *array, uint32_t name,
                             const uint64_t *first, struct bytes entries)
{
    uint64_t (*take)(struct bytes *, unsigned) =
        array->index_is_big_endian ? take_big_endian : take_number;
    for (uint64_t number = 0; entries.left > 0 && !mapper->has_stopped; number++) {
        uint64_t offset = take(&entries, 8), length = take(&entries, 8);
        uint64_t place[MOST_AXES], rest = number;
        if (offset == UINT64_MAX && length == UINT64_MAX)
            continue;
        for (unsigned axis = array->rank; axis-- > 0;) {
            uint64_t across = divide_up(array->file_shape[axis], array->inner_shape[axis]);
            place[axis] = first[axis] + rest % across * array->inner_shape[axis];
            rest /= across;
        }
        mapper_add_chunk(mapper, offset, length, "inner chunk", name, place, array->rank);
    }
}

static void add_shard(struct mapper *mapper, const struct zarr_node *array, uint32_t name,
                      const uint64_t *first)
{
    uint64_t size = ENTRY_SIZE, file_size = mapper->file->size;
    for (unsigned axis = 0; axis < array->rank; axis++)
        size = capped_product(size, divide_up(array->file_shape[axis], array->inner_shape[axis]));
    uint64_t whole = capped_sum(size, array->index_has_checksum ? CHECKSUM_SIZE : 0);
    uint64_t offset = array->index_is_first ? 0 : file_size - MIN(whole, file_size);
    g_autoptr(GBytes) index = mapper_load(mapper, offset, whole, "shard index");
    if (!index)
        return;
    struct bytes from = bytes_of(index), entries = take_bytes(&from, size);
    if (array->index_has_checksum && take_number(&from, CHECKSUM_SIZE) != crc32c(entries)) {
        mapper_fault(mapper,
                     "is cut or damaged: the shard index at offset %" PRIu64 " fails its checksum",
                     offset);
        return;
    }
    mapper_add(mapper, offset, whole, LAYOUT_METADATA, "shard index", name);
    add_inner_chunks(mapper, array, name, first, entries);
}

void zarr_add_chunk_file(struct mapper *mapper, const struct zarr_node *array, const char *key)
{
    uint32_t name = mapper_name(mapper, array->path);
    uint64_t size = mapper->file->size, first[MOST_AXES] = {0};
    if (array->fault) {
        mapper_fault(mapper, "its array's metadata is damaged: %s", array->fault);
        mapper_add(mapper, 0, size, LAYOUT_RAW, "chunk", name);
        return;
    }
    for (unsigned axis = 0; axis < array->rank; axis++) {
        char *end;
        first[axis] =
            g_ascii_strtoull(key + strspn(key, "c./"), &end, 10) * array->file_shape[axis];
        key = end;
    }
    if (array->has_readable_index) {
        add_shard(mapper, array, name, first);
        return;
    }
    if (size == 0 || (array->is_plain && array->chunk_bytes && size != array->chunk_bytes))
        mapper_fault(mapper, "is cut or damaged: a chunk of %s cannot have %s bytes", array->path,
                     human_count(size).text);
    mapper_add_chunk(mapper, 0, size, array->is_sharded ? "shard" : "chunk", name, first,
                     array->rank);
}
