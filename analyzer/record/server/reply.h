/* What the server answers to one request. */
#pragma once

#include "analyzer/base/regular_file.h"

/* A range of the file, after some text. In a reply with several, the last has only text. */
struct reply_part {
    uint64_t position; /* in the body */
    char *text;
    uint64_t offset, length;
};

typedef struct reply {
    unsigned status;
    struct regular_file file;
    GPtrArray *headers; /* names and values in turn */
    GArray *parts;
    uint64_t body_size;
} Reply;

/* `path` is unescaped. `ranges` is the Range header, or NULL. */
struct reply *reply_new(const char *folder, const char *method, const char *path,
                        const char *ranges);
void reply_free(struct reply *reply);

/* Some of the body; 0 if the file has shrunk. */
size_t reply_read(const struct reply *reply, uint64_t position, char *buffer, size_t size);
