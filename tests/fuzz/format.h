/* What the targets of the file formats share. Whatever a file holds, its layout is sound. */
#pragma once

#include "analyzer/formats/findings.h"
#include "analyzer/formats/map_tables.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline struct regular_file file_holding(const uint8_t *data, size_t size)
{
    struct regular_file file = {"fuzz", memfd_create("fuzz", MFD_CLOEXEC), .size = size};
    if (write(file.descriptor, data, size) != (ssize_t)size)
        abort();
    return file;
}

/* As if each block were read, and the whole file three times. */
static inline void judge_layout(const struct layout *layout, uint64_t size)
{
    const struct format_judge *calls = layout->format->judge;
    void *judge = calls->start(NULL, layout, NULL, &(const char *){NULL});
    FOR_EACH(const struct layout_block, block, layout->blocks)
        calls->add(judge, &(struct trace_event){.offset = block->offset, .length = 1, .count = 1});
    for (unsigned i = 0; i < 3; i++)
        calls->add(judge, &(struct trace_event){.length = size, .count = 1});
    g_autoptr(GArray) findings = finding_array_new();
    calls->conclude(judge, findings);
    calls->free(judge);
}

/* Takes the layout and the warning. */
static inline void check_layout(struct layout *layout, char *warning, const char *format,
                                uint64_t size)
{
    uint64_t end = 0;
    FOR_EACH(const struct layout_block, block, layout->blocks) {
        if (block->offset < end || block->length == 0)
            abort();
        end = block->offset + block->length;
    }
    if (end > size || (layout->is_partial && !warning))
        abort();
    layout->format = format_named(format);
    judge_layout(layout, size);

    g_autoptr(Document) document = document_new();
    FILE *out = fopen("/dev/null", "we");
    struct map_contents contents = {layout, .size = size};
    map_tables_write(document, contents,
                     (struct map_view){.list_gaps = true, .format = FORMAT_JSON},
                     map_sums_of(contents), out);
    fclose(out);
    layout_free(layout);
    g_free(warning);
}

static inline int fuzz_format(const char *name, const uint8_t *data, size_t size)
{
    g_auto(RegularFile) file = file_holding(data, size);
    const struct file_format *format = format_by_content(&file, (const char *const[]){name, NULL});
    char *warning = NULL;
    if (!format)
        return 0;
    struct layout *layout = (format->map_in_full ?: format->map)(&file, &warning);
    check_layout(layout, warning, name, size);
    return 0;
}
