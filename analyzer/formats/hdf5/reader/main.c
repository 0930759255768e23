/*
 * Takes a script's steps through libhdf5. Its calls are those that h5py makes for File(),
 * visititems(), attrs and dataset[...], so that its reads are too. With no sieve buffer, they are
 * also the reads that a Python file object would see.
 */
#include "analyzer/base/regular_file.h"
#include "analyzer/formats/hdf5/reader/reader.h"
#include "common/trace/format.h"

static const int CHUNK_CACHE_SLOTS = 100003;

static char **arguments;
static enum reader_status failure_status = READER_FAILED;

static unsigned long long number(enum reader_argument index)
{
    return strtoull(arguments[index], NULL, 10);
}

/* Leaves the reason for readscope to print, since it may hold names that need escaping. */
G_NORETURN static void give_up(const char *reason)
{
    FILE *out = fopen(arguments[READER_ERROR_FILE], "w");
    if (out) {
        fputs(reason, out);
        fclose(out);
    }
    _exit(failure_status);
}

void require(bool condition, const char *action, const char *object)
{
    if (condition)
        return;
    const char *cause = libhdf5_failure();
    give_up(g_strdup_printf("libhdf5 cannot %s%s%s%s", action, object, cause ? ": " : "",
                            cause ? cause : ""));
}

/*
 * Takes libhdf5's opens, since a file names its external data and its virtual sources itself, and
 * libhdf5 would wait on a pipe.
 */
static int open_regular(const char *path, int flags)
{
    if (failure_status == READER_FAILED_TO_READ) {
        g_autoptr(GError) error = NULL;
        g_auto(RegularFile) file = regular_file_open_or_disk(path, &error);
        if (file.refused_as)
            require(false, "read, and might wait until --timeout for, ", error->message);
    }
    return openat(AT_FDCWD, path, flags, 0600);
}

static hid_t open_file(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    if (!number(READER_SIEVES))
        H5Pset_sieve_buf_size(access, 0);
    if (*arguments[READER_CHUNK_CACHE])
        H5Pset_cache(access, 0, CHUNK_CACHE_SLOTS, number(READER_CHUNK_CACHE), 0.75);
    if (number(READER_PAGE_BUFFER))
        H5Pset_page_buffer_size(access, number(READER_PAGE_BUFFER), 0, 0);
    hid_t file = H5Fopen(arguments[READER_FILE], H5F_ACC_RDONLY, access);
    require(file >= 0, "open it", "");
    H5Pclose(access);
    return file;
}

static hid_t open_object(hid_t file, const char *name)
{
    hid_t object = H5Oopen(file, name, H5P_DEFAULT);
    require(object >= 0, "open ", name);
    if (H5Iget_type(object) == H5I_DATASET) {
        H5Pclose(H5Dget_create_plist(object)); /* reads a variable-length fill value */
        H5Sclose(H5Dget_space(object));
        H5Tclose(H5Dget_type(object));
    }
    return object;
}

static herr_t visit(UNUSED hid_t start, const char *name, UNUSED const void *info, void *file)
{
    if (strcmp(name, ".") != 0)
        H5Oclose(open_object(*(hid_t *)file, name));
    return 0;
}

/* An attribute that cannot be read costs what it cost to try. */
static herr_t read_attribute(hid_t object, const char *name, UNUSED const H5A_info_t *info,
                             UNUSED void *context)
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    void *sink = sink_of(MAX(0, H5Sget_simple_extent_npoints(space)) * H5Tget_size(type));
    if (sink)
        H5Aread(attribute, type, sink);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return 0;
}

struct session {
    hid_t file;
    GHashTable *objects; /* by path */
    struct object *object;
};

static void free_object(void *object)
{
    object_close(object);
    g_free(object);
}

static struct object *object_named(struct session *session, const char *name)
{
    struct object *object = g_hash_table_lookup(session->objects, name);
    if (object)
        return object;
    object = on_heap((struct object){.name = name, .id = open_object(session->file, name)});
    g_hash_table_insert(session->objects, (char *)name, object);
    return object;
}

static void take_step(struct session *session, const struct step *step)
{
    struct object *object = session->object;
    g_assert(object || step->kind <= STEP_OBJECT);
    failure_status = step->kind >= STEP_OBJECT ? READER_FAILED_TO_READ : READER_FAILED;
    switch (step->kind) {
    case STEP_PHASE: {
        g_autofree char *marker = g_strconcat(TRACE_PHASE_MARKER, step_text(step), NULL);
        (void)!access(marker, F_OK);
        break;
    }
    case STEP_OPEN:
        g_hash_table_remove_all(session->objects);
        require(!session->file || H5Fclose(session->file) >= 0, "close it", "");
        session->file = open_file();
        break;
    case STEP_LIST:
        require(libhdf5_visit_by_name(session->file, ".", H5_INDEX_NAME, H5_ITER_INC, visit,
                                      &session->file, H5P_DEFAULT) >= 0,
                "list its objects", "");
        break;
    case STEP_OBJECT:
        session->object = object_named(session, step_text(step));
        break;
    case STEP_ATTRIBUTES:
        H5Aiterate2(object->id, H5_INDEX_NAME, H5_ITER_INC, NULL, read_attribute, NULL);
        break;
    case STEP_REOPEN:
        object_close(object);
        object->id = open_object(session->file, object->name);
        break;
    default:
        dataset_read(object, step->kind == STEP_READ ? step->spans : NULL,
                     step->kind == STEP_READ ? 0 : number(READER_ROWS), number(READER_AS_STORED));
    }
}

static bool tell_facts(GError **error)
{
    struct library_facts facts = {0};
    size_t slots, bytes;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pget_cache(access, NULL, &slots, &bytes, NULL);
    H5Pclose(access);
    facts.chunk_cache = bytes;
    facts.chunk_slots = slots;
    g_strlcpy(facts.version, libhdf5_version(), sizeof facts.version);
    return g_file_set_contents_full(arguments[READER_FACTS_FILE], (char *)&facts, sizeof facts,
                                    G_FILE_SET_CONTENTS_NONE, 0600, error);
}

int main(int argc, char **argv)
{
    if (argc != READER_ARGUMENT_COUNT) {
        fputs(READER_PROGRAM_NAME " is run by `readscope hdf5 audit` and `advise`\n", stderr);
        return READER_FAILED;
    }
    arguments = argv;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(number(READER_SECONDS));
    GError *error = NULL;
    libhdf5_opens_by = open_regular;
    /* Mapped, since reads of it would be in the trace. */
    GMappedFile *mapping = g_mapped_file_new(argv[READER_SCRIPT], FALSE, &error);
    if (!mapping || !libhdf5_load(argv[READER_LIBRARY], &error) || !tell_facts(&error))
        give_up(error->message);

    struct session session = {
        .objects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_object)};
    const char *script = g_mapped_file_get_contents(mapping);
    const struct step *end = (const void *)(script + g_mapped_file_get_length(mapping));
    for (const struct step *step = (const void *)script; step < end; step = next_step(step))
        take_step(&session, step);
    _exit(EXIT_SUCCESS); /* closing would only take time */
}
