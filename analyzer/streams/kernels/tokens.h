/* JSON kept as its tokens, to be written again later. */
#pragma once

#include "analyzer/input/json.h"
#include "analyzer/streams/slice.h"

#include <stdio.h>

void tokens_append(GString *tokens, enum json_token token, struct slice text);

/* Removes the first token, and returns it. */
enum json_token tokens_take(struct slice *tokens, struct slice *text);

/* Appends a value as Python's json.dump(indent=4) writes it inside `depth` containers. */
void tokens_format(GString *out, struct slice tokens, unsigned depth);
