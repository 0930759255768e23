#include "analyzer/streams/ib_trace/reading.h"

#include "analyzer/input/lines.h"

#include <babeltrace2/babeltrace.h>
#include <dlfcn.h>
#include <sys/time.h>

#define NO_MEMBER UINT64_MAX

static const int BATCHES_PER_WATCHDOG = 1024;

struct decoder {
    FILE *out;
    struct ctf_outcome *outcome;
    uint64_t batches;
    const bt_event_class *event_class; /* the last one seen, and where its strings are */
    uint64_t message_member, logger_member;
};

/* SIGPROF ends the process if the library spins on a damaged trace. */
static void restart_watchdog(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CTF_STALL_SECONDS}, NULL);
}

G_NORETURN static void finish(struct decoder *decoder, const char *fault)
{
    if (fflush(decoder->out) == 0)
        g_strlcpy(decoder->outcome->fault, fault, sizeof decoder->outcome->fault);
    _exit(EXIT_SUCCESS);
}

static uint64_t find_string_member(const bt_event_class *event_class, const char *name)
{
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(event_class);
    uint64_t count = payload ? bt_field_class_structure_get_member_count(payload) : 0;
    for (uint64_t i = 0; i < count; i++) {
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_index_const(payload, i);
        const bt_field_class *type =
            bt_field_class_structure_member_borrow_field_class_const(member);
        if (strcmp(bt_field_class_structure_member_get_name(member), name) == 0 &&
            bt_field_class_get_type(type) == BT_FIELD_CLASS_TYPE_STRING)
            return i;
    }
    return NO_MEMBER;
}

static const char *string_member(const bt_event *event, uint64_t member)
{
    const bt_field *payload = bt_event_borrow_payload_field_const(event);
    return bt_field_string_get_value(
        bt_field_structure_borrow_member_field_by_index_const(payload, member));
}

static int64_t time_of(const bt_message *message)
{
    int64_t ns;
    bool is_known = bt_message_event_borrow_stream_class_default_clock_class_const(message) &&
                    !bt_clock_snapshot_get_ns_from_origin(
                        bt_message_event_borrow_default_clock_snapshot_const(message), &ns);
    return is_known ? ns : -1;
}

static void decode_event(struct decoder *decoder, const bt_message *message)
{
    const bt_event *event = bt_message_event_borrow_event_const(message);
    const bt_event_class *event_class = bt_event_borrow_class_const(event);
    if (event_class != decoder->event_class) {
        decoder->event_class = event_class;
        decoder->message_member = find_string_member(event_class, "msg");
        decoder->logger_member = find_string_member(event_class, "logger_name");
    }
    if (decoder->message_member == NO_MEMBER || decoder->logger_member == NO_MEMBER ||
        !(g_str_has_prefix(string_member(event, decoder->logger_member), IB_LOGGER_PREFIX) ||
          g_str_has_prefix(string_member(event, decoder->message_member), IB_STRUCTURED_PREFIX))) {
        decoder->outcome->foreign_events++;
        return;
    }
    const char *text = string_member(event, decoder->message_member);
    struct ctf_record record = {time_of(message), strlen(text)};
    if (record.text_length > LINE_LIMIT)
        finish(decoder,
               g_strdup_printf("a message is longer than the limit of %d MiB", LINE_LIMIT >> 20));
    fwrite_unlocked(&record, sizeof record, 1, decoder->out);
    fwrite_unlocked(text, 1, record.text_length, decoder->out);
}

/* Where the trace does not say how much was discarded, it is one at least. */
static void decode_message(struct decoder *decoder, const bt_message *message)
{
    uint64_t count;
    bt_message_type type = bt_message_get_type(message);
    if (type == BT_MESSAGE_TYPE_EVENT)
        decode_event(decoder, message);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
        decoder->outcome->discarded_events +=
            bt_message_discarded_events_get_count(message, &count) ? count : 1;
    else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
        decoder->outcome->discarded_packets +=
            bt_message_discarded_packets_get_count(message, &count) ? count : 1;
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
                                                                  void *context)
{
    struct decoder *decoder = context;
    if (decoder->batches++ % BATCHES_PER_WATCHDOG == 0)
        restart_watchdog();
    bt_message_array_const messages;
    uint64_t count;
    bt_message_iterator_next_status status = bt_message_iterator_next(iterator, &messages, &count);
    if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
    if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
    for (uint64_t i = 0; i < count; i++) {
        decode_message(decoder, messages[i]);
        bt_message_put_ref(messages[i]);
    }
    return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

/* The library knows only the folder that it was built for, and a wheel has moved both. */
static const bt_plugin *find_beside_library(const char *name)
{
    Dl_info library;
    const bt_plugin_set *set = NULL;
    if (!dladdr((void *)bt_plugin_find, &library))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(library.dli_fname);
    g_autofree char *path =
        g_strdup_printf("%s/babeltrace2/plugins/babeltrace-plugin-%s.so", folder, name);
    if (access(path, R_OK) != 0 || bt_plugin_find_all_from_file(path, BT_FALSE, &set) != 0)
        return NULL;
    const bt_plugin *plugin = bt_plugin_set_borrow_plugin_by_index_const(set, 0);
    bt_plugin_get_ref(plugin);
    bt_plugin_set_put_ref(set);
    return plugin;
}

/* Searches BABELTRACE_PLUGIN_PATH, the system and the library itself, but not the home folder. */
static const bt_plugin *find_plugin(const char *name)
{
    const bt_plugin *plugin = g_getenv("BABELTRACE_PLUGIN_PATH") ? NULL : find_beside_library(name);
    if (!plugin)
        bt_plugin_find(name, BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
    return plugin;
}

static bool add_trace(bt_graph *graph, const bt_component_class_source *source_class,
                      const char *trace, const bt_component_filter *muxer)
{
    bt_value *parameters = bt_value_map_create(), *inputs;
    const bt_component_source *source;
    if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
        bt_value_array_append_string_element(inputs, trace) ||
        bt_graph_add_source_component(graph, source_class, trace, parameters, BT_LOGGING_LEVEL_NONE,
                                      &source))
        return false;
    for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++) {
        uint64_t free_port = bt_component_filter_get_input_port_count(muxer) - 1;
        if (bt_graph_connect_ports(
                graph, bt_component_source_borrow_output_port_by_index_const(source, i),
                bt_component_filter_borrow_input_port_by_index_const(muxer, free_port), NULL))
            return false;
    }
    return true;
}

static bool run_graph(struct decoder *decoder, const bt_plugin *ctf, const bt_plugin *utilities,
                      const GPtrArray *traces)
{
    const bt_component_class_source *source_class =
        bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs");
    const bt_component_class_filter *muxer_class =
        bt_plugin_borrow_filter_component_class_by_name_const(utilities, "muxer");
    bt_graph *graph = bt_graph_create(0);
    const bt_component_filter *muxer;
    const bt_component_sink *sink;
    if (!graph || !source_class || !muxer_class ||
        bt_graph_add_filter_component(graph, muxer_class, "muxer", NULL, BT_LOGGING_LEVEL_NONE,
                                      &muxer) ||
        bt_graph_add_simple_sink_component(graph, "sink", NULL, consume, NULL, decoder, &sink))
        return false;
    for (size_t i = 0; i < traces->len; i++)
        if (!add_trace(graph, source_class, traces->pdata[i], muxer))
            return false;
    return !bt_graph_connect_ports(
               graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
               bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL) &&
           bt_graph_run(graph) == BT_GRAPH_RUN_STATUS_OK;
}

/* The first cause is the innermost, and so the most telling. */
static const char *take_cause(void)
{
    const bt_error *error = bt_current_thread_take_error();
    return error && bt_error_get_cause_count(error) > 0
               ? bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0))
               : "libbabeltrace2 gives no cause";
}

void ctf_decode(const GPtrArray *traces, FILE *out, struct ctf_outcome *outcome)
{
    struct decoder decoder = {.out = out, .outcome = outcome};
    restart_watchdog();
    const bt_plugin *ctf = find_plugin("ctf"), *utilities = ctf ? find_plugin("utils") : NULL;
    if (!utilities)
        finish(&decoder, "libbabeltrace2's ctf and utils plugins are not installed");
    if (!run_graph(&decoder, ctf, utilities, traces))
        finish(&decoder,
               g_strconcat("the CTF trace is cut short or damaged: ", take_cause(), NULL));
    finish(&decoder, "");
}
