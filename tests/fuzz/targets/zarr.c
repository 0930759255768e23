/* Takes the input as an array's metadata and, after a zero byte, one of its chunks or shards. */
#include "analyzer/formats/zarr/node.h"
#include "tests/fuzz/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    size_t length = strlen(text), rest = MIN(length + 1, size);
    struct zarr_node node = zarr_node_parse("fuzz", text, length);
    node.path = (char *)"array";
    g_auto(RegularFile) file = file_holding(data + rest, size - rest);
    struct mapper mapper = mapper_start(&file);
    zarr_add_chunk_file(&mapper, &node, "c/1/2");
    char *warning = NULL;
    struct layout *layout = mapper_finish(&mapper, &warning);
    check_layout(layout, warning, "zarr", file.size);
    g_free(node.fault);
    return 0;
}
