#include "analyzer/simulate/remote_files.h"

#include "analyzer/base/units.h"
#include "analyzer/formats/recorded.h"

struct known_file {
    bool is_open;
    struct layout *layout;
    uint64_t sieved_reads;
};

struct remote_files {
    struct trace_selection *selection;
    struct known_file *files;
    struct remote_file *openings;
    uint64_t buffer_fills;
    bool any_paged;
};

struct remote_files *remote_files_new(struct trace_selection *selection)
{
    struct remote_files *files = g_new0(struct remote_files, 1);

    files->selection = selection;
    files->files = g_new0(struct known_file, selection->trace->files->len);
    files->openings = g_new0(struct remote_file, selection->trace->openings->len);
    return files;
}

void remote_files_free(struct remote_files *files)
{
    for (guint i = 0; i < files->selection->trace->files->len; i++)
        g_clear_pointer(&files->files[i].layout, layout_free);
    g_free(files->files);
    g_free(files->openings);
    g_free(files);
}

void remote_files_open(struct remote_files *files, struct simulation *simulation, uint32_t opening)
{
    const struct trace *trace = files->selection->trace;
    const struct trace_opening *opened = trace_opening(trace, opening);
    const struct trace_file *file = trace_file(trace, opened->file);
    struct known_file *known = &files->files[opened->file];

    /* A file may grow after it is opened, and a block device has no size to begin with. */
    if (!known->is_open) {
        g_auto(RecordedLayout) found = recorded_layout_find(trace, file);

        known->is_open = true;
        known->layout = g_steal_pointer(&found.layout);
        if (found.warning)
            trace_selection_warn(files->selection, false, "%s", found.warning);
        simulation_add_download(simulation, MAX(file->size, file->furthest_end));
    }
    files->openings[opening] = (struct remote_file){
        .size = MAX(opened->size, file->furthest_end),
        .page_size = known->layout ? layout_page_size(known->layout) : 0,
        .layout = known->layout,
    };
    files->any_paged |= files->openings[opening].page_size != 0;
    simulation_open(simulation, &files->openings[opening]);
}

bool remote_files_fills_buffer(struct remote_files *files, const struct trace_event *read)
{
    files->buffer_fills += read->fills_buffer;
    return read->fills_buffer;
}

/* The sieve serves only contiguous datasets, and fills up wherever in one a smaller read starts. */
void remote_files_check_sieve(struct remote_files *files, uint32_t file, uint64_t offset)
{
    struct known_file *known = &files->files[file];

    if (layout_habits(known->layout)->sieve_size != SIEVE_SIZE)
        return;

    struct layout_piece piece = layout_at(known->layout, offset);
    if (piece.kind != LAYOUT_RAW || piece.block == LAYOUT_NO_BLOCK)
        return;

    const struct layout_block *block = &layout_blocks(known->layout)[piece.block];
    known->sieved_reads += block->detail != LAYOUT_DETAIL_CHUNK && block->length > SIEVE_SIZE;
}

static void warn_of_sieve(const struct remote_files *files)
{
    const struct trace *trace = files->selection->trace;
    const char *path = NULL;
    uint64_t reads = 0;

    for (guint i = 0; i < trace->files->len; i++) {
        reads += files->files[i].sieved_reads;
        if (!path && reads)
            path = trace_file(trace, i)->path;
    }
    if (reads)
        trace_selection_warn(
            files->selection, false,
            "%s: libhdf5's sieve buffer shows in %s read%s of 64 KiB from contiguous datasets. A "
            "file-object client such as fsspec has no sieve and would read differently. Record "
            "with h5py.File(open(path, \"rb\", buffering=0)), or after H5Pset_sieve_buf_size(fapl, "
            "0)",
            path, human_count(reads).text, plural(reads));
}

void remote_files_warn(const struct remote_files *files, const struct model *model)
{
    warn_of_sieve(files);
    if (files->buffer_fills)
        trace_selection_warn(files->selection, false,
                             "%s: the loads from traced buffers are replayed in place of the %s "
                             "read%s that filled them",
                             files->selection->trace->path, human_count(files->buffer_fills).text,
                             plural(files->buffer_fills));
    if (model->page_buffer && !model->page_size && !files->any_paged &&
        model->cache != &cache_ros3_blocks)
        trace_selection_warn(files->selection, false,
                             "%s: no file is a paged HDF5 file, so the page buffer does nothing; "
                             "a file gets its pages when it is written",
                             files->selection->trace->path);
}
