#include "analyzer/formats/hdf5/repack/helper/source.h"

#include <sys/file.h>

hid_t open_at(hid_t file, haddr_t address, hid_t access)
{
    return must(H5Rdereference2(file, access, H5R_OBJECT, &address));
}

/* H5Oget_info would read a dataset's whole chunk index, and differs between versions. */
haddr_t address_of(hid_t object)
{
    haddr_t address = 0;
    must(H5Rcreate(&address, object, ".", H5R_OBJECT, -1));
    return address;
}

hid_t creation_of(hid_t object)
{
    H5I_type_t kind = H5Iget_type(object);
    return kind == H5I_GROUP     ? must(H5Gget_create_plist(object))
           : kind == H5I_DATASET ? must(H5Dget_create_plist(object))
                                 : must(H5Tget_create_plist(object));
}

bool pair_objects(struct object *a, struct object *b)
{
    if (!a->partner && !b->partner) {
        a->partner = b;
        b->partner = a;
        g_ptr_array_add(a->source->paired, a);
    }
    return a->partner == b;
}

bool are_partners(struct object *a, struct object *b)
{
    if (!a || !b)
        return a == b;
    return *a->path == '#' && *b->path == '#' ? pair_objects(a, b) : a->partner == b;
}

/* The map also keeps from libhdf5 the cycles and overlaps on which it would crash or spin. */
static void map_source(struct source *source)
{
    lift_time_limit();
    const struct hdf5_map *map = source->map =
        hdf5_map_open_file(&source->file, (struct hdf5_options){0});
    if (!map)
        quit("%s: not an HDF5 file", source->name);
    if (map->is_damaged)
        quit("%s", map->stop ? map->stop
                             : g_strconcat(map->warnings->pdata[0], "; the file is damaged", NULL));
    source->chunks = g_ptr_array_new();
    g_ptr_array_set_size(source->chunks, (int)layout_name_count(map->layout));
    for (uint32_t i = 0; i < layout_block_count(map->layout); i++) {
        const struct layout_block *block = &layout_blocks(map->layout)[i];
        source->raw_bytes += block->kind == LAYOUT_RAW ? block->length : 0;
        if (block->detail != LAYOUT_DETAIL_CHUNK)
            continue;
        GArray **list = (GArray **)&source->chunks->pdata[block->object];
        *list = *list ? *list : array_of(uint32_t);
        g_array_append_val(*list, i);
    }
}

static struct source *open_source(const char *alias, struct regular_file file)
{
    struct source *source = g_new(struct source, 1);
    *source = (struct source){.name = file.path,
                              .alias = alias,
                              .folder = g_path_get_dirname(file.path),
                              .file = file,
                              .objects = g_ptr_array_new(),
                              .by_address = g_hash_table_new(g_int64_hash, g_int64_equal),
                              .paired = g_ptr_array_new()};
    fstat(file.descriptor, &source->status);
    source->file.size = source->status.st_size;
    turn_to_file(source->name);
    turn_to("", NULL);
    map_source(source);

    note_progress(0);
    hid_t access = plain_file_access();
    source->id = must(H5Fopen(alias, H5F_ACC_RDONLY, access));
    hid_t creation = must(H5Fget_create_plist(source->id));
    unsigned shared_tables;
    must(H5Pget_shared_mesg_nindexes(creation, &shared_tables));
    source->shares_messages = shared_tables > 0;
    drop(creation, access);
    survey_source(source);
    return source;
}

struct source *source_open(const char *path)
{
    GError *error = NULL;
    struct regular_file file = regular_file_open(path, &error);
    if (error)
        quit("%s", error->message);
    /* libhdf5's own lock, which keeps its writers out. A file system may have none. */
    if (flock(file.descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        quit("%s: another program has it open for writing", path);
    return open_source(path, file);
}

struct source *source_open_draft(const struct draft *draft)
{
    return open_source(draft->alias,
                       (struct regular_file){.path = draft->path, .descriptor = draft->descriptor});
}

void source_check_unchanged(const struct source *source)
{
    const struct stat *then = &source->status;
    struct stat now;
    if (stat(source->name, &now) != 0 || now.st_dev != then->st_dev || now.st_ino != then->st_ino ||
        now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
        quit("%s: it changed while it was being read", source->name);
}

size_t read_user_block(const struct source *source, uint64_t offset, char *piece)
{
    size_t size = MIN(source->map->user_block_size - offset, USER_BLOCK_PIECE);
    if (regular_file_read(&source->file, piece, size, offset) != size)
        quit("%s: %s", source->name, g_strerror(errno));
    return size;
}
