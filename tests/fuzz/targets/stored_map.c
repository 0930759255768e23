/* Reads the input, with a right checksum added, as the stored map of "/a.h5", of 1 byte at
 * time 2. */
#include "analyzer/formats/recorded.h"

#include <stdlib.h>
#include <zlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct file_state file = {"/a.h5", 1, 2};
    g_autoptr(GByteArray) bytes = g_byte_array_append(g_byte_array_new(), data, size);
    uint32_t crc = GUINT32_TO_LE(crc32_z(0, data, size));
    g_byte_array_append(bytes, (const uint8_t *)&crc, sizeof crc);

    g_autofree char *warning = NULL, *same_warning = NULL;
    g_autoptr(Layout) layout = stored_map_decode(bytes->data, bytes->len, file, &warning, NULL);
    if (!layout)
        return 0;
    g_autoptr(GByteArray) again = stored_map_encode(layout, file, warning);
    g_autoptr(Layout) same = stored_map_decode(again->data, again->len, file, &same_warning, NULL);
    if (!same || layout_block_count(same) != layout_block_count(layout))
        abort();
    return 0;
}
