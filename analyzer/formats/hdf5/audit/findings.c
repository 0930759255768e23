#include "analyzer/formats/hdf5/audit/finding.h"

#include "analyzer/base/units.h"
#include "analyzer/formats/hdf5/walk/structures.h"
#include "analyzer/output/json_writer.h"

#include <string.h>

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./:=+,@-"

char *shell_word(const char *text)
{
    return *text && !text[strspn(text, PLAIN_CHARACTERS)] ? g_strdup(text) : g_shell_quote(text);
}

char *python_string(const char *text)
{
    GString *out = g_string_new("\"");
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(out, '\\');
        if (g_ascii_iscntrl(*text))
            g_string_append_printf(out, "\\x%02x", *text);
        else
            g_string_append_c(out, *text);
    }
    return g_string_free(g_string_append_c(out, '"'), FALSE);
}

char *derived_path(const char *path, const char *tag)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *dot = strrchr(name, '.');
    int stem = dot && dot != name ? dot - name : (int)strlen(name);
    return g_strdup_printf("%s%.*s.%s%s", *name == '-' ? "./" : "", stem, name, tag, name + stem);
}

char *repack_command(const char *options, const char *source, const char *path, const char *tag)
{
    g_autofree char *copy = derived_path(path, tag);
    g_autofree char *input = shell_word(source), *output = shell_word(copy);
    return g_strdup_printf("h5repack %s %s%s %s", options, *source == '-' ? "./" : "", input,
                           output);
}

struct observed audit_count_reads(const struct report *causes)
{
    struct observed observed = {.reads = causes->total.reads};
    for (guint i = 0; i < causes->rows->len; i++) {
        const struct report_row *row = report_row(causes, i);
        if (row->counts.kind_bytes[LAYOUT_METADATA] > 0)
            observed.metadata_reads += row->counts.reads;
        if (strcmp(row->keys[2], HDF5_GLOBAL_HEAP) == 0)
            observed.heap_reads += row->counts.reads;
    }
    return observed;
}

static void clear_finding(gpointer pointer)
{
    struct finding *finding = pointer;
    g_free(finding->summary);
    g_free(finding->evidence);
    g_free(finding->fix);
}

static void put_finding(struct json_writer *json, const struct finding *finding)
{
    json_begin_object(json, NULL);
    json_put_text(json, "kind", finding->kind);
    json_put_text(json, "object", finding->object);
    json_put_text(json, "summary", finding->summary);
    json_put_text(json, "evidence", finding->evidence);
    json_put_text(json, "fix", finding->fix);
    for (size_t i = 0; i < MAX_MEASURES && finding->measures[i].key; i++)
        json_put_count(json, finding->measures[i].key, finding->measures[i].value);
    json_end_object(json);
}

void audit_add_findings(const struct audit *audit, struct document *document)
{
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(struct finding));
    g_array_set_clear_func(findings, clear_finding);
    check_space(audit, findings);
    check_chunks(audit, findings);

    if (findings->len == 0)
        document_add_heading(document, "No findings: the layout suits range reads");
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_array(&json, NULL);
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = &g_array_index(findings, struct finding, i);
        put_finding(&json, finding);
        document_add_heading(document, "Finding %u of %u: %s", i + 1, findings->len,
                             finding->summary);
        document_add_note(document, STYLE_PLAIN, "%s", finding->evidence);
        document_add_code(document, finding->fix);
    }
    json_end_array(&json);
    g_autofree char *text = json_writer_finish(&json);
    document_add_member(document, "findings", cell_json(text));
}
