/* rocprofv3's JSON. Its records refer to tables, which may come before or after them. */
#include "analyzer/streams/kernels/reading.h"

#include "analyzer/base/id_map.h"

enum slot {
    START,
    END,
    CORRELATION,
    THREAD,
    KIND,
    OPERATION,
    ID, /* of a kernel or a process */
    AGENT,
    NAME,
    SYMBOL,
    DEVICE,
    SLOT_COUNT,
};

#define TIMES                                                                                      \
    JSON_FIELD("start_timestamp", START), JSON_FIELD("end_timestamp", END),                        \
        JSON_OBJECT_FIELD("correlation_id", JSON_FIELD("internal", CORRELATION))

static const struct json_field dispatch_fields[] = JSON_FIELDS(
    TIMES, JSON_OBJECT_FIELD("dispatch_info", JSON_FIELD("kernel_id", ID),
                             JSON_OBJECT_FIELD("agent_id", JSON_FIELD("handle", AGENT))));
static const struct json_field call_fields[] =
    JSON_FIELDS(TIMES, JSON_FIELD("kind", KIND), JSON_FIELD("operation", OPERATION),
                JSON_FIELD("thread_id", THREAD));
static const struct json_field symbol_fields[] =
    JSON_FIELDS(JSON_FIELD("kernel_id", ID), JSON_FIELD("formatted_kernel_name", NAME),
                JSON_FIELD("kernel_name", SYMBOL));
static const struct json_field agent_fields[] = JSON_FIELDS(
    JSON_OBJECT_FIELD("id", JSON_FIELD("handle", AGENT)), JSON_FIELD("gpu_index", DEVICE));
static const struct json_field metadata_fields[] =
    JSON_FIELDS(JSON_FIELD("pid", ID), JSON_OBJECT_FIELD("node", JSON_FIELD("hostname", NAME)));

/* Until a rank ends, a run's kernel and device are numbers from `kernel_ids` and `agent_ids`. */
struct rank {
    struct kernel_reading *reading;
    struct json_reader *json;
    struct slice values[SLOT_COUNT];
    int64_t pid;
    char *host;
    struct id_map kernel_ids, agent_ids;
    GArray *kernel_names; /* const char * */
    GArray *devices;      /* each plus 1 */
    GStringChunk *texts;
    GPtrArray *functions; /* for each kind of record, the names of its operations */
    GArray *calls;        /* with the kind as `device`, and the operation as `function` */
};

/* -1 where it is absent. A time that does not fit has wrapped around, and is dropped as too long.
 */
static int64_t number(const struct rank *rank, enum slot slot)
{
    int64_t value;
    if (slice_to_scaled(rank->values[slot], 0, &value))
        return value;
    return slot == END && rank->values[END].length > 0 ? SLICE_INTEGER_LIMIT : -1;
}

static void get_span(const struct rank *rank, int64_t *start_ns, int64_t *ns)
{
    *start_ns = rank->values[END].length > 0 ? number(rank, START) : -1;
    *ns = number(rank, END) - *start_ns;
}

/* The index of an id in a table, which grows with zeros. */
static uint32_t place_in(GArray *table, struct id_map *ids, int64_t id)
{
    uint32_t place = id_map_number(ids, id);
    if (place == table->len)
        g_array_set_size(table, place + 1);
    return place;
}

static void take_symbol(struct rank *rank)
{
    struct slice name = rank->values[rank->values[NAME].length > 0 ? NAME : SYMBOL];
    uint32_t place = place_in(rank->kernel_names, &rank->kernel_ids, number(rank, ID));
    /* The table starts with an empty entry, whose formatted name is its id. */
    if (number(rank, ID) != 0 || !slice_is(name, "0"))
        g_array_index(rank->kernel_names, const char *, place) =
            g_string_chunk_insert_len(rank->texts, name.text, name.length);
}

static void take_agent(struct rank *rank)
{
    uint32_t place = place_in(rank->devices, &rank->agent_ids, number(rank, AGENT));
    g_array_index(rank->devices, int64_t, place) = number(rank, DEVICE) + 1;
}

static void take_dispatch(struct rank *rank)
{
    uint32_t agent = place_in(rank->devices, &rank->agent_ids, number(rank, AGENT));
    struct kernel_run run = {.pairing_key = number(rank, CORRELATION),
                             .kernel =
                                 place_in(rank->kernel_names, &rank->kernel_ids, number(rank, ID)),
                             .device = MIN(agent, UINT16_MAX)};
    get_span(rank, &run.gpu_start_ns, &run.gpu_ns);
    reading_add_execution(rank->reading, run);
}

static struct slice function_of(const struct rank *rank, const struct kernel_run *call)
{
    const GPtrArray *names =
        call->device < rank->functions->len ? rank->functions->pdata[call->device] : NULL;
    const char *name = names && call->function < names->len ? names->pdata[call->function] : "";
    return (struct slice){name, strlen(name)};
}

static void take_call(struct rank *rank)
{
    struct kernel_reading *reading = rank->reading;
    struct kernel_run call = {.pairing_key = number(rank, CORRELATION) & INT64_MAX,
                              .thread = number(rank, THREAD),
                              .device = MIN((uint64_t)number(rank, KIND), UINT16_MAX),
                              .function = MIN((uint64_t)number(rank, OPERATION), UINT16_MAX)};
    /* Most calls launch nothing, and in the usual order that is known by now. */
    if (rank->functions->len > 0 && reading->trace->runs->len > reading->first_run &&
        !reading_wants_call(reading, function_of(rank, &call), call.pairing_key))
        return;
    get_span(rank, &call.call_start_ns, &call.call_ns);
    g_array_append_val(rank->calls, call);
}

static void read_list(struct rank *rank, const struct json_field *fields,
                      void (*take)(struct rank *))
{
    if (json_enter(rank->json, '['))
        while (json_next_item(rank->json) &&
               json_pick(rank->json, fields, rank->values, SLOT_COUNT))
            take(rank);
}

/* Moves to the member of an object that has this key. False once the object has ended. */
static bool next_member_named(struct json_reader *json, const char *wanted)
{
    for (struct slice key; json_next_key(json, &key); json_skip(json))
        if (slice_is(key, wanted))
            return true;
    return false;
}

static void read_kind(struct rank *rank)
{
    struct json_reader *json = rank->json;
    GPtrArray *names = g_ptr_array_new();
    g_ptr_array_add(rank->functions, names);
    if (!json_enter(json, '{'))
        return;
    while (next_member_named(json, "operations"))
        if (json_enter(json, '['))
            for (struct slice name; json_next_item(json) && json_take(json, &name);)
                g_ptr_array_add(names,
                                g_string_chunk_insert_len(rank->texts, name.text, name.length));
}

static void read_strings(struct rank *rank)
{
    if (!json_enter(rank->json, '{'))
        return;
    while (next_member_named(rank->json, "buffer_records"))
        if (json_enter(rank->json, '['))
            while (json_next_item(rank->json))
                read_kind(rank);
}

static void read_records(struct rank *rank)
{
    if (!json_enter(rank->json, '{'))
        return;
    for (struct slice key; json_next_key(rank->json, &key);) {
        if (slice_is(key, "kernel_dispatch"))
            read_list(rank, dispatch_fields, take_dispatch);
        else if (slice_is(key, "hip_api"))
            read_list(rank, call_fields, take_call);
        else
            json_skip(rank->json);
    }
}

static void read_member(struct rank *rank, struct slice key)
{
    if (slice_is(key, "buffer_records")) {
        read_records(rank);
    } else if (slice_is(key, "kernel_symbols")) {
        read_list(rank, symbol_fields, take_symbol);
    } else if (slice_is(key, "agents")) {
        read_list(rank, agent_fields, take_agent);
    } else if (slice_is(key, "strings")) {
        read_strings(rank);
    } else if (!slice_is(key, "metadata")) {
        json_skip(rank->json);
    } else if (json_pick(rank->json, metadata_fields, rank->values, SLOT_COUNT)) {
        rank->pid = MAX(number(rank, ID), KERNEL_NO_PID);
        rank->host = g_string_chunk_insert_len(rank->texts, rank->values[NAME].text,
                                               rank->values[NAME].length);
    }
}

static void resolve(const struct rank *rank)
{
    struct kernel_reading *reading = rank->reading;
    g_autofree uint32_t *kernels = g_new0(uint32_t, rank->kernel_names->len); /* each plus 1 */
    size_t count;
    struct kernel_run *executions = reading_executions(reading, &count);
    for (size_t i = 0; i < count; i++) {
        struct kernel_run *run = &executions[i];
        const char *name = g_array_index(rank->kernel_names, const char *, run->kernel) ?: "";
        if (!kernels[run->kernel])
            kernels[run->kernel] = reading_kernel(reading, (struct slice){name, strlen(name)}) + 1;
        run->kernel = kernels[run->kernel] - 1;
        run->pid = rank->pid;
        int64_t device = g_array_index(rank->devices, int64_t, run->device);
        run->device = device > 0 ? MIN(device - 1, UINT16_MAX) : run->device;
    }
    FOR_EACH(struct kernel_run, call, rank->calls) {
        call->pid = rank->pid;
        reading_add_hip_call(reading, *call, function_of(rank, call));
    }
}

static void read_rank(struct kernel_reading *reading, struct json_reader *json)
{
    struct rank rank = {.reading = reading,
                        .json = json,
                        .pid = KERNEL_NO_PID,
                        .kernel_names = g_array_new(false, true, sizeof(const char *)),
                        .devices = g_array_new(false, true, sizeof(int64_t)),
                        .texts = g_string_chunk_new(256 << 10),
                        .functions = pointers_freed_by(g_ptr_array_unref),
                        .calls = array_of(struct kernel_run)};
    for (struct slice key; json_next_key(json, &key);)
        read_member(&rank, key);
    if (!json->error)
        resolve(&rank);
    g_autofree char *host = g_strdup(rank.host);
    id_map_clear(&rank.kernel_ids);
    id_map_clear(&rank.agent_ids);
    free_all(rank.kernel_names, rank.devices, rank.texts, rank.functions, rank.calls);
    if (!json->error)
        reading_end_source(reading, KERNELS_ROCPROFV3, host, &json->error);
}

void read_rocprofv3_ranks(struct kernel_reading *reading, struct json_reader *json)
{
    if (json_peek(json) == '{' && json_enter(json, '{'))
        read_rank(reading, json);
    else if (json_enter(json, '['))
        while (json_next_item(json))
            if (json_enter(json, '{'))
                read_rank(reading, json);
}
