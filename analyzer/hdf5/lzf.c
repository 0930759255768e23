#include "analyzer/hdf5/lzf.h"

#include <string.h>

size_t lzf_expand(const uint8_t *input, size_t size, uint8_t *output, size_t capacity)
{
    size_t taken = 0, made = 0;
    while (taken < size) {
        unsigned control = input[taken++];
        size_t length = control >> 5;
        if (length == 0) {
            size_t literals = control + 1;
            if (literals > size - taken || literals > capacity - made)
                return 0;
            memcpy(output + made, input + taken, literals);
            taken += literals;
            made += literals;
            continue;
        }
        if (length == 7 && taken < size)
            length += input[taken++];
        if (taken == size)
            return 0;
        size_t distance = ((control & 0x1f) << 8 | input[taken++]) + 1;
        length += 2;
        if (distance > made || length > capacity - made)
            return 0;
        for (; length > 0; length--, made++)
            output[made] = output[made - distance];
    }
    return made;
}
