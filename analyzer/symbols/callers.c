/* Finds the user's own frame among a stack's native and Python ones. */
#include "analyzer/symbols/symbolizer.h"

#include "common/files.h"
#include "common/text.h"

static const char *const LIBRARY_PARTS[] = {"/site-packages/", "/dist-packages/", "/lib/python",
                                            "/lib64/python"};

bool mixed_walk_next(struct mixed_walk *walk, struct mixed_frame *frame)
{
    const struct trace_stack *stack = walk->stack;
    bool has_native = walk->native < stack->depth;
    *frame = (struct mixed_frame){.native = walk->native};
    if (walk->python < stack->python_depth &&
        (!has_native || stack->python_frames[walk->python].position <= walk->native)) {
        frame->python = trace_python_frame(walk->trace, stack, walk->python++);
        return true;
    }
    walk->native += has_native;
    return has_native;
}

/* Whether it lies in this folder of an installation that the run used. */
static bool is_in_environment(const struct trace *trace, const char *path, const char *folder)
{
    for (const char *end = path; trace->environments && (end = strstr(end, folder)); end++) {
        g_autofree char *prefix = g_strndup(path, end - path);
        if (g_hash_table_contains(trace->environments, prefix))
            return true;
    }
    return false;
}

static bool is_in_package(const char *path)
{
    bool found = false;
    FOR_EACH_IN(part, LIBRARY_PARTS, COUNT_OF(LIBRARY_PARTS))
        found |= strstr(path, *part) != NULL;
    return found;
}

/* Code that a library compiles from a string has no file to look at. */
static bool is_own_python(const struct trace *trace, struct python_frame frame, bool is_outermost)
{
    if (*frame.file == '<')
        return text_after(frame.file, "<ipython-input") || text_after(frame.file, "<stdin") ||
               text_after(frame.file, "<python-input") ||
               (is_outermost && strcmp(frame.file, "<string>") == 0);
    return !is_in_package(frame.file) && !is_in_environment(trace, frame.file, "/bin/");
}

static const struct trace_module *module_of(const struct trace *trace,
                                            const struct trace_stack *stack, uint32_t frame)
{
    return trace_find_module(trace, stack, stack_instruction(stack, frame));
}

static bool is_own_native(struct symbolizer *symbolizer, const struct trace_stack *stack,
                          uint32_t frame)
{
    const struct trace *trace = symbolizer_trace(symbolizer);
    const struct trace_module *module = module_of(trace, stack, frame);
    const char *name = module ? path_base_name(module->path) : NULL;
    /* An interpreter that is linked into a program has taken its name. */
    uint32_t evaluator = stack->python_depth ? stack->python_frames->position : stack->depth;
    return module && *module->path == '/' &&
           (evaluator >= stack->depth || module != module_of(trace, stack, evaluator)) &&
           !text_after(name, "python") && !text_after(name, "libpython") &&
           !path_is_installed(module->path) && !is_in_package(module->path) &&
           !is_in_environment(trace, module->path, "/lib/") &&
           !is_in_environment(trace, module->path, "/bin/../lib/") &&
           !symbolizer_is_in_libc(symbolizer, stack, frame);
}

char *python_frame_name(struct python_frame frame)
{
    const char *name = path_base_name(frame.file);
    /* Every package has one of these, so it takes its folder along. */
    if (name > frame.file && text_after(name, "__"))
        for (name--; name > frame.file && name[-1] != '/';)
            name--;
    return g_strdup_printf("%s (%s:%u)", frame.function, name, frame.line);
}

/* A first thread starts in its program, and any other in libc. */
static const char *library_of_pool(struct symbolizer *symbolizer, const struct trace_stack *stack)
{
    const struct trace *trace = symbolizer_trace(symbolizer);
    uint32_t frame = stack->depth;
    const char *library = NULL;
    while (frame-- > 0 && (!library || text_after(library, "libstdc++"))) {
        const struct trace_module *module = module_of(trace, stack, frame);
        if (module && !path_is_libc(module->path))
            library = path_base_name(module->path);
        if (frame + 1 == stack->depth && (library || !module))
            return NULL;
    }
    return trace->has_stacks && library && !text_after(library, "python") &&
                   !text_after(library, "libpython")
               ? library
               : NULL;
}

char *symbolizer_caller(struct symbolizer *symbolizer, uint32_t index)
{
    const struct trace *trace = symbolizer_trace(symbolizer);
    const struct trace_stack *stack = trace_stack(trace, index);
    bool is_given_as_string =
        stack->python_depth &&
        strcmp(trace_python_frame(trace, stack, stack->python_depth - 1).file, "<string>") == 0;
    struct mixed_frame frame;
    for (struct mixed_walk walk = mixed_walk_of(trace, index); mixed_walk_next(&walk, &frame);) {
        if (frame.python.file && is_own_python(trace, frame.python, is_given_as_string))
            return python_frame_name(frame.python);
        /* What lies beyond all of Python's frames only started the interpreter. */
        bool is_launcher = stack->python_depth && walk.python == stack->python_depth;
        if (!frame.python.file && !is_launcher && is_own_native(symbolizer, stack, frame.native))
            return g_strdup(symbolizer_place(symbolizer, index, frame.native)->name);
    }
    const char *pool = library_of_pool(symbolizer, stack);
    if (stack->python_depth) {
        g_autofree char *name = python_frame_name(trace_python_frame(trace, stack, 0));
        struct python_frame outermost = trace_python_frame(trace, stack, stack->python_depth - 1);
        bool is_pooled = pool || text_ending(outermost.file, "/threading.py");
        return g_strconcat(name, is_pooled ? " in a library's thread pool" : "", NULL);
    }
    if (pool)
        return g_strconcat("a thread pool in ", pool, NULL);
    const struct code_place *site = symbolizer_site(symbolizer, index);
    return site ? g_strdup(site->name) : NULL;
}
