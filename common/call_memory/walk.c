/* Follows the shapes of a call's arguments through the program's memory. */
#include "common/call_memory/shapes.h"
#include "common/raw_memory.h"

enum {
    LONGEST_TRANSFER = 0x7ffff000,
    LONGEST_ARGUMENT = 32 * LARGEST_PAGE_SIZE,
    MOST_ARGUMENTS = 1 << 20,
};

/* These errors are found before the kernel looks at a call's buffers, or in looking. */
static bool failed_early(long result)
{
    return result == -EFAULT || result == -EBADF || result == -ENOTSOCK || result == -ENOSYS ||
           result == -ENOTTY;
}

static uint8_t use_after(uint8_t use, long result)
{
    if (failed_early(result))
        return 0;
    return result < 0 && result != -EINTR ? use & ~BUFFER_WRITTEN : use;
}

bool walk_buffer(const struct call_walk *walk, struct origin origin, uintptr_t address, size_t size,
                 uint8_t use)
{
    if (walk->after)
        use = use_after(use, walk->result);
    if (!(use & BUFFER_KEPT))
        size = MIN(size, LONGEST_TRANSFER);
    if (!address || !size || address + size < address || !(use & (BUFFER_READ | BUFFER_WRITTEN)))
        return false;
    struct call_buffer buffer = {address, size, use, origin.depth, origin.pointer};
    walk->visit(walk, &buffer);
    return true;
}

bool walk_argument(const struct call_walk *walk, int argument, size_t size, uint8_t use)
{
    return walk_buffer(walk, (struct origin){0, argument}, walk->arguments[argument], size, use);
}

/* With its terminator; or, if there is none, up to and with the first byte that cannot be read. */
static size_t string_size(const struct call_walk *walk, uintptr_t address, size_t limit)
{
    char part[128];
    size_t size = 0;
    while (address && size < limit) {
        size_t length = sizeof part - (address + size) % sizeof part;
        if (!walk->copy_in(part, address + size, length))
            return size + 1;
        for (size_t i = 0; i < length; i++)
            if (!part[i])
                return size + i + 1;
        size += length;
    }
    return size;
}

static void walk_strings(const struct call_walk *walk, struct origin origin, uintptr_t address)
{
    uintptr_t string = 0;
    size_t count = 0;
    while (address && count < MOST_ARGUMENTS &&
           walk->copy_in(&string, address + count * sizeof string, sizeof string) && string)
        count++;
    if (!walk_buffer(walk, origin, address, (count + 1) * sizeof string, BUFFER_READ))
        return;
    for (size_t at = 0; at < count * sizeof string; at += sizeof string)
        if (walk->copy_in(&string, address + at, sizeof string))
            walk_buffer(walk, (struct origin){origin.depth + 1, at}, string,
                        string_size(walk, string, LONGEST_ARGUMENT), BUFFER_READ);
}

void walk_iovecs(const struct call_walk *walk, struct origin origin, uintptr_t address,
                 size_t count, uint8_t use, size_t budget)
{
    struct iovec vector;
    if (count > IOV_MAX || !walk_buffer(walk, origin, address, count * sizeof vector, BUFFER_READ))
        return;
    for (size_t at = 0; at < count * sizeof vector && budget; at += sizeof vector) {
        if (!walk->copy_in(&vector, address + at, sizeof vector))
            return;
        size_t size = MIN(vector.iov_len, budget);
        walk_buffer(walk, (struct origin){origin.depth + 1, at}, (uintptr_t)vector.iov_base, size,
                    use | BUFFER_COUNTED);
        if (walk->after)
            budget -= size;
    }
}

/* `at` is the header's place in the buffer that holds it. */
static void walk_message_parts(const struct call_walk *walk, const struct msghdr *header, size_t at,
                               uint8_t use, size_t budget)
{
    walk_buffer(walk, (struct origin){1, at + offsetof(struct msghdr, msg_name)},
                (uintptr_t)header->msg_name,
                MIN(header->msg_namelen, sizeof(struct sockaddr_storage)), use);
    walk_iovecs(walk, (struct origin){1, at + offsetof(struct msghdr, msg_iov)},
                (uintptr_t)header->msg_iov, header->msg_iovlen, use, budget);
    walk_buffer(walk, (struct origin){1, at + offsetof(struct msghdr, msg_control)},
                (uintptr_t)header->msg_control, header->msg_controllen, use);
}

static void walk_message(const struct call_walk *walk, struct shape shape)
{
    struct msghdr header;
    if (walk_argument(walk, shape.argument, sizeof header, shape.use | BUFFER_READ) &&
        walk->copy_in(&header, walk->arguments[shape.argument], sizeof header))
        walk_message_parts(walk, &header, 0, shape.use, walk_budget(walk));
}

static void walk_messages(const struct call_walk *walk, struct shape shape)
{
    const long *arguments = walk->arguments;
    struct mmsghdr message;
    size_t count = MIN(MIN((uint32_t)arguments[shape.count], IOV_MAX), walk_budget(walk));
    if (!walk_argument(walk, shape.argument, count * sizeof message, BUFFER_READ | BUFFER_WRITTEN))
        return;
    for (size_t at = 0; at < count * sizeof message; at += sizeof message)
        if (walk->copy_in(&message, arguments[shape.argument] + at, sizeof message))
            walk_message_parts(walk, &message.msg_hdr, at, shape.use,
                               walk->after ? message.msg_len : SIZE_MAX);
}

static void walk_with_length(const struct call_walk *walk, struct shape shape)
{
    const long *arguments = walk->arguments;
    int length;
    if (walk_argument(walk, shape.count, sizeof length, BUFFER_READ | BUFFER_WRITTEN) &&
        walk->copy_in(&length, arguments[shape.count], sizeof length) && length > 0)
        walk_argument(walk, shape.argument, length, shape.use);
}

static void walk_array(const struct call_walk *walk, struct shape shape, size_t count)
{
    if (shape.use & BUFFER_COUNTED)
        count = MIN(count, walk_budget(walk));
    walk_argument(walk, shape.argument, MIN(count, LONGEST_TRANSFER) * shape.size, shape.use);
}

void walk_shape(const struct call_walk *walk, struct shape shape)
{
    struct origin origin = {0, shape.argument};
    uintptr_t address = walk->arguments[shape.argument];
    long count = walk->arguments[shape.count];
    switch (shape.kind) {
    case SHAPE_FIXED:
        walk_argument(walk, shape.argument, shape.size, shape.use);
        break;
    case SHAPE_ARRAY:
        walk_array(walk, shape, count);
        break;
    case SHAPE_INT_ARRAY:
        walk_array(walk, shape, (int)count < 0 ? 0 : (int)count);
        break;
    case SHAPE_BITS:
        walk_array(walk, shape, (int)count < 0 ? 0 : ((size_t)(int)count + 63) / 64);
        break;
    case SHAPE_STRING:
        walk_argument(walk, shape.argument, string_size(walk, address, PATH_MAX), BUFFER_READ);
        break;
    case SHAPE_STRINGS:
        walk_strings(walk, origin, address);
        break;
    case SHAPE_IOVECS:
        walk_iovecs(walk, origin, address, (uint32_t)count, shape.use, walk_budget(walk));
        break;
    case SHAPE_MESSAGE:
        walk_message(walk, shape);
        break;
    case SHAPE_MESSAGES:
        walk_messages(walk, shape);
        break;
    case SHAPE_ANY:
        for (int argument = 0; argument < 6; argument++)
            walk_argument(walk, argument, 1, shape.use);
        break;
    case SHAPE_WITH_LENGTH:
        walk_with_length(walk, shape);
        break;
    }
}

static const struct call_shapes *shapes_of(unsigned long number)
{
    static const struct call_shapes NEWER = {
        {{SHAPE_ANY, .use = BUFFER_READ | BUFFER_UNSIZED | BUFFER_KEPT}}, .opaque = true};
    return number < FIRST_UNKNOWN_CALL ? &call_shapes[number] : &NEWER;
}

void call_memory_before(const struct call_walk *walk)
{
    const struct shape *shapes = shapes_of(walk->number)->shapes;
    for (int i = 0; i < MOST_SHAPES && shapes[i].kind != SHAPE_NONE; i++)
        walk_shape(walk, shapes[i]);
    if ((unsigned long)walk->number < FIRST_UNKNOWN_CALL && call_walkers[walk->number])
        call_walkers[walk->number](walk);
}

void call_memory_after(const struct call_walk *walk, long result)
{
    struct call_walk finished = *walk;
    finished.after = true;
    finished.result = result;
    call_memory_before(&finished);
}

bool call_uses_memory(long number)
{
    return shapes_of(number)->shapes[0].kind != SHAPE_NONE || call_walkers[number];
}

bool call_memory_is_opaque(long number)
{
    return shapes_of(number)->opaque;
}
