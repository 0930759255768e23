#include "analyzer/formats/format.h"

#include "analyzer/symbols/elf_file.h"
#include "common/formats.h"

#include <fnmatch.h>

#define DECLARE(name, witness) extern const struct file_format name##_format;
#define LIST(name, witness) &name##_format,
EACH_FORMAT(DECLARE)
const struct file_format *const FILE_FORMATS[] = {EACH_FORMAT(LIST) NULL};
const char *const FIRST_FORMATS[] = {"hdf5", "spyre", NULL};

const struct file_format *format_named(const char *name)
{
    const struct file_format *const *format = FILE_FORMATS;
    while (*format && strcmp((*format)->name, name) != 0)
        format++;
    return *format;
}

const struct file_format *format_by_content(const struct regular_file *file,
                                            const char *const *among)
{
    const struct file_format *const *format = FILE_FORMATS;
    char start[FORMAT_START_SIZE];
    size_t size = regular_file_read(file, start, MIN(sizeof start, file->size), 0);
    while (*format && !(format_is_among(*format, among) &&
                        (*format)->recognise(file, (struct slice){start, size})))
        format++;
    return *format;
}

const struct file_format *format_by_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (const struct file_format *const *format = FILE_FORMATS; dot && *format; format++)
        if ((*format)->extensions &&
            fnmatch((*format)->extensions, dot + 1, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return *format;
    return NULL;
}

const struct file_format *format_by_call(const char *symbol)
{
    const struct file_format *const *format = FILE_FORMATS;
    while (*format && !((*format)->library && (*format)->library->is_call(symbol)))
        format++;
    return *format;
}

const struct file_format *format_by_sample(const char *metric)
{
    const struct file_format *const *format = FILE_FORMATS;
    while (*format && !((*format)->sampler && (*format)->sampler->unit_of(metric)))
        format++;
    return *format;
}

bool format_is_entered_by(const char *symbol)
{
    for (const struct file_format *const *format = FILE_FORMATS; *format; format++)
        if ((*format)->library && has_any_prefix(symbol, (*format)->library->wrapper_prefixes))
            return true;
    return format_by_call(symbol);
}

char *format_titles(void)
{
    GString *titles = g_string_new(NULL);
    for (const struct file_format *const *format = FILE_FORMATS; *format; format++) {
        if ((*format)->other_title)
            g_string_append_printf(titles, "%s%s", titles->len ? ", " : "", (*format)->other_title);
        g_string_append(titles, !titles->len ? "" : format[1] ? ", " : " and ");
        g_string_append(titles, (*format)->title);
    }
    return g_string_free(titles, FALSE);
}

const struct reading_habits *layout_habits(const struct layout *layout)
{
    static const struct reading_habits none;
    return layout && layout->format ? &layout->format->habits : &none;
}
