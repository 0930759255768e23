/* Messages kept elsewhere: in the file's table of shared messages, or in a committed datatype. */
#pragma once

#include "analyzer/formats/hdf5/walk/header.h"

struct shared_messages *shared_new(void);
void shared_free(struct shared_messages *shared);

/* Maps the table that a shared message table message points to, with its indexes and heaps. */
void shared_walk_table(struct walk *walk, struct bytes message);

/* Gives a message's real body, wherever that is, or reports why not. `message` may be NULL. */
bool shared_resolve(struct walk *walk, const struct message *message, struct bytes *body);

/* Gives the message of this type that has this id in the table's heaps. */
bool shared_get(struct walk *walk, unsigned type, struct bytes id, struct bytes *body);
