/* An open attribute of a source. */
#pragma once

#include "analyzer/formats/hdf5/repack/helper/contents.h"

struct attribute {
    hid_t id;
    struct contents contents;
    void *values; /* after attribute_read */
};

/* `owner` is the open object. */
struct attribute attribute_open(const struct object *object, hid_t owner, const char *name);
void attribute_read(struct attribute *attribute);
void attribute_close(struct attribute *attribute);
