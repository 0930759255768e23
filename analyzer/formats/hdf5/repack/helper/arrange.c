/* Sets the stretches of the copy aside, measures them, and chooses whether it has pages. */
#include "analyzer/formats/hdf5/repack/helper/copy.h"
#include "analyzer/formats/hdf5/repack/helper/reserve.h"

enum {
    SMALLEST_PLACEHOLDER = 8,
    SAMPLING_BYTES = 64 << 20,
    SPARE_BYTES = 512,
    SPARE_ONE_IN = 256,
    /* More than an object, and a chunk's entry in an index, usually take. */
    GUESS_FOR_OBJECT = 8192,
    GUESS_FOR_PIECE = 256,

    /* When pages pay. */
    SMALLEST_CHOSEN_PAGE = 1 << 20,
    LARGEST_CHOSEN_PAGE = 8 << 20,
    FEWEST_PIECES_IN_PAGE = 16,
    GROWTH_ONE_IN = 50,
    GROWTH_IF_PAGED_ONE_IN = 10,
};

static uint64_t size_of_file(hid_t file)
{
    hsize_t size;
    must(H5Fget_filesize(file, &size));
    return size;
}

static void copy_user_block(const struct source *source)
{
    static char piece[USER_BLOCK_PIECE];
    for (uint64_t offset = 0; offset < source->map->user_block_size; offset += sizeof piece)
        draft_write(piece, read_user_block(source, offset, piece), offset);
}

static hid_t one_chunk_at_a_time(void)
{
    /* Each chunk is then stored as the next is begun, so they lie in the order of writing. */
    hid_t access = must(H5Pcreate(H5P_DATASET_ACCESS));
    must(H5Pset_chunk_cache(access, 1, UINT32_MAX, 0));
    return access;
}

struct arrangement write_copy(struct source *source, const struct draft *draft,
                              const struct plan *plan, struct arrangement arrangement,
                              enum fidelity fidelity)
{
    uint64_t base = source->map->user_block_size, page = arrangement.page_size;
    turn_to("", NULL);
    hid_t properties = file_properties(source, page);
    hid_t access = file_access(source, arrangement.metadata_bytes);
    g_autoptr(GPtrArray) late = g_ptr_array_new(), with_pointers = g_ptr_array_new();
    draft_watch(base + arrangement.metadata_bytes);
    struct copy copy = {.source = source,
                        .file = must(H5Fcreate(draft->alias, H5F_ACC_TRUNC, properties, access)),
                        .fidelity = fidelity,
                        .dataset_access = one_chunk_at_a_time(),
                        .late = late,
                        .with_pointers = with_pointers,
                        .sampling_left = fidelity == COPY_HOLLOW ? SAMPLING_BYTES : 0};
    g_autoptr(GArray) pins = reserve_metadata_pages(copy.file, arrangement.metadata_bytes, page);
    /* Without pages there always is some: at the file's end, the metadata's stretch would grow. */
    haddr_t heaps =
        reserve_data(copy.file, MAX(arrangement.heap_bytes, page ? 0 : SMALLEST_PLACEHOLDER),
                     plan->has_early_heap);
    shrink_metadata_cache(source, copy.file);
    copy_structure(&copy);
    restore_metadata_cache(copy.file, access);

    turn_to("", NULL);
    FOR_EACH(haddr_t, pin, pins)
        release_room(copy.file, *pin);
    if (page) {
        /* libhdf5 then forgets the ends of the pages of data, and will not put heaps there. */
        draft_close(copy.file);
        copy.file = must(H5Fopen(draft->alias, H5F_ACC_RDWR, access));
    }
    release_room(copy.file, heaps);
    uint64_t size_before = size_of_file(copy.file);
    copy_pointers(&copy);

    turn_to("", NULL);
    struct arrangement needed = {page, .heap_bytes = size_of_file(copy.file) - size_before};
    uint64_t unused = must(H5Fget_freespace(copy.file));
    needed.file_bytes = draft_close(copy.file);
    /* The last of it may be allocated and unwritten, or written only as the file closes. */
    uint64_t written = draft_watch(0), stretch = arrangement.metadata_bytes;
    needed.metadata_bytes = MAX(written - MIN(written, base), stretch - MIN(unused, stretch));
    drop(copy.dataset_access, access, properties);
    copy_user_block(source);
    return needed;
}

/* Addresses of two or four bytes leave little room for a guess. */
static uint64_t largest_guess(const struct source *source)
{
    size_t address_size, length_size;
    hid_t properties = must(H5Fget_create_plist(source->id));
    must(H5Pget_sizes(properties, &address_size, &length_size));
    drop(properties);
    uint64_t addresses = UINT64_C(1) << MIN(CHAR_BIT * MIN(address_size, length_size), 62);
    return (addresses - MIN(addresses, source->raw_bytes)) / 2;
}

/* For what is freed again before the end, and so is not measured. */
static uint64_t spare_bytes(const struct source *source, uint64_t metadata_bytes)
{
    uint64_t moved = 0;
    FOR_EACH_POINTER(struct object, object, source->objects)
        if (has_dense_attributes(object))
            moved = MAX(moved, object->first_attributes + 2 * SPARE_BYTES);
    return SPARE_BYTES + metadata_bytes / SPARE_ONE_IN + moved;
}

static struct arrangement arrange_without_pages(struct source *source, const struct draft *draft,
                                                const struct plan *plan)
{
    uint64_t largest = largest_guess(source), metadata = 0;
    FOR_EACH(struct layout_block, block, source->map->layout->blocks)
        metadata += block->kind == LAYOUT_METADATA ? block->length : 0;
    uint64_t guess = 2 * metadata + (uint64_t)GUESS_FOR_OBJECT * source->objects->len +
                     GUESS_FOR_PIECE * MIN(plan->pieces, UINT32_MAX);
    for (;; guess *= 4) {
        guess = MIN(guess, largest);
        struct arrangement needed = write_copy(
            source, draft, plan, (struct arrangement){.metadata_bytes = guess}, COPY_REHEARSED);
        if (needed.metadata_bytes > guess / 4 * 3 && guess < largest)
            continue;
        needed.metadata_bytes += spare_bytes(source, needed.metadata_bytes);
        needed.file_bytes -= MIN(needed.file_bytes, guess);
        needed.file_bytes += needed.metadata_bytes;
        return needed;
    }
}

/* A page buffer saves reads where one page holds all the metadata, and each other many chunks. */
static uint64_t page_that_might_pay(const struct source *source, const struct plan *plan,
                                    struct arrangement unpaged)
{
    uint64_t page = SMALLEST_CHOSEN_PAGE;
    uint64_t piece = source->raw_bytes / MAX(plan->pieces, 1);
    while (page < MAX(unpaged.metadata_bytes, FEWEST_PIECES_IN_PAGE * piece))
        page *= 2;
    return page <= LARGEST_CHOSEN_PAGE && page <= unpaged.file_bytes / GROWTH_ONE_IN ? page : 0;
}

struct arrangement arrange_copy(struct source *source, const struct draft *draft,
                                const struct plan *plan, uint64_t page_size)
{
    uint64_t user_block = source->map->user_block_size;
    bool chooses = page_size == REPACK_CHOOSE_PAGES;
    if (page_size && !chooses && user_block % page_size)
        quit("%s: its user block of %s is no multiple of pages of %s", source->name,
             human_size(user_block).text, human_size(page_size).text);
    struct arrangement unpaged = arrange_without_pages(source, draft, plan);
    uint64_t old_page = layout_page_size(source->map->layout);
    if (chooses)
        page_size = old_page ? old_page : page_that_might_pay(source, plan, unpaged);
    if (!page_size || user_block % page_size)
        return unpaged;

    struct arrangement paged = {page_size, .metadata_bytes = unpaged.metadata_bytes};
    paged = write_copy(source, draft, plan, paged, COPY_REHEARSED);
    paged.metadata_bytes = unpaged.metadata_bytes;
    uint64_t growth = paged.file_bytes - MIN(paged.file_bytes, unpaged.file_bytes);
    bool is_asked = !chooses || old_page;
    if (growth <= unpaged.file_bytes / (is_asked ? GROWTH_IF_PAGED_ONE_IN : GROWTH_ONE_IN))
        return paged;
    if (is_asked)
        tell(REMARK_WARNING, "", "pages of %s %s %s %s, where it takes %s without; --page-size %s",
             human_size(page_size).text, chooses ? "are given up: they would make" : "make",
             draft->path, human_size(paged.file_bytes).text, human_size(unpaged.file_bytes).text,
             chooses ? "keeps them" : "0 asks for none");
    return chooses ? unpaged : paged;
}
