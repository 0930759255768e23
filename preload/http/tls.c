/*
 * Stand-ins for the functions at which a TLS library takes and gives clear text. They go into the
 * library's own table of symbols, so any copy of it is found by whatever name, and so is every
 * caller, dlsym's included.
 */
#include "preload/http/connection.h"

#include "arch/page.h"
#include "preload/buffers/stand_ins.h"

#include <link.h>

enum action {
    READS,
    WRITES,
    GREETS,
    ENDS
};

static const struct tls_function {
    const char *name;
    enum action action;
    uint8_t count_argument; /* where it stores how many bytes it moved; 0 if it returns that */
    bool is_gnutls;
} FUNCTIONS[] = {
    {"SSL_read", .action = READS},
    {"SSL_read_ex", READS, .count_argument = 3},
    {"SSL_write", .action = WRITES},
    {"SSL_write_ex", WRITES, .count_argument = 3},
    {"SSL_write_ex2", WRITES, .count_argument = 4},
    {"SSL_connect", .action = GREETS},
    {"SSL_do_handshake", .action = GREETS},
    {"SSL_clear", .action = ENDS},
    {"SSL_free", .action = ENDS},
    {"gnutls_record_recv", READS, .is_gnutls = true},
    {"gnutls_record_send", WRITES, .is_gnutls = true},
    {"gnutls_handshake", GREETS, .is_gnutls = true},
    {"gnutls_deinit", ENDS, .is_gnutls = true},
};

enum {
    MOST_HOOKS = 128, /* the bytes of a library past these are admitted as undecoded */
    SESSION_BUCKETS = 1024,
};

static struct hook {
    const struct tls_function *function; /* NULL for a free place */
    uintptr_t original, get_random;
} hooks[MOST_HOOKS];

static struct connection *sessions[SESSION_BUCKETS];

static struct connection **place_of(const void *tls)
{
    struct connection **place =
        &sessions[((uintptr_t)tls * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SESSION_BUCKETS];
    while (*place && (*place)->session != tls)
        place = &(*place)->next_session;
    return place;
}

static struct connection *connection_of(const void *tls)
{
    struct connection **place = place_of(tls);
    if (!*place && (*place = connection_new())) {
        (*place)->session = tls;
        (*place)->is_followed = (*place)->decoder.is_secure = true;
    }
    return *place;
}

static void before(const struct tls_function *function, const long *arguments, size_t size,
                   struct frame_state caller)
{
    SIGNALS_HELD;
    struct thread *thread = thread_current();
    if (thread && function->action == WRITES)
        wakers_await(thread);
    LOCKED(&http_lock);
    struct connection **place = place_of((void *)arguments[0]), *connection = *place;
    if (function->action == ENDS && connection) {
        *place = connection->next_session;
        connection_release(connection);
    } else if (function->action == WRITES && thread &&
               (connection = connection_of((void *)arguments[0]))) {
        connection_offer(thread, connection, (struct program_bytes){arguments[1], size, 0}, caller);
    }
}

/* Returns what the session's socket should be told, or COVER_NONE. */
static enum cover after(enum action action, const long *arguments, size_t count)
{
    SIGNALS_HELD;
    LOCKED(&http_lock);
    struct connection *connection = connection_of((void *)arguments[0]);
    if (!connection)
        return COVER_NONE;
    if (action == READS)
        connection_receive(connection, (struct program_bytes){arguments[1], count, 0});
    else
        connection->accepted_bytes += count;
    return connection->has_socket                                                   ? COVER_NONE
           : connection->decoder.has_requests || connection->cover == COVER_DECODED ? COVER_DECODED
           : connection->decoder.has_failed                                         ? COVER_UNSEEN
                                                                                    : COVER_GREETED;
}

static void tell_socket(const struct hook *hook, void *tls, enum cover cover)
{
    uint8_t number[CLIENT_RANDOM_SIZE] = {0};
    struct datum {
        const uint8_t *data;
        unsigned size;
    } client = {number, sizeof number}, server;
    if (hook->function->is_gnutls)
        ((void (*)(void *, struct datum *, struct datum *))hook->get_random)(tls, &client, &server);
    else
        ((size_t(*)(void *, uint8_t *, size_t))hook->get_random)(tls, number, sizeof number);
    SIGNALS_HELD;
    LOCKED(&http_lock);
    struct connection *connection = *place_of(tls);
    if (connection_cover(client.data, cover) && connection)
        connection->has_socket = cover == COVER_DECODED;
}

typedef long any_function(long, long, long, long, long);

static __attribute__((noinline)) long stand_in(long tls, long data, long size, long fourth,
                                               long fifth, long index)
{
    /* Some libraries make one of these functions of another. */
    static __thread struct {
        long tls;
        uintptr_t depth;
    } outer;
    const struct hook *hook = &hooks[index];
    const struct tls_function *function = hook->function;
    any_function *original = (any_function *)hook->original;
    const struct frame_state caller = {.address = (uintptr_t)__builtin_return_address(0) - 1,
                                       .stack_pointer = (uintptr_t)__builtin_dwarf_cfa(),
                                       .frame_pointer = *(uintptr_t *)__builtin_frame_address(0)};
    if (!session.recording || !tls || (outer.tls == tls && caller.stack_pointer < outer.depth))
        return original(tls, data, size, fourth, fifth);

    const long arguments[] = {tls, data, size, fourth, fifth};
    bool takes_int = !function->is_gnutls && !function->count_argument;
    if (function->action == WRITES || function->action == ENDS)
        before(function, arguments, takes_int ? MAX((int)size, 0) : size, caller);
    __auto_type enclosing = outer;
    outer.tls = tls;
    outer.depth = caller.stack_pointer;
    long result = original(tls, data, size, fourth, fifth);
    outer = enclosing;

    long count = function->is_gnutls ? result : (int)result;
    if (function->count_argument && count > 0)
        count = (long)*(const size_t *)arguments[function->count_argument];
    if (function->action == GREETS || (function->action != ENDS && count > 0)) {
        enum cover cover =
            after(function->action, arguments, function->action == GREETS ? 0 : count);
        if (cover)
            tell_socket(hook, (void *)tls, cover);
    }
    return result;
}

// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n)                                                                           \
    EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3)                                    \
    EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_OCTAL_INDEX(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01)
#define DEFINE_ENTRY(index)                                                                        \
    static long entry_##index(long a, long b, long c, long d, long e)                              \
    {                                                                                              \
        return stand_in(a, b, c, d, e, index);                                                     \
    }
#define NAME_ENTRY(index) entry_##index,
EACH_OCTAL_INDEX(DEFINE_ENTRY)
static any_function *const ENTRIES[MOST_HOOKS] = {EACH_OCTAL_INDEX(NAME_ENTRY)};
// clang-format on

static bool store(const struct elf_image *image, uintptr_t address, uintptr_t value,
                  bool is_relocated)
{
    FOR_EACH_SEGMENT(segment, image) {
        if (segment->p_type != PT_LOAD || !range_holds(elf_segment_range(image, segment), address))
            continue;
        int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
        bool is_writable =
            segment->p_flags & PF_W && !(is_relocated && elf_ends_up_read_only(image, address));
        if (!is_writable && raw_syscall(SYS_mprotect, page_down(address), page_size(),
                                        protection | PROT_WRITE) != 0)
            return false;
        *(uintptr_t *)address = value;
        return is_writable ||
               raw_syscall(SYS_mprotect, page_down(address), page_size(), protection) == 0;
    }
    return false;
}

void tls_hook_module(const struct elf_image *image)
{
    if (!session.records_http || barred_uses & USE_PATCHING)
        return;
    FOR_EACH_IN(hook, hooks, MOST_HOOKS) /* a library that lay here is gone */
        if (range_holds(elf_image_span(image), hook->original))
            *hook = (struct hook){0};
    uintptr_t getters[] = {elf_exported_function(image, "SSL_get_client_random"),
                           elf_exported_function(image, "gnutls_session_get_random")};
    size_t free_count = 0, index = 0;
    FOR_EACH_IN(hook, hooks, MOST_HOOKS)
        free_count += !hook->function;
    FOR_EACH_IN(function, FUNCTIONS, free_count >= COUNT_OF(FUNCTIONS) ? COUNT_OF(FUNCTIONS) : 0) {
        uintptr_t getter = getters[function->is_gnutls];
        const Elf64_Sym *symbol = getter ? elf_exported_symbol(image, function->name) : NULL;
        if (!symbol)
            continue;
        while (hooks[index].function)
            index++;
        hooks[index] = (struct hook){function, image->bias + symbol->st_value, getter};
        store(image, (uintptr_t)&symbol->st_value, (uintptr_t)ENTRIES[index] - image->bias, false);
    }
}

static void hook_import(void *image, UNUSED const char *name, uintptr_t slot, UNUSED bool lazy)
{
    for (size_t i = 0; i < MOST_HOOKS && hooks[i].function; i++)
        if (*(uintptr_t *)slot == hooks[i].original)
            store(image, slot, (uintptr_t)ENTRIES[i], true);
}

static int hook_imports_of(struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *nothing)
{
    struct elf_image image = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    elf_for_each_import(&image, hook_import, &image);
    return 0;
}

void tls_hook_imports(void)
{
    if (hooks->function)
        dl_iterate_phdr(hook_imports_of, NULL);
}
