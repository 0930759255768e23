/* Does the work of `hdf5 verify` and `hdf5 repack`, apart from readscope, since libhdf5 may crash.
 */
#include "analyzer/formats/hdf5/repack/helper/compare.h"
#include "analyzer/formats/hdf5/repack/helper/copy.h"

static uint64_t number_in(char **arguments, enum repacker_argument index)
{
    return strtoull(arguments[index], NULL, 10);
}

/* Such bytes are another program's, and no part of the HDF5 file. */
static void warn_of_appended_bytes(const struct source *source, const char *fate)
{
    haddr_t end;
    must(H5Fget_eoa(source->id, &end));
    char start[BUFSIZ] = "";
    static const char ZEROS[sizeof start];
    regular_file_read(&source->file, start, sizeof start, end);
    if (memcmp(start, ZEROS, sizeof start) != 0)
        tell(REMARK_WARNING, source->name, "%s follow the end of its HDF5 data, and are not %s",
             human_size(source->file.size - end).text, fate);
}

static void verify(char **arguments)
{
    struct source *a = source_open(arguments[REPACKER_FIRST]);
    struct source *b = source_open(arguments[REPACKER_SECOND]);
    warn_of_appended_bytes(a, "compared");
    warn_of_appended_bytes(b, "compared");
    begin_stage("Comparing", a->raw_bytes);
    compare_sources(a, b, false);
    source_check_unchanged(a);
    source_check_unchanged(b);
    tell_number("objects", a->paired->len);
}

static void repack(char **arguments, enum repacker_task task)
{
    bool is_hollow = task != TASK_REPACK;
    enum fidelity dry = task == TASK_REPACK_ENCODED ? COPY_ENCODED : COPY_HOLLOW;
    struct source *source = source_open(arguments[REPACKER_FIRST]);
    warn_of_appended_bytes(source, "copied");
    const char *output = arguments[REPACKER_SECOND];
    struct plan plan = plan_copy(source, output, arguments + REPACKER_CHUNKS);
    /* What only its owner may read stays so. */
    mode_t mode = (source->status.st_mode & DEFFILEMODE) | S_IRUSR | S_IWUSR;
    const struct draft *draft = draft_create(output, arguments[REPACKER_DRAFT], mode);
    begin_stage("Planning", source->raw_bytes);
    struct arrangement arrangement =
        arrange_copy(source, draft, &plan, number_in(arguments, REPACKER_PAGE_SIZE));
    begin_stage("Writing", source->raw_bytes);
    arrangement = write_copy(source, draft, &plan, arrangement, is_hollow ? dry : COPY_REAL);
    if (!is_hollow) {
        begin_stage("Verifying", source->raw_bytes);
        compare_sources(source, source_open_draft(draft), true);
    }
    source_check_unchanged(source);
    lift_time_limit();
    draft_commit(!is_hollow);

    tell_number("objects", source->objects->len);
    tell_number("input_bytes", source->file.size);
    tell_number("output_bytes", arrangement.file_bytes);
    tell_number("page_size", arrangement.page_size);
    tell_number("chunks_copied", plan.chunks_copied);
    tell_number("datasets_rechunked", plan.datasets_rechunked);
}

int main(int argc, char **argv)
{
    if (argc < REPACKER_CHUNKS) {
        fputs(REPACKER_PROGRAM_NAME " is run by `readscope hdf5 repack` and `verify`\n", stderr);
        return EXIT_BAD_INPUT;
    }
    enum repacker_task task = number_in(argv, REPACKER_TASK);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    outcome_start(number_in(argv, REPACKER_SECONDS), draft_discard);
    if (task >= TASK_REPACK_HOLLOW)
        progress_stop(); /* the line is the caller's */
    progress_show_time();

    GError *error = NULL;
    if (!libhdf5_load(argv[REPACKER_LIBRARY], &error))
        quit("%s", error->message);
    if (!LIBHDF5_HAS(H5Dwrite_chunk))
        quit("libhdf5 %s cannot move stored chunks; name 1.10.3 or later with --libhdf5",
             libhdf5_version());
    confine_libhdf5();
    if (task == TASK_VERIFY)
        verify(argv);
    else
        repack(argv, task);
    progress_stop();
    tell(REMARK_DONE, "", "%s", libhdf5_version());
    _exit(EXIT_DONE); /* closing would only take time */
}
