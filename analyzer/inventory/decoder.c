#include "analyzer/inventory/decoder.h"

#include <dlfcn.h>

#define CAPSTONE_FILE "libcapstone.so." G_STRINGIFY(CS_API_MAJOR)
#define LOOK_UP(name) (capstone.name = dlsym(library, "cs_" #name))

const struct capstone *capstone_load(GError **error)
{
    static struct capstone capstone;
    static void *library;
    if (library)
        return &capstone;
    library = dlopen(CAPSTONE_FILE, RTLD_NOW);
    if (!library)
        library = dlopen(CAPSTONE_FOLDER "/" CAPSTONE_FILE, RTLD_NOW);
    if (library && LOOK_UP(open) && LOOK_UP(close) && LOOK_UP(option) && LOOK_UP(malloc) &&
        LOOK_UP(free) && LOOK_UP(disasm_iter) && LOOK_UP(insn_group) && LOOK_UP(regs_access))
        return &capstone;
    library = NULL;
    return fail_null(error, "%s; install capstone %d to disassemble", dlerror(), CS_API_MAJOR);
}

static const struct architecture *architecture_of(const GElf_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return NULL;
    return header->e_machine == EM_X86_64    ? &x86_64_architecture
           : header->e_machine == EM_AARCH64 ? &aarch64_architecture
                                             : NULL;
}

struct decoder *decoder_new(const struct elf_file *file, GError **error)
{
    const struct architecture *architecture = architecture_of(&file->header);
    csh handle;
    if (!architecture)
        return fail_null(error, "%s: its code is neither x86-64 nor AArch64", file->path);
    const struct capstone *capstone = capstone_load(error);
    if (!capstone)
        return NULL;
    if (capstone->open(architecture->capstone_architecture, architecture->capstone_mode, &handle))
        return fail_null(error, "%s: this capstone was built without %s", file->path,
                         architecture->name);
    capstone->option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    return on_heap((struct decoder){.architecture = architecture,
                                    .capstone = capstone,
                                    .handle = handle,
                                    .instruction = capstone->malloc(handle),
                                    .has_fixed_addresses = file->header.e_type == ET_EXEC});
}

void decoder_free(struct decoder *decoder)
{
    decoder->capstone->free(decoder->instruction, 1);
    decoder->capstone->close(&decoder->handle);
    g_free(decoder);
}

void decoder_start(struct decoder *decoder, const uint8_t *code, size_t size, uint64_t address)
{
    decoder->code = code;
    decoder->size = size;
    decoder->address = address;
    decoder->known = 0;
}

static bool decode(struct decoder *decoder)
{
    if (decoder->capstone->disasm_iter(decoder->handle, &decoder->code, &decoder->size,
                                       &decoder->address, decoder->instruction))
        return true;
    size_t size = decoder->architecture->undecoded_size(decoder->code, decoder->size);
    size = MIN(size, decoder->size);
    decoder_start(decoder, decoder->code + size, decoder->size - size, decoder->address + size);
    return false;
}

bool decoder_next(struct decoder *decoder, struct effect *effect)
{
    if (!decoder->size)
        return false;
    *effect = (struct effect){.address = decoder->address};
    if (decode(decoder))
        decoder->architecture->interpret(decoder, effect);
    return true;
}

char *disassemble(const struct elf_file *file, uint64_t address)
{
    size_t size;
    const uint8_t *code = elf_file_bytes(file, address, &size);
    g_autoptr(Decoder) decoder = code ? decoder_new(file, NULL) : NULL;
    if (!decoder)
        return NULL;
    decoder_start(decoder, code, size, address);
    const cs_insn *instruction = decoder->instruction;
    if (decode(decoder))
        return g_strchomp(g_strconcat(instruction->mnemonic, " ", instruction->op_str, NULL));
    GString *text = g_string_new(".byte");
    for (const uint8_t *byte = code; byte < decoder->code; byte++)
        g_string_append_printf(text, "%s 0x%02x", byte == code ? "" : ",", *byte);
    return g_string_free(text, FALSE);
}

uint64_t instruction_around(const struct elf_file *file, uint64_t from, uint64_t address)
{
    size_t size;
    const uint8_t *code = elf_file_bytes(file, from, &size);
    g_autoptr(Decoder) decoder = code ? decoder_new(file, NULL) : NULL;
    if (!decoder)
        return address;
    decoder_start(decoder, code, size, from);
    while (decoder->size && decoder->address <= address) {
        from = decoder->address;
        decode(decoder);
    }
    return from;
}

bool decoder_at_jump(const struct decoder *decoder)
{
    return decoder->capstone->insn_group(decoder->handle, decoder->instruction, CS_GRP_JUMP);
}

bool decoder_value(const struct decoder *decoder, int index, uint64_t *value)
{
    if (index < 0 || !(decoder->known >> index & 1))
        return false;
    *value = decoder->values[index];
    return true;
}

void decoder_set_value(struct decoder *decoder, int index, uint64_t value)
{
    if (index < 0)
        return;
    decoder->known |= 1U << index;
    decoder->values[index] = value;
}

void decoder_forget_written(struct decoder *decoder, int (*index_of)(unsigned reg))
{
    cs_regs read, written;
    uint8_t read_count, written_count;
    if (!decoder->known ||
        decoder->capstone->regs_access(decoder->handle, decoder->instruction, read, &read_count,
                                       written, &written_count)) {
        decoder->known = 0;
        return;
    }
    for (unsigned i = 0; i < written_count; i++) {
        int index = index_of(written[i]);
        if (index >= 0)
            decoder->known &= ~(1U << index);
    }
}
