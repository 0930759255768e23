#include "tracer/unwind/python_frames.h"

#include "arch/stop.h"

enum {
    MOST_STATES = 1 << 16,
    INTERPRETER_IN_STATE = 16, /* in every version */
    FIRST_NATIVE_OWNER = 3,    /* such a frame only marks where the evaluator was entered */
    LONGEST_NAME = 1 << 10,
};

enum block {
    FRAMES,
    OBJECTS
};

/* The bytes from `address` to the end of its word, from the lowest; 0 if they cannot be read. */
static inline uint64_t field(struct python_walk *walk, enum block which, uintptr_t address)
{
    __auto_type block = &walk->blocks[which];
    uintptr_t start = address - address % PYTHON_BLOCK_SIZE;
    if (start != block->start) {
        block->start =
            start && walk->reader->copy_in(block->words, start, PYTHON_BLOCK_SIZE) ? start : 1;
        if (block->start != start)
            return 0;
    }
    return block->words[(address - start) / sizeof(uint64_t)] >> address % sizeof(uint64_t) * 8;
}

static uintptr_t innermost_frame(struct python_walk *walk, uintptr_t state)
{
    const struct python_layout *layout = &walk->python->layout;
    unsigned minor = walk->python->minor_version;
    if (walk->reader->thread_id - field(walk, OBJECTS, state + layout->thread_id) >
        THREAD_ID_DISTANCE)
        return 0;
    uintptr_t frame = field(walk, OBJECTS, state + layout->frame);
    return frame && (minor == 11 || minor == 12)
               ? field(walk, FRAMES, frame + layout->frame_in_call)
               : frame;
}

/* The states of other threads may come and go meanwhile, which at worst ends the search early. */
static uintptr_t search_states(struct python_walk *walk)
{
    const struct python_layout *layout = &walk->python->layout;
    unsigned left = MOST_STATES;
    for (uintptr_t interpreter =
             field(walk, OBJECTS, walk->python->runtime + layout->first_interpreter);
         interpreter && left && left--;
         interpreter = field(walk, OBJECTS, interpreter + layout->next_interpreter)) {
        for (uintptr_t state = field(walk, OBJECTS, interpreter + layout->first_state);
             state && left && left--; state = field(walk, OBJECTS, state + layout->next_state)) {
            uintptr_t frame = innermost_frame(walk, state);
            if (frame) {
                *walk->reader->thread = (struct python_thread){state, interpreter};
                return frame;
            }
        }
    }
    return 0;
}

void python_walk_start(struct python_walk *walk, const struct python *python,
                       const struct python_reader *reader)
{
    const struct python_thread *last = reader->thread;
    walk->python = python;
    walk->reader = reader;
    walk->steps = walk->evaluations = 0;
    walk->blocks[FRAMES].start = walk->blocks[OBJECTS].start = 1;
    bool is_alive = last->state &&
                    field(walk, OBJECTS, last->state + INTERPRETER_IN_STATE) == last->interpreter;
    walk->next_frame = (is_alive ? innermost_frame(walk, last->state) : 0) ?: search_states(walk);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static uint64_t mix_start_of(struct python_walk *walk, uint64_t hash, uintptr_t bytes, size_t size)
{
    for (size_t done = 0; done < MIN(size, PYTHON_BLOCK_SIZE); done += sizeof(uint64_t))
        hash = mix(hash, field(walk, OBJECTS, bytes + done)
                             << 8 * (sizeof(uint64_t) - MIN(size - done, sizeof(uint64_t))));
    return hash;
}

static uint64_t identity_of(struct python_walk *walk, uintptr_t code)
{
    const struct python_layout *layout = &walk->python->layout;
    uint32_t first_line = field(walk, OBJECTS, code + layout->first_line);
    uintptr_t file = field(walk, OBJECTS, code + layout->file);
    uintptr_t name = field(walk, OBJECTS, code + layout->name);
    uintptr_t lines = field(walk, OBJECTS, code + layout->lines);
    uint64_t hash = mix(mix(mix(mix(mix(1, code), first_line), file), name), lines);
    if (first_line > 1)
        return hash;
    /* A module's code is freed once it has run, and the next may get all the same addresses. */
    hash = mix_start_of(walk, hash, file + layout->ascii_text,
                        field(walk, OBJECTS, file + layout->length));
    return mix_start_of(walk, hash, lines + layout->bytes,
                        field(walk, OBJECTS, lines + layout->bytes_size));
}

static uint32_t instruction_of(struct python_walk *walk, uintptr_t frame, uintptr_t code)
{
    const struct python *python = walk->python;
    const struct python_layout *layout = &python->layout;
    uint64_t place = field(walk, FRAMES, frame + layout->instruction);
    if (python->minor_version < 11)
        return MAX((int32_t)place, 0) * (python->minor_version == 10 ? 2 : 1);
    /* Without the global lock, a thread may run a copy of its own, from an array after a count. */
    uint32_t copy = layout->copies ? field(walk, FRAMES, frame + layout->copy_index) : 0;
    uintptr_t start =
        copy ? field(walk, OBJECTS,
                     field(walk, OBJECTS, code + layout->copies) + (copy + 1) * sizeof start)
             : code + layout->bytecode;
    return place > start ? place - start : 0;
}

bool python_walk_next(struct python_walk *walk, struct python_step *step)
{
    const struct python_layout *layout = &walk->python->layout;
    unsigned minor = walk->python->minor_version;
    for (uintptr_t frame; (frame = walk->next_frame) && walk->steps++ < MOST_PYTHON_FRAMES;) {
        uint8_t owner = minor >= 11 ? field(walk, FRAMES, frame + layout->owner) : true;
        bool is_marker = minor >= 12 && owner >= FIRST_NATIVE_OWNER;
        /* From 3.14 the lowest bits say whether the reference counts. */
        step->code = field(walk, FRAMES, frame + layout->code) & ~(uintptr_t)3;
        step->evaluation = walk->evaluations;
        walk->next_frame = field(walk, FRAMES, frame + layout->previous);
        /* In 3.11 that byte says whether the frame entered the evaluator; before, all did. */
        walk->evaluations += minor >= 12 ? is_marker : owner != 0;
        if (is_marker || !step->code)
            continue;
        step->instruction = instruction_of(walk, frame, step->code);
        step->identity = identity_of(walk, step->code);
        return true;
    }
    return false;
}

/* As the file system has it: Python keeps a byte that is no UTF-8 as a lone surrogate. */
static char *put_character(char *at, uint32_t character)
{
    bool is_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    unsigned more = is_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *at++ = (char)(more ? 0xff80 >> more | character >> 6 * more : character);
    while (more--)
        *at++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return at;
}

/* Returns what follows its zero byte; or NULL. */
static char *put_string(struct python_walk *walk, char *at, uintptr_t string)
{
    const struct python *python = walk->python;
    const struct python_layout *layout = &python->layout;
    unsigned state = field(walk, OBJECTS, string + layout->text_state) >>
                     (python->is_free_threaded && python->minor_version >= 14 ? 8 : 2);
    unsigned width = state & 7, is_compact = state >> 3 & 1, is_ascii = state >> 4 & 1;
    if (!is_compact || (width != 1 && width != 2 && width != 4))
        return NULL;
    uintptr_t text = string + layout->ascii_text +
                     (is_ascii                     ? 0
                      : python->minor_version < 12 ? 24
                                                   : 16);
    uint64_t length = MIN(field(walk, OBJECTS, string + layout->length), LONGEST_NAME);
    for (uint64_t i = 0; i < length; i++)
        at = put_character(at, (field(walk, OBJECTS, text + i * width) & ~(UINT64_MAX << 8 * width))
                                   ?: '?');
    *at = '\0';
    return at + 1;
}

size_t python_describe_code(struct python_walk *walk, uintptr_t code,
                            struct trace_python_code_note *note, char *text, size_t capacity)
{
    const struct python_layout *layout = &walk->python->layout;
    char *at = put_string(walk, text, field(walk, OBJECTS, code + layout->file));
    if (!at || !(at = put_string(walk, at, field(walk, OBJECTS, code + layout->name))))
        return 0;
    note->first_line = field(walk, OBJECTS, code + layout->first_line);
    note->minor_version = walk->python->minor_version;
    uintptr_t lines = field(walk, OBJECTS, code + layout->lines);
    size_t size = MIN(field(walk, OBJECTS, lines + layout->bytes_size), capacity - (at - text));
    return !size || walk->reader->copy_in(at, lines + layout->bytes, size) ? at - text + size : 0;
}
