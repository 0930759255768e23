/* Reads every record that is not an event. */
#include "analyzer/trace/cursor.h"

static const guint MOST_CAUTIONS = 16;

union note_fields {
    struct trace_file_note file;
    struct trace_name_note name;
    struct trace_uncounted_note uncounted;
    struct trace_python_code_note python_code;
    struct trace_python_stack_note python_stack;
    struct trace_phase_note phase;
    struct trace_stack_note stack;
    struct trace_module_note module;
    struct trace_command_note command;
    struct trace_end_note end;
    struct trace_gap_note gap;
    struct trace_unwatched_note unwatched;
    struct trace_unexplained_note unexplained;
    struct trace_buffer_note buffer;
    struct trace_sample_note sample;
    struct trace_span_note span;
    struct trace_census_note census;
    struct trace_survivor_note survivor;
};

struct note {
    struct trace *trace;
    struct image *image;
    uint32_t image_index;
    uint32_t pid;
    union note_fields fields;
    GString *text; /* may hold zero bytes */
};

static void define(struct note *note, uint32_t id, enum definition_kind kind, uint32_t index)
{
    array_add(note->image->definitions, (struct definition){id, index, kind});
}

static uint64_t note_time(struct note *note, uint64_t monotonic_ns)
{
    uint64_t time_ns = image_time(note->image, monotonic_ns);
    note->image->last_ns = MAX(note->image->last_ns, time_ns);
    return time_ns;
}

static const char *first_text(const struct note *note)
{
    return g_string_chunk_insert_const(note->trace->store->strings, note->text->str);
}

static const char *second_text(const struct note *note)
{
    size_t skipped = MIN(strlen(note->text->str) + 1, note->text->len);
    return g_string_chunk_insert_const(note->trace->store->strings, note->text->str + skipped);
}

/* A vfork child writes in its parent's file. */
static bool is_from_guest(const struct note *note)
{
    return note->pid && note->pid != note->image->header.pid && !image_is_recorder(note->image);
}

static void take_file(struct note *note)
{
    struct trace_file_note file = note->fields.file;
    struct trace_opening opening = {0,           file.mode,  file.size,       file.modified_ns,
                                    file.device, file.inode, .event_count = 0};
    define(note, file.id, DEFINES_OPENING,
           store_add_opening(note->trace, note->text->str, opening));
}

static void take_name(struct note *note)
{
    define(note, note->fields.name.id, DEFINES_OPENING,
           store_add_name(note->trace, note->text->str, second_text(note),
                          note->fields.name.by_loader));
}

static void take_uncounted(struct note *note)
{
    GArray *devices = note->trace->store->uncounted_devices;
    uint64_t device = note->fields.uncounted.device;
    if (!devices->len || g_array_index(devices, uint64_t, devices->len - 1) != device)
        g_array_append_val(devices, device);
}

static void *kept_text(struct note *note)
{
    void *copy = g_memdup2(note->text->str, note->text->len);
    g_ptr_array_add(note->trace->store->stack_addresses, copy);
    return copy;
}

static void take_python_code(struct note *note)
{
    GArray *codes = note->trace->store->python_codes;
    struct python_code code = {second_text(note), first_text(note),
                               .first_line = note->fields.python_code.first_line,
                               .minor_version = note->fields.python_code.minor_version};
    g_string_erase(note->text, 0,
                   (gssize)MIN(strlen(code.file) + strlen(code.function) + 2, note->text->len));
    code.lines = note->text->len ? kept_text(note) : (const void *)"";
    code.lines_size = note->text->len;
    define(note, note->fields.python_code.id, DEFINES_PYTHON_CODE, codes->len);
    g_array_append_val(codes, code);
}

static void take_python_stack(struct note *note)
{
    struct trace_stack stack = {.depth = note->fields.python_stack.native_stack,
                                .image = note->image_index,
                                .python_frames = kept_text(note),
                                .python_depth = note->text->len / sizeof *stack.python_frames};
    if (!stack.python_depth)
        return;
    define(note, note->fields.python_stack.id, DEFINES_STACK, note->trace->stacks->len);
    g_array_append_val(note->trace->stacks, stack);
}

static void take_phase(struct note *note)
{
    struct trace_phase_note phase = note->fields.phase;
    bool is_outer =
        phase.marker == TRACE_MARKER_TREE && note->text->len > 1 && *note->text->str == '/';
    note->trace->store->has_outer_phases |= is_outer;
    struct phase_mark mark = {.time_ns = phase.marker ? note_time(note, phase.time_ns)
                                                      : note->image->start_ns,
                              .phase = store_add_phase(note->trace, note->text->str + is_outer),
                              .is_outer = is_outer,
                              .image = note->image_index,
                              .pid = note->pid,
                              .is_marker = phase.marker,
                              .is_for_tree = phase.marker == TRACE_MARKER_TREE};
    define(note, phase.id, DEFINES_PHASE, mark.phase);
    g_array_append_val(note->trace->store->marks, mark);
}

static void take_stack(struct note *note)
{
    uint64_t *addresses = kept_text(note);
    struct trace_stack stack = {.addresses = addresses,
                                .depth = note->text->len / sizeof *addresses,
                                .image = note->image_index,
                                .time_ns = image_time(note->image, note->fields.stack.time_ns)};
    define(note, note->fields.stack.id, DEFINES_STACK, note->trace->stacks->len);
    g_array_append_val(note->trace->stacks, stack);
}

static void take_module(struct note *note)
{
    const struct trace_module_note *fields = &note->fields.module;
    struct trace_module module = {.path = first_text(note),
                                  .time_ns = image_time(note->image, fields->time_ns),
                                  .start = fields->start,
                                  .end = fields->end,
                                  .bias = fields->bias,
                                  .size = fields->size,
                                  .modified_ns = fields->modified_ns,
                                  .build_id_size = MIN(fields->build_id_size, TRACE_BUILD_ID_SIZE)};
    memcpy(module.build_id, fields->build_id, sizeof module.build_id);
    if (!note->image->modules)
        note->image->modules = g_array_new(FALSE, FALSE, sizeof module);
    g_array_append_val(note->image->modules, module);
}

static void take_command(struct note *note)
{
    static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
    if (is_from_guest(note))
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    const char *first = note->text->str, *slash = strrchr(first, '/');
    for (const char *word = first; word < first + note->text->len; word += strlen(word) + 1) {
        g_autofree char *quoted = *word && !word[strspn(word, PLAIN)] ? NULL : g_shell_quote(word);
        g_string_append(g_string_append(line, word == first ? "" : " "), quoted ? quoted : word);
    }
    GStringChunk *strings = note->trace->store->strings;
    note->image->command = g_string_chunk_insert_const(strings, line->str);
    note->image->program = g_string_chunk_insert_const(strings, slash ? slash + 1 : first);
    note->image->first_argument = second_text(note);
}

static void take_end(struct note *note)
{
    struct trace_end_note end = note->fields.end;
    if (is_from_guest(note) || end.ending > TRACE_END_STOPPED)
        return;
    note_time(note, end.time_ns);
    note->trace->store->stopped_early |= image_is_recorder(note->image) &&
                                         note->image->exit.known &&
                                         note->image->exit.ending == TRACE_END_STOPPED;
    /* An exec that failed leaves its note before the true end, in any thread's segment. */
    if (!note->image->exit.known || end.ending != TRACE_END_EXEC)
        note->image->exit = (struct trace_exit){true, end.ending, end.value};
}

static void take_gap(struct note *note)
{
    array_add(note->trace->store->gaps, (struct gap){note->fields.gap.gap, first_text(note)});
}

static void take_caution(struct note *note)
{
    GPtrArray *cautions = note->trace->cautions;
    if (cautions->len < MOST_CAUTIONS &&
        !g_ptr_array_find_with_equal_func(cautions, note->text->str, g_str_equal, NULL))
        g_ptr_array_add(cautions, g_strdup(note->text->str));
}

static void take_by_page(struct note *note)
{
    struct trace_store *store = note->trace->store;
    g_autofree char *text = g_strdup_printf(
        *second_text(note) ? "an instruction that cannot be traced exactly used %s, so the pages "
                             "that it used show each first touch in a phase"
                           : "exact loads from %s cost too much, so --loads auto went on with "
                             "each page's first touch in a phase",
        first_text(note));
    char *sentence = g_string_chunk_insert_const(store->strings, text);
    if (!g_ptr_array_find(store->paged, sentence, NULL))
        g_ptr_array_add(store->paged, sentence);
    note->trace->approximate = true;
}

static void take_unwatched(struct note *note)
{
    struct gap gap = {note->fields.unwatched.reason, first_text(note)};
    g_array_append_val(note->trace->store->unwatched, gap);
}

static void take_unexplained(struct note *note)
{
    note->image->unexplained_bytes += note->fields.unexplained.bytes;
}

/* Until buffers_resolve, `file` is an id and `process` an image. */
static void take_buffer(struct note *note)
{
    struct trace_buffer_note fields = note->fields.buffer;
    struct trace_buffer buffer = {note_time(note, fields.time_ns), fields.offset, fields.length,
                                  fields.file, note->image_index};
    g_array_append_val(note->trace->buffers, buffer);
}

static void take_sample(struct note *note)
{
    uint64_t bits = note->fields.sample.value_bits;
    struct trace_sample sample = {.time_ns = note_time(note, note->fields.sample.time_ns),
                                  .source = first_text(note),
                                  .metric = second_text(note),
                                  .host = note->image->host};
    memcpy(&sample.value, &bits, sizeof bits);
    g_array_append_val(note->trace->samples, sample);
}

static void take_span(struct note *note)
{
    struct trace_span span = {.start_ns = note_time(note, note->fields.span.start_ns),
                              .end_ns = note_time(note, note->fields.span.end_ns),
                              .track = first_text(note),
                              .name = second_text(note),
                              .host = note->image->host};
    span.end_ns = MAX(span.end_ns, span.start_ns);
    g_array_append_val(note->trace->spans, span);
}

static void take_local_copy(struct note *note)
{
    array_add(note->trace->store->local_copies,
              (struct local_copy){first_text(note), second_text(note)});
}

static void take_census(struct note *note)
{
    struct trace_store *store = note->trace->store;
    store->files_counted = MAX(store->files_counted, note->fields.census.files);
}

static void take_survivor(struct note *note)
{
    struct trace_survivor_note fields = note->fields.survivor;
    struct survivor survivor = {fields.pid, note->image_index, fields.folder_inode};
    g_array_append_val(note->trace->store->survivors, survivor);
}

static const struct {
    size_t size;
    void (*take)(struct note *note);
} KINDS[] = {
    [TRACE_TAG_FILE] = {sizeof(struct trace_file_note), take_file},
    [TRACE_TAG_PHASE] = {sizeof(struct trace_phase_note), take_phase},
    [TRACE_TAG_STACK] = {sizeof(struct trace_stack_note), take_stack},
    [TRACE_TAG_MODULE] = {sizeof(struct trace_module_note), take_module},
    [TRACE_TAG_COMMAND] = {sizeof(struct trace_command_note), take_command},
    [TRACE_TAG_END] = {sizeof(struct trace_end_note), take_end},
    [TRACE_TAG_GAP] = {sizeof(struct trace_gap_note), take_gap},
    [TRACE_TAG_UNWATCHED] = {sizeof(struct trace_unwatched_note), take_unwatched},
    [TRACE_TAG_UNEXPLAINED] = {sizeof(struct trace_unexplained_note), take_unexplained},
    [TRACE_TAG_BUFFER] = {sizeof(struct trace_buffer_note), take_buffer},
    [TRACE_TAG_SAMPLE] = {sizeof(struct trace_sample_note), take_sample},
    [TRACE_TAG_SPAN] = {sizeof(struct trace_span_note), take_span},
    [TRACE_TAG_CENSUS] = {sizeof(struct trace_census_note), take_census},
    [TRACE_TAG_SURVIVOR] = {sizeof(struct trace_survivor_note), take_survivor},
    [TRACE_TAG_LOCAL_COPY] = {0, take_local_copy},
    [TRACE_TAG_NAME] = {sizeof(struct trace_name_note), take_name},
    [TRACE_TAG_UNCOUNTED] = {sizeof(struct trace_uncounted_note), take_uncounted},
    [TRACE_TAG_PYTHON_CODE] = {sizeof(struct trace_python_code_note), take_python_code},
    [TRACE_TAG_PYTHON_STACK] = {sizeof(struct trace_python_stack_note), take_python_stack},
    [TRACE_TAG_BY_PAGE] = {0, take_by_page},
    [TRACE_TAG_CAUTION] = {0, take_caution},
};

static void take_segment(struct trace *trace, struct cursor *cursor, struct segment *segment)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct note note = {.trace = trace,
                        .image = store_image(trace->store, segment->image),
                        .image_index = segment->image,
                        .text = text};
    cursor_start(cursor, trace, segment, CURSOR_WINDOW);
    for (struct sized_record record; cursor_take_note(cursor, &record);) {
        if (record.tag >= G_N_ELEMENTS(KINDS) || !KINDS[record.tag].take)
            continue;
        size_t size = KINDS[record.tag].size;
        if (record.size < size) {
            image_note_damage(note.image, segment->offset);
            continue;
        }
        memcpy(&note.fields, record.bytes, size);
        g_string_append_len(g_string_truncate(text, 0), (const char *)record.bytes + size,
                            (gssize)(record.size - size));
        note.pid = cursor->context.pid;
        KINDS[record.tag].take(&note);
    }
    if (cursor->damaged)
        cursor_cut_segment(cursor, segment);
}

static int compare_definitions(const void *a, const void *b)
{
    return COMPARE(((const struct definition *)a)->id, ((const struct definition *)b)->id);
}

void notes_load(struct trace *trace)
{
    struct trace_store *store = trace->store;
    struct cursor cursor = {0};
    progress_start("Opening the trace", store->segments->len);
    for (unsigned i = 0; i < store->segments->len; i++) {
        if (store_segment(store, i)->has_notes)
            take_segment(trace, &cursor, store_segment(store, i));
        progress_update(i);
    }
    progress_end();
    cursor_clear(&cursor);

    FOR_EACH(struct image, image, store->images)
        g_array_sort(image->definitions, compare_definitions);
    g_array_sort(store->uncounted_devices, compare_by_start);
    FOR_EACH(const struct trace_opening, opening, trace->openings) {
        const uint64_t *device = last_starting_by(store->uncounted_devices, opening->device);
        trace_file(trace, opening->file)->disk_unknown |= device && *device == opening->device;
    }
    g_array_sort(trace->samples, compare_by_start);
    g_array_sort(trace->spans, compare_by_start);
}
