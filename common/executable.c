#include "common/executable.h"

#include "arch/syscall.h"
#include "common/files.h"
#include "common/text.h"

#include <elf.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

enum {
    SCRIPT_DEPTH = 5, /* as the kernel has these two */
    SCRIPT_LINE_SIZE = 256,
    MOST_DYNAMIC_ENTRIES = 1 << 16,
    MOST_NOTE_BYTES = 1 << 10,
};

static const struct {
    const char *reason;
    enum trace_gap gap;
} KINDS[] = {
    [EXECUTABLE_MISSING] = {"is missing", 0},
    [EXECUTABLE_PRIVILEGED] = {"gains privileges as it starts", TRACE_GAP_SETUID_PROGRAM},
    [EXECUTABLE_32_BIT] = {"is a 32-bit program", TRACE_GAP_FOREIGN_PROGRAM},
    [EXECUTABLE_GO] = {"is written in Go", TRACE_GAP_FOREIGN_PROGRAM},
    [EXECUTABLE_STATIC] = {"is linked statically", TRACE_GAP_STATIC_PROGRAM},
    [EXECUTABLE_MUSL] = {"uses musl as its C library", TRACE_GAP_FOREIGN_PROGRAM},
    [EXECUTABLE_OTHER_LIBC] = {"does not use glibc", TRACE_GAP_FOREIGN_PROGRAM},
    [EXECUTABLE_OLD_GLIBC] = {"uses a glibc older than 2.28", TRACE_GAP_FOREIGN_PROGRAM},
    [EXECUTABLE_ORDINARY] = {"is linked dynamically", 0},
};

const char *executable_reason(enum executable_kind kind)
{
    return KINDS[kind].reason;
}

enum trace_gap executable_gap(enum executable_kind kind)
{
    return KINDS[kind].gap;
}

/* The window is small enough for any stack, and one read of it settles an ordinary program. */
struct reader {
    const struct executable_host *host;
    int fd;
    uint64_t start, size;
    char window[1024];
};

/* Whatever the file lacks reads as zeros. */
static void fetch(struct reader *file, uint64_t offset, void *to, size_t size)
{
    if (offset < file->start || offset > INT64_MAX || offset + size > file->start + file->size) {
        long got = raw_syscall(SYS_lseek, file->fd, offset, SEEK_SET);
        if (got >= 0)
            got = raw_read(file->fd, file->window, sizeof file->window);
        file->start = offset;
        file->size = got < 0 ? 0 : got;
    }
    size_t there = file->size - (offset - file->start);
    memset(to, 0, size);
    memcpy(to, file->window + (offset - file->start), MIN(size, there));
}

static const char *fetch_text(struct reader *file, uint64_t offset, char *text, size_t capacity)
{
    fetch(file, offset, text, capacity - 1);
    text[capacity - 1] = '\0';
    return text;
}

/* Of a 32-bit file, only the fields that lead to its loader. */
static Elf64_Ehdr fetch_header(struct reader *file)
{
    Elf64_Ehdr header;
    Elf32_Ehdr narrow;
    fetch(file, 0, &header, sizeof header);
    if (header.e_ident[EI_CLASS] == ELFCLASS32) {
        fetch(file, 0, &narrow, sizeof narrow);
        header.e_phoff = narrow.e_phoff;
        header.e_phnum = narrow.e_phnum;
    }
    return header;
}

static Elf64_Phdr fetch_segment(struct reader *file, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Phdr segment;
    Elf32_Phdr narrow;
    if (header->e_ident[EI_CLASS] != ELFCLASS32) {
        fetch(file, header->e_phoff + index * sizeof segment, &segment, sizeof segment);
        return segment;
    }
    fetch(file, header->e_phoff + index * sizeof narrow, &narrow, sizeof narrow);
    return (Elf64_Phdr){
        .p_type = narrow.p_type, .p_offset = narrow.p_offset, .p_filesz = narrow.p_filesz};
}

/* The first of this type, which for PT_LOAD must hold `address`; or one of type PT_NULL. */
static Elf64_Phdr find_segment(struct reader *file, const Elf64_Ehdr *header, uint32_t type,
                               uint64_t address)
{
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment = fetch_segment(file, header, i);
        if (segment.p_type == type &&
            (type != PT_LOAD || address - segment.p_vaddr < segment.p_filesz))
            return segment;
    }
    return (Elf64_Phdr){0};
}

static bool is_glibc_loader(const char *path)
{
    const char *name = path_base_name(path);
    return text_after(name, "ld-linux") || text_after(name, "ld-2.");
}

/* Until glibc 2.34, the loader's usual name was a link to one such as ld-2.17.so. */
static bool is_old_loader(const char *path)
{
    char target[sizeof((struct executable *)0)->loader] = {0};
    bool is_link = raw_syscall(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1) > 0;
    const char *digits = text_after(path_base_name(is_link ? target : path), "ld-2.");
    uint64_t release;
    return digits && text_parse_number(digits, &release) && release < OLDEST_GLIBC;
}

struct dynamic_facts {
    bool is_program, is_loader, needs_glibc;
};

static Elf64_Dyn fetch_entry(struct reader *file, const Elf64_Phdr *dynamic, size_t index)
{
    Elf64_Dyn entry = {0};
    if (index < dynamic->p_filesz / sizeof entry && index < MOST_DYNAMIC_ENTRIES)
        fetch(file, dynamic->p_offset + index * sizeof entry, &entry, sizeof entry);
    return entry;
}

static struct dynamic_facts read_dynamic(struct reader *file, const Elf64_Ehdr *header,
                                         struct executable *executable)
{
    const Elf64_Phdr dynamic = find_segment(file, header, PT_DYNAMIC, 0);
    struct dynamic_facts facts = {.is_program = header->e_type != ET_DYN || !dynamic.p_type};
    uint64_t strings = 0;
    Elf64_Dyn entry;
    for (size_t i = 0; (entry = fetch_entry(file, &dynamic, i)).d_tag != DT_NULL; i++) {
        facts.is_program |= entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE;
        if (entry.d_tag == DT_STRTAB)
            strings = entry.d_un.d_ptr;
    }
    const Elf64_Phdr holder = find_segment(file, header, PT_LOAD, strings);
    strings += holder.p_offset - holder.p_vaddr;

    for (size_t i = 0; (entry = fetch_entry(file, &dynamic, i)).d_tag != DT_NULL; i++) {
        char name[sizeof executable->sanitizer_runtime];
        if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME)
            continue;
        fetch_text(file, strings + entry.d_un.d_val, name, sizeof name);
        if (entry.d_tag == DT_SONAME)
            facts.is_loader = is_glibc_loader(name);
        else if (strcmp(name, "libc.so.6") == 0)
            facts.needs_glibc = true;
        else if (!*executable->sanitizer_runtime &&
                 (text_after(name, "libasan.so") || text_after(name, "libclang_rt.asan")))
            memcpy(executable->sanitizer_runtime, name, sizeof name);
    }
    return facts;
}

static bool has_go_section(struct reader *file, const Elf64_Ehdr *header)
{
    Elf64_Shdr names, section;
    fetch(file, header->e_shoff + header->e_shstrndx * sizeof names, &names, sizeof names);
    for (size_t i = 0; i < header->e_shnum; i++) {
        char name[32];
        fetch(file, header->e_shoff + i * sizeof section, &section, sizeof section);
        fetch_text(file, names.sh_offset + section.sh_name, name, sizeof name);
        if (strcmp(name, ".go.buildinfo") == 0 || strcmp(name, ".note.go.buildid") == 0 ||
            strcmp(name, ".gopclntab") == 0)
            return true;
    }
    return false;
}

/* Quicker than the sections, since notes lie near the start. A build may leave Go's out. */
static bool has_go_note(struct reader *file, const Elf64_Ehdr *header)
{
    struct {
        Elf64_Nhdr sizes;
        char owner[4];
    } note;
    for (size_t i = 0; i < header->e_phnum; i++) {
        const Elf64_Phdr notes = fetch_segment(file, header, i);
        for (uint64_t at = 0; notes.p_type == PT_NOTE && at < MIN(notes.p_filesz, MOST_NOTE_BYTES);
             at += sizeof note.sizes + roundup(note.sizes.n_namesz + 0ULL, 4) +
                   roundup(note.sizes.n_descsz + 0ULL, 4)) {
            fetch(file, notes.p_offset + at, &note, sizeof note);
            if (memcmp(note.owner, "Go", sizeof "Go") == 0)
                return true;
        }
    }
    return false;
}

static enum executable_kind judge_elf(struct reader *file, struct executable *executable)
{
    const Elf64_Ehdr header = fetch_header(file);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return EXECUTABLE_ORDINARY;
    executable->machine = header.e_machine;
    const Elf64_Phdr loader = find_segment(file, &header, PT_INTERP, 0);
    if (loader.p_filesz < sizeof executable->loader)
        fetch_text(file, loader.p_offset, executable->loader, loader.p_filesz + 1);
    if (header.e_ident[EI_CLASS] == ELFCLASS32)
        return EXECUTABLE_32_BIT;

    struct dynamic_facts facts = {0};
    if (file->host->thorough || !is_glibc_loader(executable->loader))
        facts = read_dynamic(file, &header, executable);
    executable->is_library = !loader.p_type && !facts.is_program;
    if (file->host->thorough ? has_go_section(file, &header) : has_go_note(file, &header))
        return EXECUTABLE_GO;
    /* The loader has no loader, but run by name it honours LD_PRELOAD. */
    if (!loader.p_type)
        return facts.is_loader ? EXECUTABLE_ORDINARY : EXECUTABLE_STATIC;
    if (text_past(executable->loader, "ld-musl"))
        return EXECUTABLE_MUSL;
    /* Some systems call glibc's loader ld.so. */
    return is_glibc_loader(executable->loader) || facts.needs_glibc ? EXECUTABLE_ORDINARY
                                                                    : EXECUTABLE_OTHER_LIBC;
}

/* One may run what one cannot read, as is usual for setuid programs: `fd` is then negative. */
static bool gains_privileges(long fd, const char *path, const struct stat *status)
{
    static const char CAPABILITIES[] = "security.capability";
    const mode_t set_group = S_ISGID | S_IXGRP;
    long user = raw_syscall(SYS_getuid);
    bool gains =
        (status->st_mode & S_ISUID && status->st_uid != user) ||
        ((status->st_mode & set_group) == set_group && status->st_gid != raw_syscall(SYS_getgid)) ||
        (user != 0 && (fd < 0 ? raw_syscall(SYS_getxattr, path, CAPABILITIES)
                              : raw_syscall(SYS_fgetxattr, fd, CAPABILITIES)) > 0);
    struct statfs mount = {0};
    if (gains)
        fd < 0 ? raw_syscall(SYS_statfs, path, &mount) : raw_syscall(SYS_fstatfs, fd, &mount);
    return gains && !(mount.f_flags & ST_NOSUID);
}

static bool ends_word(char letter)
{
    return !letter || letter == ' ' || letter == '\t' || letter == '\n';
}

/* True for a script, whose interpreter is then in `path`. */
static bool follow_script(struct reader *file, char path[PATH_MAX])
{
    char line[SCRIPT_LINE_SIZE + 1], *at = line + 2, *end = path;
    if (!text_after(fetch_text(file, 0, line, sizeof line), "#!"))
        return false;
    while (*at == ' ' || *at == '\t')
        at++;
    if (ends_word(*at))
        return false;
    while (!ends_word(*at))
        *end++ = *at++;
    *end = '\0';
    if (file->host->meet_interpreter)
        file->host->meet_interpreter(file->host->owner, path, at);
    return true;
}

void executable_inspect(const struct executable_host *host, int folder, char path[PATH_MAX],
                        struct executable *executable)
{
    *executable = (struct executable){.kind = EXECUTABLE_ORDINARY};
    bool is_script = true;
    for (int depth = 0; is_script && depth < SCRIPT_DEPTH; depth++, folder = AT_FDCWD) {
        struct stat status = {0};
        if (raw_syscall(SYS_newfstatat, folder, path, &status, 0) != 0 ||
            !S_ISREG(status.st_mode)) {
            executable->kind = EXECUTABLE_MISSING;
            return;
        }
        struct reader file = {
            .host = host,
            .fd = raw_syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
        is_script = follow_script(&file, path);
        if (!is_script)
            executable->kind = judge_elf(&file, executable);
        if (executable->kind == EXECUTABLE_ORDINARY && executable->machine &&
            is_old_loader(*executable->loader ? executable->loader : path))
            executable->kind = EXECUTABLE_OLD_GLIBC;
        if (!is_script && gains_privileges(file.fd, path, &status))
            executable->kind = EXECUTABLE_PRIVILEGED;
        if (file.fd >= 0)
            raw_syscall(SYS_close, file.fd);
    }
}
