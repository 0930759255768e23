/* `report --format html`. */
#pragma once

#include "analyzer/output/document.h"
#include "analyzer/page/run_data.h"

/* `document` is the report as text would have it; the page adds pictures, findings and
 * the sweep. */
bool report_page_write(const struct page_run *run, struct document *document, FILE *out,
                       GError **error);
