/*
 * Opens a file, lists it and reads one dataset through libhdf5, marking those three phases. Its
 * calls are those that h5py makes for File(), visititems() and dataset[()], so that its reads are
 * too. With no sieve buffer, they are also the reads that a Python file object would see.
 */
#include "analyzer/base/regular_file.h"
#include "analyzer/formats/hdf5/reader/protocol.h"
#include "analyzer/formats/hdf5/reader/reader.h"
#include "common/trace/format.h"

static const int CHUNK_CACHE_SLOTS = 100003;

static char **arguments;
static enum reader_status failure_status = READER_FAILED;

static unsigned long long number(enum reader_argument index)
{
    return strtoull(arguments[index], NULL, 10);
}

static void start_phase(const char *marker)
{
    (void)!access(marker, F_OK);
}

/* Leaves the reason for the audit to print, since it may hold names that need escaping. */
static void give_up(const char *reason)
{
    FILE *out = fopen(arguments[READER_ERROR_FILE], "w");
    if (out) {
        fputs(reason, out);
        fclose(out);
    }
    _exit(failure_status);
}

static void require(bool condition, const char *action, const char *object)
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

static void read_selection(hid_t dataset, hid_t type, hid_t memory, hid_t selection, void *sink)
{
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_vlen_mem_manager(transfer, sink_allocate, NULL, NULL, NULL);
    require(H5Dread(dataset, type, memory, selection, transfer, sink) >= 0, "read ",
            arguments[READER_DATASET]);
    H5Pclose(transfer);
}

static void read_by_rows(hid_t dataset, hid_t type, hid_t space, hsize_t step, void *sink)
{
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, count, NULL);
    for (hsize_t rows = count[0]; start[0] < rows; start[0] += count[0]) {
        count[0] = step < rows - start[0] ? step : rows - start[0];
        hid_t memory = H5Screate_simple(rank, count, NULL);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
        read_selection(dataset, type, memory, space, sink);
        H5Sclose(memory);
    }
}

static void read_dataset(hid_t file, const char *name)
{
    hid_t dataset = open_object(file, name);
    hid_t space = H5Dget_space(dataset), type = memory_type(H5Dget_type(dataset));
    hssize_t elements = H5Sget_simple_extent_npoints(space);
    if (elements == 0)
        return;
    require(supply_filters(dataset), "find a filter for ", name);
    size_t size;
    void *sink = __builtin_mul_overflow(elements, H5Tget_size(type), &size) ? NULL : sink_new(size);
    require(sink != NULL, "read at once anything as large as ", name);
    if (number(READER_ROWS) && H5Sget_simple_extent_ndims(space) > 0)
        read_by_rows(dataset, type, space, number(READER_ROWS), sink);
    else
        read_selection(dataset, type, H5S_ALL, H5S_ALL, sink);
}

int main(int argc, char **argv)
{
    if (argc != READER_ARGUMENT_COUNT) {
        fputs(READER_PROGRAM_NAME " is run by `readscope hdf5 audit`\n", stderr);
        return READER_FAILED;
    }
    arguments = argv;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(number(READER_SECONDS));
    GError *error = NULL;
    libhdf5_opens_by = open_regular;
    if (!libhdf5_load(argv[READER_LIBRARY], &error))
        give_up(error->message);

    start_phase(TRACE_PHASE_MARKER "open");
    hid_t file = open_file();

    start_phase(TRACE_PHASE_MARKER "list");
    require(libhdf5_visit_by_name(file, ".", H5_INDEX_NAME, H5_ITER_INC, visit, &file,
                                  H5P_DEFAULT) >= 0,
            "list its objects", "");

    start_phase(TRACE_PHASE_MARKER "read");
    failure_status = READER_FAILED_TO_READ;
    if (*argv[READER_DATASET])
        read_dataset(file, argv[READER_DATASET]);
    _exit(EXIT_SUCCESS); /* closing would only take time */
}
