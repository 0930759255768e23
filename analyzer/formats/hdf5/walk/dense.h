/* Dense storage: messages in a fractal heap, indexed by name and perhaps by creation order. */
#pragma once

#include "analyzer/formats/hdf5/walk/header.h"

typedef void (*message_visitor)(struct walk *walk, const struct message *message, void *context);

/* Visits an object's links or attributes, whether they are in its header or in dense storage. */
void dense_visit_all(struct walk *walk, const struct header *header, enum message_type type,
                     message_visitor visit, void *context);
