/* Which tensors a PyTorch checkpoint keeps in which storage. The pickle is read, and never run. */
#pragma once

#include "analyzer/formats/bytes.h"

/* `tensor` is the path of keys that leads to it, as in "model.layer.0.weight". */
typedef void storage_visitor(void *context, struct slice storage, const char *tensor);

/* It visits nothing in a pickle that it does not understand, or that is past its limits. */
void pickle_find_storages(struct bytes pickle, storage_visitor *visit, void *context);
