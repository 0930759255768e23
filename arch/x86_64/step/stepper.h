#pragma once

#include "arch/shared/step/stepper.h"

/* Reads and decodes the program's instruction at `address`. */
bool fetch_instruction(struct instruction *instruction, uint64_t address);
