/* Sets room aside in a new file, by objects that have no link and are released later. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/outcome.h"

/* Room of the kind that raw data and global heaps take. A first heap may follow it. */
haddr_t reserve_data(hid_t file, uint64_t bytes, bool starts_heap);

/* Makes the first pages take metadata alone. Returns the haddr_t of the objects that keep them so.
 */
GArray *reserve_metadata_pages(hid_t file, uint64_t bytes, uint64_t page);

void release_room(hid_t file, haddr_t address);
