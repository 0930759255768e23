/* Findings about where things lie in the file: metadata, global heaps and pages. */
#include "analyzer/formats/hdf5/audit/finding.h"

#include "analyzer/base/units.h"
#include "analyzer/formats/hdf5/walk/structures.h"

#include <inttypes.h>
#include <string.h>

enum {
    SMALLEST_PAGE = 4096,
    CHUNKS_TO_A_PAGE = 4,
    PAGES_TO_A_BUFFER = 8,
    PAGES_TO_A_FILE = 4, /* at least, since the last page of each kind is padded */
};

/* A region is a stretch of metadata with no raw data in it. */
struct survey {
    uint64_t metadata_bytes, regions, first_offset, last_end;
    uint64_t raw_bytes, raw_blocks;
    uint64_t heaps, heap_bytes; /* those among the data */
    const struct layout_block *first_heap;
};

struct paging {
    uint64_t page, buffer;
};

static bool is_structure(const struct layout *layout, const struct layout_block *block,
                         const char *structure)
{
    return strcmp(layout_name(layout, block->structure), structure) == 0;
}

static struct survey survey_space(const struct hdf5_map *map)
{
    struct survey survey = {.first_offset = map->user_block_size};
    bool in_region = false;
    for (size_t i = 0; i < layout_block_count(map->layout); i++) {
        const struct layout_block *block = &layout_blocks(map->layout)[i];
        if (block->kind == LAYOUT_RAW) {
            survey.raw_bytes += block->length;
            survey.raw_blocks++;
            in_region = false;
        } else if (is_structure(map->layout, block, HDF5_GLOBAL_HEAP)) {
            /* A paged file keeps every one of them in its pages of raw data. */
            if (survey.raw_blocks == 0 && layout_page_size(map->layout) == 0)
                continue;
            survey.first_heap = survey.heaps++ ? survey.first_heap : block;
            survey.heap_bytes += block->length;
        } else if (block->offset >= map->user_block_size &&
                   !is_structure(map->layout, block, HDF5_FREE_SPACE)) {
            survey.metadata_bytes += block->length;
            survey.regions += !in_region;
            survey.last_end = block->offset + block->length;
            in_region = true;
        }
    }
    return survey;
}

static uint64_t buffer_for(const struct survey *survey, uint64_t page)
{
    return page * MAX(PAGES_TO_A_BUFFER, 2 * (survey->metadata_bytes / page + 1));
}

uint64_t audit_page_buffer_size(const struct audit *audit)
{
    struct survey survey = survey_space(audit->map);
    return buffer_for(&survey, layout_page_size(audit->map->layout));
}

/* A page should hold all the metadata, or several chunks. */
static struct paging choose_paging(const struct audit *audit, const struct survey *survey)
{
    uint64_t metadata = survey->metadata_bytes + survey->metadata_bytes / 8;
    uint64_t chunks = CHUNKS_TO_A_PAGE * (survey->raw_bytes / MAX(1, survey->raw_blocks));
    uint64_t wanted = MAX(metadata, MIN(chunks, audit->map->file_size / (2 * PAGES_TO_A_FILE)));
    struct paging paging = {.page = SMALLEST_PAGE};
    while (paging.page < wanted && paging.page <= audit->thresholds.max_page / 2)
        paging.page *= 2;
    paging.buffer = buffer_for(survey, paging.page);
    return paging;
}

static char *paging_fix(const struct audit *audit, const char *source, struct paging paging)
{
    g_autofree char *options = g_strdup_printf("-S PAGE -G %" PRIu64, paging.page);
    g_autofree char *command = repack_command(options, source, audit->path, "paged");
    g_autofree char *copy = derived_path(audit->path, "paged"), *name = python_string(copy);
    return g_strdup_printf("%s\n# then: h5py.File(%s, page_buf_size=%" PRIu64 ")", command, name,
                           paging.buffer);
}

static struct finding scattered_metadata(const struct audit *audit, const struct survey *survey,
                                         struct paging paging)
{
    return (struct finding){
        .kind = "scattered-metadata",
        .summary = g_strdup_printf("metadata is scattered over %s region%s",
                                   human_count(survey->regions).text, plural(survey->regions)),
        .evidence = g_strdup_printf(
            "%s of metadata is spread over %s, with raw data between. Metadata took %s of the %s "
            "reads, and a client needs a request for each region that it touches.",
            human_size(survey->metadata_bytes).text,
            human_size(survey->last_end - survey->first_offset).text,
            human_count(audit->observed.metadata_reads).text,
            human_count(audit->observed.reads).text),
        .fix = paging_fix(audit, audit->path, paging),
        .measures = {{"regions", survey->regions},
                     {"metadata_bytes", survey->metadata_bytes},
                     {"metadata_reads", audit->observed.metadata_reads}},
    };
}

static struct finding no_paging(const struct audit *audit, const struct survey *survey,
                                struct paging paging)
{
    uint64_t pages = survey->metadata_bytes / paging.page + 1;
    return (struct finding){
        .kind = "no-paging",
        .summary = g_strdup_printf("the file is not paged; choose %s pages and a %s page buffer",
                                   human_size(paging.page).text, human_size(paging.buffer).text),
        .evidence = g_strdup_printf(
            "Each of the %s reads of metadata is a request of its own unless a cache absorbs it. "
            "The %s of metadata would fit in %s page%s, and a page buffer fetches a page once.",
            human_count(audit->observed.metadata_reads).text,
            human_size(survey->metadata_bytes).text, human_count(pages).text, plural(pages)),
        .fix = paging_fix(audit, audit->path, paging),
        .measures = {{"page_size", paging.page}, {"page_buffer_size", paging.buffer}},
    };
}

/* "if 1:" lets the program be pasted with any indentation. */
static char *heap_fix(const struct audit *audit, struct paging paging)
{
    g_autofree char *copy = derived_path(audit->path, "fixed");
    g_autofree char *input = shell_word(audit->path), *output = shell_word(copy);
    g_autofree char *repack = paging_fix(audit, copy, paging);
    return g_strdup_printf(
        "python3 -c 'if 1:\n"
        "  import shutil, sys, h5py, numpy\n"
        "  def fix(name, item):\n"
        "    for key in list(item.attrs):\n"
        "      dtype, shape = item.attrs.get_id(key).dtype, item.attrs.get_id(key).shape\n"
        "      if dtype.kind == \"O\" and h5py.check_string_dtype(dtype) and shape not in (None, "
        "(0,)):\n"
        "        item.attrs[key] = numpy.char.encode(numpy.array(item.attrs[key], str))\n"
        "  with h5py.File(shutil.copyfile(*sys.argv[1:]), \"r+\") as file:\n"
        "    fix(\"/\", file), file.visititems(fix)' %s %s\n%s",
        input, output, repack);
}

static struct finding scattered_heaps(const struct audit *audit, const struct survey *survey,
                                      struct paging paging)
{
    const struct layout *layout = audit->map->layout;
    g_autoptr(GArray) referrers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    layout_numbers(layout, survey->first_heap, referrers);
    const char *user = referrers->len ? layout_name(layout, g_array_index(referrers, uint64_t, 0))
                                      : "variable-length data";
    return (struct finding){
        .kind = "global-heaps",
        .summary = g_strdup_printf(
            "%s global heap%s among the data%s", human_count(survey->heaps).text,
            survey->heaps == 1 ? " lies" : "s lie", layout_page_size(layout) ? " pages" : ""),
        .evidence = g_strdup_printf(
            "Variable-length values take %s there; the first heap, at offset %" PRIu64
            ", is used by %s. Paging does not gather heaps, so reading attributes costs a request "
            "for each. The fix makes string attributes fixed-length; datasets of variable-length "
            "values need the same from their writer.",
            human_size(survey->heap_bytes).text, survey->first_heap->offset, user),
        .fix = heap_fix(audit, paging),
        .measures = {{"heaps", survey->heaps},
                     {"heap_bytes", survey->heap_bytes},
                     {"heap_reads", audit->observed.heap_reads}},
    };
}

void check_space(const struct audit *audit, GArray *findings)
{
    struct survey survey = survey_space(audit->map);
    struct paging paging = choose_paging(audit, &survey);
    struct finding finding;
    if (survey.regions > audit->thresholds.max_regions) {
        finding = scattered_metadata(audit, &survey, paging);
        g_array_append_val(findings, finding);
    }
    if (layout_page_size(audit->map->layout) == 0) {
        finding = no_paging(audit, &survey, paging);
        g_array_append_val(findings, finding);
    }
    if (survey.heaps > audit->thresholds.max_heaps && survey.raw_blocks > 0) {
        finding = scattered_heaps(audit, &survey, paging);
        g_array_append_val(findings, finding);
    }
}
