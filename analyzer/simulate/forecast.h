/* The cost of one model, phase by phase, beside that of downloading everything. */
#pragma once

#include "analyzer/simulate/cost.h"
#include "analyzer/simulate/simulation.h"

/* For the simulation's first model. JSON sets the download apart; elsewhere it is the last row. */
void forecast_add(struct document *document, const struct simulation *simulation,
                  const struct pricing *pricing, enum output_format format);

/* The JSON member "whole_file". Returns what to call that choice. */
const char *forecast_add_download(struct document *document, const struct simulation *simulation,
                                  const struct pricing *pricing);
