/*
 * A script and the modules beside it are the program, not its data. Counting them would make an
 * edited comment a change in reads, and a first run differ from one that finds compiled modules.
 */
#include "analyzer/trace/store.h"
#include "common/files.h"
#include "common/text.h"

static const struct {
    const char *program; /* with any version after it, as in python3.11 */
    const char *suffixes[4];
} INTERPRETERS[] = {
    {"python", {".py"}},      {"pypy", {".py"}},   {"sh", {".sh"}},
    {"bash", {".sh"}},        {"dash", {".sh"}},   {"zsh", {".sh", ".zsh"}},
    {"perl", {".pl", ".pm"}}, {"ruby", {".rb"}},   {"node", {".js", ".cjs", ".mjs"}},
    {"julia", {".jl"}},       {"R", {".R", ".r"}},
};

/* NULL unless the program is an interpreter. */
static const char *const *source_suffixes(const char *program)
{
    for (size_t i = 0; i < G_N_ELEMENTS(INTERPRETERS); i++) {
        size_t length = strlen(INTERPRETERS[i].program);

        if (strncmp(program, INTERPRETERS[i].program, length) == 0 &&
            !program[length + strspn(program + length, "0123456789.")])
            return INTERPRETERS[i].suffixes;
    }
    return NULL;
}

/* After an option, as in `sh -c`, nothing says which word is a script. */
static const char *script_name(const struct image *image)
{
    const char *word = image->first_argument;

    return word && *word != '-' ? path_base_name(word) : NULL;
}

void scripts_mark(struct trace *trace)
{
    FOR_EACH(const struct image, image, trace->store->images) {
        const char *const *suffixes = source_suffixes(image->program);
        const char *script = script_name(image);

        for (unsigned j = 0; suffixes && j < image->definitions->len; j++) {
            struct definition definition = g_array_index(image->definitions, struct definition, j);

            if (definition.kind != DEFINES_OPENING)
                continue;

            struct trace_file *file =
                trace_file(trace, trace_opening(trace, definition.index)->file);
            for (const char *const *suffix = suffixes; *suffix; suffix++)
                file->is_runtime |= g_str_has_suffix(file->path, *suffix);
            if (file->is_read && g_strcmp0(path_base_name(file->path), script) == 0) {
                file->is_runtime = true;
                script = NULL;
            }
        }
    }
}

/* The other parts of a trace, such as that of an inner recording, are told by their names. */
void manifests_mark(struct trace *trace)
{
    FOR_EACH(struct trace_file, file, trace->files) {
        const char *path = file->path;
        if (!path_is_trace_part(path))
            continue;
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *name = g_build_filename(folder, TRACE_MANIFEST_NAME, NULL);
        uint32_t manifest = trace_find_file(trace, name);
        if (manifest != TRACE_NONE)
            trace_file(trace, manifest)->is_runtime = true;
    }
}
