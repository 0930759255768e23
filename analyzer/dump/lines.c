/* JSON Lines and CSV. Each name is escaped once, together with the text around it. */
#include "analyzer/dump/dump.h"

#include "analyzer/dump/lines.h"
#include "analyzer/formats/calls.h"

#define CSV_HEADER                                                                                 \
    "kind,time_ns,host,pid,tid,phase,path,runtime,offset,length,count,bytes,call,estimated"
#define CSV_LATER_HEADER ",duration_ns,disk_bytes,status,opened_as"

static const int CALL_ENDINGS = 2 << 8; /* for each call, exact and estimated */

struct dumper {
    const struct trace *trace;
    bool is_csv;
    struct line_buffer buffer;
    struct stack_namer *namer; /* or NULL */
    struct piece *kinds, *processes, *phases, *files, *calls, *stacks;
    struct piece *other_names, *callers;
};

/* Appends `,"key":value` or `,value`. A CELL_NONE is left out of JSON. */
static GString *add_field(const struct dumper *dumper, GString *text, const char *key,
                          struct cell value)
{
    if (dumper->is_csv) {
        cell_append_csv(g_string_append_c(text, ','), value);
    } else if (value.type != CELL_NONE) {
        g_string_append(g_string_append(g_string_append(text, ",\""), key), "\":");
        cell_append_json(text, value);
    }
    return text;
}

static struct cell flag(const struct dumper *dumper, bool value)
{
    return value || dumper->is_csv ? cell_bool(value) : cell_none();
}

static struct piece kind_piece(const struct dumper *dumper, uint32_t index)
{
    GString *text = g_string_new(NULL);
    g_string_printf(
        text, dumper->is_csv ? "%s," : "{\"kind\":\"%s\",\"time_ns\":", EVENT_KINDS[index].name);
    return piece_from(text);
}

static struct piece process_piece(const struct dumper *dumper, uint32_t index)
{
    const struct trace_process *process = trace_process(dumper->trace, index);
    GString *text = add_field(dumper, g_string_new(NULL), "host",
                              cell_text(trace_host(dumper->trace, process->host)->name));
    add_field(dumper, text, "pid", cell_id(process->pid));
    return piece_from(g_string_append(text, dumper->is_csv ? "," : ",\"tid\":"));
}

static struct piece phase_piece(const struct dumper *dumper, uint32_t index)
{
    return piece_from(add_field(dumper, g_string_new(NULL), "phase",
                                cell_text(trace_phase(dumper->trace, index)->name)));
}

static struct piece file_piece(const struct dumper *dumper, uint32_t index)
{
    const struct trace_file *file = trace_file(dumper->trace, index);
    GString *text = add_field(dumper, g_string_new(NULL), "path", cell_path(file->path));
    add_field(dumper, text, "runtime", flag(dumper, file->is_runtime));
    return piece_from(g_string_append(text, dumper->is_csv ? "," : ",\"offset\":"));
}

/* The index past CALL_ENDINGS stands for an event that has no call. */
static struct piece call_piece(const struct dumper *dumper, uint32_t index)
{
    GString *text =
        add_field(dumper, g_string_new(NULL), "call",
                  index < CALL_ENDINGS ? cell_text(trace_call_name(index / 2)) : cell_none());
    return piece_from(add_field(dumper, text, "estimated", flag(dumper, index % 2)));
}

static struct piece stack_piece(const struct dumper *dumper, uint32_t index)
{
    g_autofree char *site = stack_namer_site(dumper->namer, index);
    g_autofree char *api = stack_namer_api(dumper->namer, index);
    GString *text = add_field(dumper, g_string_new(NULL), "site", cell_text(site));
    add_field(dumper, text, "api", cell_text(api));
    if (dumper->trace->has_stacks && !dumper->is_csv) {
        g_autofree char *frames = stack_namer_json(dumper->namer, index);
        add_field(dumper, text, "stack", cell_json(frames));
    }
    return piece_from(text);
}

static struct piece other_name_piece(const struct dumper *dumper, uint32_t index)
{
    const GSList *names = trace_file(dumper->trace, index)->opened_as;
    return piece_from(add_field(dumper, g_string_new(NULL), "opened_as",
                                names ? cell_path(names->data) : cell_none()));
}

static struct piece caller_piece(const struct dumper *dumper, uint32_t index)
{
    g_autofree char *caller = stack_namer_caller(dumper->namer, index);
    return piece_from(add_field(dumper, g_string_new(NULL), "caller", cell_text(caller)));
}

/* `key` is JSON's, with its comma and colon. */
static inline char *put_number(char *at, bool is_csv, const char *key, bool applies, bool is_known,
                               uint64_t number)
{
    at = is_csv ? put_literal(at, ",") : applies ? stpcpy(at, key) : at;
    if (applies && is_known)
        return digits_put(at, number);
    return applies && !is_csv ? put_literal(at, "null") : at;
}

static char *put_costs(char *at, bool is_csv, const struct trace_event *event)
{
    bool is_lookup = event_is_of(event, KINDS_OF_LOOKUP), is_request = event->kind == EVENT_REQUEST;
    at = put_number(at, is_csv, ",\"duration_ns\":", event->kind != EVENT_LOAD, event->duration_ns,
                    event->duration_ns);
    at = put_number(at, is_csv,
                    ",\"disk_bytes\":", event->kind != EVENT_LOAD && !is_lookup && !is_request,
                    event->disk_bytes != DISK_UNKNOWN, event->disk_bytes);
    at = put_number(at, is_csv, ",\"status\":", is_lookup || is_request, true, event->status);
    if (is_request && !is_csv)
        at = stpcpy(stpcpy(put_literal(at, ",\"method\":\""), trace_call_name(event->call)), "\"");
    if (is_lookup && !is_csv && event->status)
        at = put_literal(at, ",\"failed\":true");
    return at;
}

static inline struct piece cached(const struct dumper *dumper, struct piece *pieces, uint32_t index,
                                  struct piece (*make)(const struct dumper *, uint32_t))
{
    if (G_UNLIKELY(!pieces[index].bytes))
        pieces[index] = make(dumper, index);
    return pieces[index];
}

static bool write_line(void *context, const struct trace_event *event, struct line line)
{
    struct dumper *dumper = context;
    bool has_call = EVENT_KINDS[event->kind].has_call, is_csv = dumper->is_csv;
    struct piece kind = cached(dumper, dumper->kinds, event->kind, kind_piece);
    struct piece process = cached(dumper, dumper->processes, event->process, process_piece);
    struct piece phase = cached(dumper, dumper->phases, event->phase, phase_piece);
    struct piece file = cached(dumper, dumper->files, event->file, file_piece);
    struct piece call =
        cached(dumper, dumper->calls, has_call ? 2 * event->call + event->estimated : CALL_ENDINGS,
               call_piece);
    struct piece stack = dumper->namer ? cached(dumper, dumper->stacks, event->stack, stack_piece)
                                       : (struct piece){0};
    struct piece name = cached(dumper, dumper->other_names, event->file, other_name_piece);
    struct piece caller = dumper->namer
                              ? cached(dumper, dumper->callers, event->stack, caller_piece)
                              : (struct piece){0};

    char *at =
        line_buffer_begin(&dumper->buffer, name.size + caller.size + process.size + phase.size +
                                               file.size + call.size + stack.size);
    at = put_piece(digits_put(put_piece(at, kind), event->time_ns), process);
    at = put_piece(put_piece(digits_put(at, event->tid), phase), file);
    at = digits_put(at, line.offset);
    at = digits_put(is_csv ? put_literal(at, ",") : put_literal(at, ",\"length\":"), line.length);
    at = digits_put(is_csv ? put_literal(at, ",") : put_literal(at, ",\"count\":"), line.count);
    at = digits_put(is_csv ? put_literal(at, ",") : put_literal(at, ",\"bytes\":"), line.bytes);
    at = put_costs(put_piece(put_piece(at, call), stack), is_csv, event);
    at = put_piece(put_piece(at, name), caller);
    line_buffer_end(&dumper->buffer, is_csv ? put_literal(at, "\n") : put_literal(at, "}\n"));
    return !dumper->buffer.failed;
}

/* The instructions of one memcpy have one site and the same callers. */
static bool share_a_site(void *context, uint32_t first, uint32_t second)
{
    struct dumper *dumper = context;
    const struct trace_stack *a = trace_stack(dumper->trace, first);
    const struct trace_stack *b = trace_stack(dumper->trace, second);
    if (a->python_depth != b->python_depth ||
        (a->python_depth && memcmp(a->python_frames, b->python_frames,
                                   a->python_depth * sizeof *a->python_frames) != 0))
        return false;
    if (a->depth != b->depth || (a->depth && memcmp(a->addresses + 1, b->addresses + 1,
                                                    (a->depth - 1) * sizeof *a->addresses) != 0))
        return false;
    g_autofree char *a_site = stack_namer_site(dumper->namer, first);
    g_autofree char *b_site = stack_namer_site(dumper->namer, second);
    return g_strcmp0(a_site, b_site) == 0;
}

bool dump_lines(struct trace_selection *selection, unsigned kinds, enum dump_format format,
                bool with_sites, FILE *out, GError **error)
{
    const struct trace *trace = selection->trace;
    size_t count = EVENT_KIND_COUNT + trace->processes->len + trace->phases->len +
                   2 * trace->files->len + CALL_ENDINGS + 1 + 2 * trace->stacks->len;
    struct dumper dumper = {trace,
                            format == DUMP_CSV,
                            {.out = out},
                            with_sites ? stack_namer_new(trace) : NULL,
                            .kinds = g_new0(struct piece, count)};
    dumper.processes = dumper.kinds + EVENT_KIND_COUNT;
    dumper.phases = dumper.processes + trace->processes->len;
    dumper.files = dumper.phases + trace->phases->len;
    dumper.calls = dumper.files + trace->files->len;
    dumper.stacks = dumper.calls + CALL_ENDINGS + 1;
    dumper.callers = dumper.stacks + trace->stacks->len;
    dumper.other_names = dumper.callers + trace->stacks->len;
    if (dumper.is_csv)
        fputs(with_sites ? CSV_HEADER ",site,api" CSV_LATER_HEADER ",caller\n"
                         : CSV_HEADER CSV_LATER_HEADER "\n",
              out);

    struct line_taker taker = {&dumper, write_line, with_sites ? share_a_site : NULL};
    bool written = fold_events(selection, kinds, taker, error);
    line_buffer_flush(&dumper.buffer, 0);

    if (dumper.namer)
        stack_namer_finish(dumper.namer, selection);
    pieces_free(dumper.kinds, count);
    return written;
}
