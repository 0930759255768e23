/* JSON Lines and CSV. Each name is escaped once, together with the text around it. */
#include "analyzer/dump/dump.h"

#include "analyzer/dump/lines.h"
#include "analyzer/formats/calls.h"

#define CSV_HEADER                                                                                 \
    "kind,time_ns,host,pid,tid,phase,path,runtime,offset,length,count,bytes,call,estimated"

static const int CALL_ENDINGS = 2 << 8; /* for each call, exact and estimated */

struct dumper {
    const struct trace *trace;
    bool is_csv;
    struct line_buffer buffer;
    struct stack_namer *namer; /* or NULL */
    struct piece *kinds, *processes, *phases, *files, *calls, *stacks;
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

    char *at = line_buffer_begin(&dumper->buffer,
                                 process.size + phase.size + file.size + call.size + stack.size);
    at = put_piece(digits_put(put_piece(at, kind), event->time_ns), process);
    at = put_piece(put_piece(digits_put(at, event->tid), phase), file);
    at = digits_put(at, line.offset);
    at = digits_put(is_csv ? put_literal(at, ",") : put_literal(at, ",\"length\":"), line.length);
    at = digits_put(is_csv ? put_literal(at, ",") : put_literal(at, ",\"count\":"), line.count);
    at = digits_put(is_csv ? put_literal(at, ",") : put_literal(at, ",\"bytes\":"), line.bytes);
    at = put_piece(put_piece(at, call), stack);
    line_buffer_end(&dumper->buffer, is_csv ? put_literal(at, "\n") : put_literal(at, "}\n"));
    return !dumper->buffer.failed;
}

/* The instructions of one memcpy have one site and the same callers. */
static bool share_a_site(void *context, uint32_t first, uint32_t second)
{
    struct dumper *dumper = context;
    const struct trace_stack *a = trace_stack(dumper->trace, first);
    const struct trace_stack *b = trace_stack(dumper->trace, second);
    if (a->depth != b->depth || (a->depth && memcmp(a->addresses + 1, b->addresses + 1,
                                                    (a->depth - 1) * sizeof *a->addresses) != 0))
        return false;
    g_autofree char *a_site = stack_namer_site(dumper->namer, first);
    g_autofree char *b_site = stack_namer_site(dumper->namer, second);
    return g_strcmp0(a_site, b_site) == 0;
}

bool dump_lines(struct trace_selection *selection, enum dump_format format, bool with_sites,
                FILE *out, GError **error)
{
    const struct trace *trace = selection->trace;
    size_t count = EVENT_KIND_COUNT + trace->processes->len + trace->phases->len +
                   trace->files->len + CALL_ENDINGS + 1 + trace->stacks->len;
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
    if (dumper.is_csv)
        fputs(with_sites ? CSV_HEADER ",site,api\n" : CSV_HEADER "\n", out);

    struct line_taker taker = {&dumper, write_line, with_sites ? share_a_site : NULL};
    bool written = fold_events(selection, taker, error);
    line_buffer_flush(&dumper.buffer, 0);

    if (dumper.namer)
        stack_namer_finish(dumper.namer, selection);
    pieces_free(dumper.kinds, count);
    return written;
}
