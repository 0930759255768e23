/*
 * Kineto and rocprof write names without escaping them, so quotes tell nothing in a damaged event.
 * It is taken to last until the next event starts, or else until the list ends.
 */
#include "analyzer/streams/kernels/reading.h"

static const int MOST_ENDS_TRIED = 16;

/* What follows `mark` and the blanks around it; NULL if it does not come next. */
static const char *past(const char *at, const char *mark)
{
    at = at ? json_past_blanks(at) : NULL;
    return at && g_str_has_prefix(at, mark) ? json_past_blanks(at + strlen(mark)) : NULL;
}

static const char *next_brace(const struct json_reader *json, const char *at)
{
    return memchr(at, '}', json->end - at);
}

/* The comma before the next event. NULL if the text that is held does not show it. */
static const char *find_next_event(const struct json_reader *json)
{
    for (const char *at = json->at; (at = next_brace(json, at)); at++) {
        const char *event = past(at + 1, ","), *key = past(event, "{");
        if (!key)
            continue;
        struct slice fields[CHROME_FIELD_COUNT] = {0};
        struct json_scan scan = {.values = fields};
        bool is_valid = json_scan_value(&scan, event, chrome_fields, json->depth);
        if (!is_valid && scan.fault_at == json->end && !json->has_all)
            return NULL;
        /* An object inside the damaged event has no phase, time or category. */
        if (fields[CHROME_PHASE].text || fields[CHROME_TS].text || fields[CHROME_CATEGORY].text ||
            (!is_valid && (past(key, "\"name\"") || past(key, "\"cat\"") || past(key, "\"args\""))))
            return at + 1;
    }
    return NULL;
}

/* The first closing bracket after which the document is whole; failing that, the first. */
static const char *find_list_end(const struct json_reader *json)
{
    g_auto(JsonReader) check = json_reader_for(NULL);
    g_autoptr(GString) rest = g_string_new(NULL);
    const char *first = NULL, *at = json->at;
    for (int tried = 0; tried < MOST_ENDS_TRIED && (at = next_brace(json, at)); at++) {
        if (!past(at + 1, "]"))
            continue;
        first = tried++ ? first : at + 1;
        g_string_assign(rest, json->depth > 1 ? "{\"\":[{" : "[{");
        g_string_append_len(rest, at, json->end - at);
        json_reader_load(&check, (struct slice){rest->str, rest->len});
        if (json_skip(&check) && json_finish(&check, NULL))
            return at + 1;
    }
    return first;
}

/* It may, unless it has a category and none is a launch's or a kernel's. */
static bool may_be_of_gpu(struct slice event)
{
    bool has_category = false;
    for (const char *at = event.text;
         (at = slice_find(slice_between(at, slice_end(event)), "\"cat\"")); at++) {
        const char *value = past(past(past(at, "\"cat\""), ":"), "\"");
        if (!value)
            continue;
        struct slice category = {value, strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")};
        if (*slice_end(category) != '"' || is_gpu_category(category))
            return true;
        has_category = true;
    }
    return !has_category;
}

bool pass_damaged_event(struct kernel_reading *reading, struct json_reader *json)
{
    const char *end;
    while (!(end = find_next_event(json)) && json_read_more(json))
        continue;
    if (json->error || (!end && !(end = find_list_end(json))))
        return false;
    enum kernel_loss loss =
        may_be_of_gpu(slice_between(json->at, end)) ? LOSS_GPU_EVENT : LOSS_OTHER_EVENT;
    reading_note_loss(reading, loss, "line %" PRIu64 " of %s", json_line(json), reading->file);
    json->at = end;
    return true;
}

bool pass_damaged_string(struct json_reader *json)
{
    do {
        for (const char *at = json->at + 1; (at = memchr(at, '"', json->end - at)); at++) {
            if (past(past(at + 1, ","), "\"") ||
                (json->has_all && past(at + 1, "}") == json->end)) {
                json->at = at + 1;
                return true;
            }
        }
    } while (json_read_more(json));
    return false;
}
