/*
 * Copies a file that is being rewritten. It is read rather than mapped, since a mapping of a file
 * that gets cut raises SIGBUS, and opened anew each time, since it may be replaced.
 */
#include "analyzer/formats/spyre/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A fault that has not changed for this long is not a write in progress. */
#define SETTLED_US 300000

enum {
    QUICK_ATTEMPTS = 20,
    LONGEST_PAUSE_US = 500,
};

static bool refuse_errno(GError **error)
{
    g_set_error_literal(error, SPYRE_ERROR, errno == ENOENT ? SPYRE_MISSING : SPYRE_UNREADABLE,
                        g_strerror(errno));
    return false;
}

/* Asks for a byte more than expected, so that growth shows. */
static bool read_whole(int descriptor, size_t expected, GByteArray *copy, GError **error)
{
    size_t size = 0;
    for (ssize_t count = 1; count > 0 && size <= SPYRE_SIZE_LIMIT; size += count) {
        g_byte_array_set_size(copy, MAX(MIN(expected, SPYRE_SIZE_LIMIT), 2 * size) + 1);
        count = read(descriptor, copy->data + size, copy->len - size);
        if (count < 0)
            return refuse_errno(error);
    }
    g_byte_array_set_size(copy, size);
    if (size > SPYRE_SIZE_LIMIT)
        g_set_error(error, SPYRE_ERROR, SPYRE_UNREADABLE,
                    "not a Spyre metric file: it is larger than the limit of %d MiB",
                    SPYRE_SIZE_LIMIT >> 20);
    return size <= SPYRE_SIZE_LIMIT;
}

/* Two equal copies mean that no sequence number, and nothing else, changed in between. */
static bool copy_twice(int descriptor, GByteArray *copy, GError **error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return refuse_errno(error);
    if (!S_ISREG(status.st_mode)) {
        g_set_error_literal(error, SPYRE_ERROR, SPYRE_UNREADABLE,
                            S_ISDIR(status.st_mode) ? g_strerror(EISDIR) : "not a regular file");
        return false;
    }
    g_autoptr(GByteArray) again = g_byte_array_new();
    if (!read_whole(descriptor, status.st_size, copy, error) ||
        (lseek(descriptor, 0, SEEK_SET) != 0 && !refuse_errno(error)) ||
        !read_whole(descriptor, status.st_size, again, error))
        return false;
    if (copy->len == again->len && memcmp(copy->data, again->data, copy->len) == 0)
        return true;
    g_set_error_literal(error, SPYRE_ERROR, SPYRE_UPDATING,
                        "it kept changing while it was being read");
    return false;
}

static struct spyre_snapshot *attempt(const char *path, const struct spyre_types *types,
                                      GByteArray *copy, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        refuse_errno(error);
        return NULL;
    }
    bool copied = copy_twice(descriptor, copy, error);
    close(descriptor);
    return copied ? spyre_decode(copy->data, copy->len, types, error) : NULL;
}

struct spyre_snapshot *spyre_read(const char *path, const struct spyre_types *types,
                                  double patience_seconds, GError **error)
{
    g_autoptr(GByteArray) copy = g_byte_array_new();
    g_autofree char *last_fault = NULL;
    int64_t start_us = g_get_monotonic_time(), changed_us = start_us;
    for (unsigned attempts = 1;; attempts++) {
        g_autoptr(GError) fault = NULL;
        struct spyre_snapshot *snapshot = attempt(path, types, copy, &fault);
        if (snapshot)
            return snapshot;
        int64_t now_us = g_get_monotonic_time();
        if (fault->code == SPYRE_UPDATING || g_strcmp0(fault->message, last_fault) != 0) {
            changed_us = now_us;
            g_free(last_fault);
            last_fault = g_strdup(fault->message);
        }
        if (fault->code == SPYRE_UNREADABLE || fault->code == SPYRE_UNKNOWN_VERSION ||
            now_us - changed_us > SETTLED_US ||
            (double)(now_us - start_us) >= patience_seconds * G_USEC_PER_SEC) {
            g_propagate_prefixed_error(error, g_steal_pointer(&fault), "%s: ", path);
            return NULL;
        }
        /* Random pauses cannot fall into step with the writer. */
        if (attempts > QUICK_ATTEMPTS)
            g_usleep(g_random_int_range(1, LONGEST_PAUSE_US));
    }
}
