/* Reads the input as lines of "offset size". */
#include "analyzer/layout/layout.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Input) input = input_from_memory("fuzz", data, size, &error);
    g_autoptr(Layout) layout = input ? layout_from_extents(input, &error) : NULL;
    if (!layout == !error)
        abort();
    if (!layout)
        return 0;

    /* The pieces cover every byte once, and each is either raw data or metadata. */
    uint64_t end = 0;
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(layout, 0, UINT64_MAX); layout_next(&at, &piece);) {
        if (piece.offset != end || !piece.length || piece.kind == LAYOUT_UNATTRIBUTED)
            abort();
        end += piece.length;
    }
    if (end != UINT64_MAX)
        abort();
    return 0;
}
