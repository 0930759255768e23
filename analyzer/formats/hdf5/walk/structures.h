/* The names of HDF5's structures, as maps and reports show them. docs/hdf5.md lists them. */
#pragma once

#define HDF5_USER_BLOCK "user block"
#define HDF5_SUPERBLOCK "superblock"
#define HDF5_SUPERBLOCK_EXTENSION "superblock extension"
#define HDF5_DRIVER_INFO "driver info"
#define HDF5_CACHE_IMAGE "cache image"
#define HDF5_FREE_SPACE_MANAGER "free-space manager"
#define HDF5_FREE_SPACE "free space"
#define HDF5_SHARED_TABLE "shared message table"
#define HDF5_SHARED_INDEX "shared message index"
#define HDF5_SHARED_HEAP "shared message fractal heap"

#define HDF5_OBJECT_HEADER "object header"
#define HDF5_CONTINUATION "object header continuation"
#define HDF5_GROUP_INDEX "group index (B-tree v1)"
#define HDF5_SYMBOL_NODE "symbol table node"
#define HDF5_LOCAL_HEAP "local heap"
#define HDF5_LINK_INDEX "link index (B-tree v2)"
#define HDF5_LINK_HEAP "link fractal heap"
#define HDF5_ATTRIBUTE_INDEX "attribute index (B-tree v2)"
#define HDF5_ATTRIBUTE_HEAP "attribute fractal heap"
#define HDF5_GLOBAL_HEAP "global heap"

#define HDF5_CHUNK_INDEX "chunk index"
#define HDF5_CHUNK_BTREE1 HDF5_CHUNK_INDEX " (B-tree v1)"
#define HDF5_CHUNK_BTREE2 HDF5_CHUNK_INDEX " (B-tree v2)"
#define HDF5_FIXED_ARRAY HDF5_CHUNK_INDEX " (fixed array)"
#define HDF5_EXTENSIBLE_ARRAY HDF5_CHUNK_INDEX " (extensible array)"

#define HDF5_CHUNK "chunk"
#define HDF5_CONTIGUOUS_DATA "contiguous data"

enum {
    HDF5_FILTER_LZF = 32000 /* the compression that h5py brings along */
};
