/* Finds an interpreter in a module, and the layout of its version. */
#include "tracer/unwind/python.h"

enum {
    OLDEST = 9,
    FIRST_TO_DESCRIBE_ITSELF = 13,
    NEWEST = 14,
    RELEASE_CANDIDATE = 0xc, /* from here a version's layout is frozen */
    SMALLEST_INTERPRETER = 1 << 20,
};

// clang-format off
#define STRINGS_AND_BYTES(text) \
    .length = 16, .text_state = 32, .ascii_text = (text), .bytes_size = 16, .bytes = 32
#define BEFORE_3_11 \
    .first_interpreter = 32, .first_state = 8, .next_state = 8, .thread_id = 176, .frame = 24, \
    .previous = 24, .code = 32, .file = 104, .name = 112, .lines = 120, .first_line = 40, \
    STRINGS_AND_BYTES(48)

/* From 3.13, each is the place in _Py_DebugOffsets of the word that gives the offset. */
static const struct python_layout LAYOUTS[] = {
    [9] = {BEFORE_3_11, .instruction = 104},
    [10] = {BEFORE_3_11, .instruction = 96},
    [11] = {.first_interpreter = 40, .first_state = 16, .next_state = 8, .thread_id = 152,
            .frame = 56, .frame_in_call = 8, .previous = 48, .code = 32, .instruction = 56,
            .owner = 68, .file = 112, .name = 128, .lines = 136, .first_line = 72, .bytecode = 184,
            STRINGS_AND_BYTES(48)},
    [12] = {.first_interpreter = 40, .first_state = 72, .next_state = 8, .thread_id = 136,
            .frame = 56, .previous = 8, .instruction = 56,
            .owner = 70, .file = 112, .name = 128, .lines = 136, .first_line = 68, .bytecode = 192,
            STRINGS_AND_BYTES(40)},
    [13] = {40, 64, 72, 168, 192, 184, 0, 232, 240, 248, 264, 0, 280, 296, 304, 312, 344, 0,
            552, 544, 560, 520, 528},
    [14] = {40, 64, 72, 192, 216, 208, 0, 256, 264, 272, 288, 304, 320, 336, 344, 352, 384, 392,
            632, 624, 640, 600, 608},
};
// clang-format on

enum clue {
    RUNTIME,
    RUNTIME_SECTION, /* all that a stripped program which exports nothing has */
    EVALUATOR,
    VERSION, /* from 3.11 */
    NEW_IN_3_10,
    NEW_IN_3_9,
    IN_ANY_VERSION,
    CLUE_COUNT,
};

static const char *const CLUES[CLUE_COUNT] = {
    "_PyRuntime",      ".PyRuntime",   "_PyEval_EvalFrameDefault", "Py_Version", "PyIter_Send",
    "PyFrame_GetCode", "Py_GetVersion"};

static bool take_clue(void *found, const char *name, const Elf64_Sym *symbol)
{
    for (size_t i = 0; i < CLUE_COUNT; i++)
        if (strcmp(name, CLUES[i]) == 0)
            ((Elf64_Sym *)found)[i] = *symbol;
    return false;
}

/* The module's own bytes, as its file has them; NULL for a place that it does not hold. */
static const void *bytes_at(const struct code_module *module, uint64_t address, size_t size)
{
    FOR_EACH_SEGMENT(segment, &module->image)
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr &&
            address + size <= segment->p_vaddr + segment->p_filesz && address % sizeof(long) == 0)
            return (const void *)(module->image.bias + address);
    return NULL;
}

/* As PY_VERSION_HEX, or 0. Without symbols, older runtimes are told apart by their sizes. */
static uint64_t version_of(const struct code_module *module, const Elf64_Sym *found,
                           const uint64_t *description)
{
    const uint64_t *stated =
        found[VERSION].st_value ? bytes_at(module, found[VERSION].st_value, sizeof *stated) : NULL;
    if (stated || description)
        return stated ? *stated : description[1];
    uint64_t size = found[RUNTIME_SECTION].st_size;
    unsigned minor = found[NEW_IN_3_10].st_value || (size && size < 4 << 10) ? 10
                     : found[NEW_IN_3_9].st_value                            ? 9
                     : size > 128 << 10 && size < 192 << 10                  ? 11
                     : size > 384 << 10 && size < 512 << 10                  ? 12
                                                                             : 0;
    return minor ? 3 << 24 | minor << 16 | 0xf0 : 0;
}

static bool lay_out(struct python *python, uint64_t version, const uint64_t *description)
{
    unsigned minor = version >> 16 & 0xff;
    if (version >> 24 != 3 || minor < OLDEST || minor > NEWEST ||
        (version >> 4 & 0xf) < RELEASE_CANDIDATE ||
        (minor >= FIRST_TO_DESCRIBE_ITSELF && !description))
        return false;
    python->minor_version = minor;
    python->layout = LAYOUTS[minor];
    if (minor < FIRST_TO_DESCRIBE_ITSELF)
        return true;
    python->is_free_threaded = description[2];
    FOR_EACH_IN(offset, (uint32_t *)&python->layout, sizeof python->layout / sizeof *offset)
        *offset = *offset ? description[*offset / sizeof *description] : 0;
    return true;
}

void python_recognise(struct python *python, const struct code_module *module, const char *path)
{
    const size_t DESCRIPTION_SIZE = 1 << 10;
    Elf64_Sym found[CLUE_COUNT] = {{0}};
    for (size_t i = 0; i < CLUE_COUNT; i++) {
        const Elf64_Sym *symbol = elf_exported_symbol(&module->image, CLUES[i]);
        found[i] = symbol ? *symbol : found[i];
    }
    bool is_program = elf_image_segment(&module->image, PT_INTERP) || module->role == MODULE_LIBC;
    if (!found[RUNTIME].st_value && is_program && !path_is_libc(path) &&
        module->span.end - module->span.start >= SMALLEST_INTERPRETER)
        file_has_symbol(path, take_clue, found);
    uint64_t runtime = found[RUNTIME].st_value ?: found[RUNTIME_SECTION].st_value;
    if (python->runtime || (!runtime && !found[IN_ANY_VERSION].st_value))
        return;

    const uint64_t *description = runtime ? bytes_at(module, runtime, DESCRIPTION_SIZE) : NULL;
    description = description && !memcmp(description, "xdebugpy", 8) ? description : NULL;
    uintptr_t bias = module->image.bias - module->shift;
    if (!runtime || !lay_out(python, version_of(module, found, description), description)) {
        text_format(python->problem, sizeof python->problem,
                    "stacks have native frames only, because %s is not one of Python 3.%u to 3.%u",
                    path_base_name(path), OLDEST, NEWEST);
        return;
    }
    python->module = module->span;
    python->evaluator.start = bias + found[EVALUATOR].st_value;
    python->evaluator.end = python->evaluator.start + found[EVALUATOR].st_size;
    __atomic_store_n(&python->runtime, bias + runtime, __ATOMIC_RELEASE);
}
