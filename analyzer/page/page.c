/* What every page has around its cards. */
#include "analyzer/output/writers.h"
#include "analyzer/page/parts.h"

extern const char page_style[], page_script[];

unsigned page_begin(FILE *out, const struct document *document, const GPtrArray *warnings)
{
    const char *title = "";
    unsigned end = 0;
    for (; end < document->parts->len && document_part(document, end)->kind != PART_TABLE; end++)
        if (!*title && document_part(document, end)->kind == PART_HEADING)
            title = document_part(document, end)->text;

    progress_give_way(out);
    fputs(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n",
        out);
    html_write_text(out, "<title>readscope: ", title, "</title>\n");
    fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n<header>\n", page_style);
    html_write_parts(out, document, 0, end, 1);
    fputs("</header>\n<main>\n", out);
    for (guint i = 0; i < warnings->len; i++)
        html_write_text(out, "<p class=\"notice\">Warning: ", warnings->pdata[i], "</p>\n");
    return end;
}

void page_card(FILE *out, const char *title, const struct document *document, unsigned first,
               unsigned end)
{
    end = MIN(end, document->parts->len);
    while (first < end && !part_is_for_people(document_part(document, first)))
        first++;
    if (first >= end)
        return;
    fputs("<section class=\"card\">\n", out);
    if (title)
        html_write_text(out, "<h2>", title, "</h2>\n");
    html_write_parts(out, document, first, end, 3);
    fputs("</section>\n", out);
}

void page_end(FILE *out, const char *data)
{
    fprintf(out,
            "</main>\n<footer>readscope " READSCOPE_VERSION "</footer>\n"
            "<div id=\"tooltip\" role=\"tooltip\" hidden></div>\n"
            "<script id=\"data\" type=\"application/json\">%s</script>\n"
            "<script>\n'use strict';\n%s</script>\n</body>\n</html>\n",
            data, page_script);
}
