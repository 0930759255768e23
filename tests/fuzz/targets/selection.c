/* Reads the input as the indexes of a selection, which must then lie within its dataset. */
#include "analyzer/formats/hdf5/advice/workload.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint64_t LENGTHS[] = {7, 1, UINT64_C(1) << 62};
    g_autofree struct hdf5_dataset *dataset = g_malloc0(hdf5_dataset_size(G_N_ELEMENTS(LENGTHS)));
    for (; dataset->rank < G_N_ELEMENTS(LENGTHS); dataset->rank++)
        dataset->axes[dataset->rank].length = LENGTHS[dataset->rank];

    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    struct span spans[HDF5_MAX_RANK];
    if (parse_spans(text, dataset, spans, &error) == (error != NULL))
        abort();
    for (unsigned axis = 0; !error && axis < dataset->rank; axis++) {
        struct span span = spans[axis];
        if (!span.count || !span.step || span.start >= LENGTHS[axis] ||
            span.count - 1 > (LENGTHS[axis] - 1 - span.start) / span.step)
            abort();
    }
    return 0;
}
