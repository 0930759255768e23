#pragma once

#include "analyzer/formats/mapper.h"

/* If the members that were added are a PyTorch checkpoint's, makes tensors the referrers of their
 * storages. */
void checkpoint_name_tensors(struct mapper *mapper);
