#include "analyzer/formats/tiff/images.h"
#include "analyzer/formats/usage.h"

enum {
    LEAST_CHUNK = 64 << 10, /* a tile of 256 by 256 bytes */
    FRONT = 1 << 20,        /* a client's first request or two take this much */
};

static void find_scattered_directories(const struct usage *usage, GArray *findings)
{
    uint64_t raw_before = 0, places = 0, first = 0;
    uint32_t directory = names_find(&usage->layout->names, "directory");
    bool is_new_place = false;
    FOR_EACH_USE(block, use, usage)
    {
        raw_before += block->kind == LAYOUT_RAW ? block->length : 0;
        is_new_place |= block->kind == LAYOUT_RAW;
        /* A copy reads on through a directory, and no order would change its cost. */
        if (block->structure != directory || !use->read_bytes || raw_before < FRONT ||
            !is_new_place)
            continue;
        first = places++ ? first : block->offset;
        is_new_place = false;
    }
    struct usage_sum raw = usage_of_structure(usage, NULL);
    if (places == 0 || raw.read_bytes >= raw.bytes)
        return;
    array_add(
        findings,
        (struct finding){
            .kind = "scattered-metadata",
            .summary = g_strdup("the directories are not at the front"),
            .evidence = g_strdup_printf(
                "They were read from %s place%s among or after the pixels, from offset %" PRIu64
                " on. From a server, each is a request to wait for before the next is known.",
                human_count(places).text, plural(places), first),
            .fix = g_strdup("Write it as a cloud-optimised GeoTIFF, with GDAL's COG driver, "
                            "which puts every directory before the first tile."),
            .measures = {{"regions", places}}});
}

static void find_small_tiles(const struct usage *usage, GArray *findings)
{
    const GArray *facts = usage->layout->facts;
    g_autofree struct usage_sum *sums = usage_of_objects(usage);
    const struct image_facts *images = (const void *)facts->data, *worst = NULL;
    for (size_t i = 0; i < facts->len * sizeof(uint64_t) / sizeof *images; i++)
        if (images[i].name < layout_name_count(usage->layout) &&
            images[i].chunk_bytes < LEAST_CHUNK && sums[images[i].name].reads >= MANY_READS &&
            (!worst || sums[images[i].name].reads > sums[worst->name].reads))
            worst = &images[i];
    if (worst)
        find_small_chunks(
            (struct small_chunks){
                worst->is_tiled ? "tiles" : "strips", layout_name(usage->layout, worst->name),
                "Write it in tiles of 256 or 512 pixels a side.", sums[worst->name].blocks_read,
                sums[worst->name].reads, worst->chunk_bytes, LEAST_CHUNK},
            findings);
}

const char *tiff_conclude(const void *usage, GArray *findings)
{
    find_scattered_directories(usage, findings);
    find_small_tiles(usage, findings);
    find_data_read_again(usage, "image", false,
                         "Read in windows that follow the tiles or strips, or give the reader a "
                         "cache that holds a row of them, as GDAL_CACHEMAX does.",
                         findings);
    return USAGE_IS_FINE;
}
