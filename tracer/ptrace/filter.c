/* The seccomp filter, which lets every call that is of no interest run without a stop. */
#include "tracer/ptrace/stops.h"

#include "common/seccomp.h"
#include "tracer/runtime/exchange.h"

#include <linux/audit.h>
#include <linux/filter.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define LOAD_HIGH_HALF(field)                                                                      \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + sizeof(uint32_t))
#define IF_EQUAL(value, yes, no) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, yes, no)
#define IF_ANY_BIT(bits, yes, no) BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, yes, no)
#define STOP BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | FILTER_MARK)
#define PASS BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define APPEND(code, ...) g_array_append_vals(code, LIST_OF(struct sock_filter, __VA_ARGS__))

static bool is_of_interest(long number)
{
    switch (syscall_lookup(number)->role) {
    case SYSCALL_READ:
    case SYSCALL_CLOSE:
    case SYSCALL_CLOSE_RANGE:
    case SYSCALL_DUPLICATE:
    case SYSCALL_FCNTL:
    case SYSCALL_MARKER:
    case SYSCALL_LIST:
    case SYSCALL_PREFETCH:
    case SYSCALL_UNSHARE:
    case SYSCALL_EXEC:
    case SYSCALL_QUEUE:
        return true;
    default:
        return syscall_lookup(number)->act || number == SYS_lseek || number == SYS_mmap ||
               number == SYS_exit_group || number == SYS_ptrace || number == SYS_seccomp ||
               number == SYS_process_vm_readv || number == SYS_process_vm_writev ||
               syscall_hides_reads(number, (long[6]){0}) || stop_must_see_entry(number);
    }
}

static void add_ioctl_rule(GArray *code, long number)
{
    APPEND(code, IF_EQUAL(number, 0, 0), LOAD(args[1]));
    guint start = code->len - 1;
    for (const uint32_t *command = moving_ioctls; *command; command++)
        APPEND(code, IF_EQUAL(*command, 0, 1), STOP);
    APPEND(code, PASS);
    g_array_index(code, struct sock_filter, start - 1).jf = code->len - start;
}

static void add_rule(GArray *code, long number, long meaning)
{
    if (meaning == SYS_ioctl)
        add_ioctl_rule(code, number);
    else if (meaning == SYS_mmap)
        APPEND(code, IF_EQUAL(number, 0, 6), LOAD(args[2]), IF_ANY_BIT(PROT_EXEC, 3, 0),
               LOAD(args[3]), IF_ANY_BIT(MAP_ANONYMOUS, 0, 1), PASS, STOP);
    else if (meaning == SYS_prctl)
        APPEND(code, IF_EQUAL(number, 0, 6), LOAD(args[0]), IF_EQUAL(PR_SET_SECCOMP, 3, 0),
               IF_EQUAL(PR_SET_TSC, 2, 0), IF_EQUAL(DISPATCH_OPTION, 1, 0), PASS, STOP);
    else if (meaning == SYS_fcntl)
        APPEND(code, IF_EQUAL(number, 0, 5), LOAD(args[1]), IF_EQUAL(F_DUPFD, 2, 0),
               IF_EQUAL(F_DUPFD_CLOEXEC, 1, 0), PASS, STOP);
    else if (is_of_interest(meaning))
        APPEND(code, IF_EQUAL(number, 0, 1), STOP);
}

/* The runtime's own reads pass, and what could spoil it or its translations stops. */
static void add_runtime_rules(GArray *code, long number)
{
    if (runtime_serves_call(number))
        APPEND(code, IF_EQUAL(number, 0, 6), LOAD(args[5]),
               IF_EQUAL((uint32_t)RUNTIME_PASSWORD, 0, 3), LOAD_HIGH_HALF(args[5]),
               IF_EQUAL(RUNTIME_PASSWORD >> 32, 0, 1), PASS, STOP);
    else if (number == SYS_mprotect || number == SYS_pkey_mprotect)
        APPEND(code, IF_EQUAL(number, 0, 4), LOAD(args[2]), IF_ANY_BIT(PROT_EXEC, 1, 0), PASS,
               STOP);
    else if (number == SYS_mremap)
        APPEND(code, IF_EQUAL(number, 0, 4), LOAD(args[3]), IF_ANY_BIT(MREMAP_FIXED, 1, 0), PASS,
               STOP);
    else if (number == SYS_setrlimit || number == SYS_prlimit64)
        APPEND(code, IF_EQUAL(number, 0, 5), LOAD(args[number == SYS_prlimit64]),
               IF_EQUAL(RLIMIT_AS, 2, 0), IF_EQUAL(RLIMIT_DATA, 1, 0), PASS, STOP);
    else if (number == SYS_mlockall)
        APPEND(code, IF_EQUAL(number, 0, 1), STOP);
    else if (number == SYS_rt_sigaction)
        APPEND(code, IF_EQUAL(number, 0, 4), LOAD(args[0]), IF_EQUAL(SIGSEGV, 1, 0), PASS, STOP);
}

static void add_architecture(GArray *code, uint32_t architecture, bool counts_network)
{
    APPEND(code, LOAD(arch), IF_EQUAL(architecture, 1, 0), BPF_STMT(BPF_JMP | BPF_JA, 0));
    guint start = code->len;
    APPEND(code, LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_KNOWN_CALL, 0, 1), STOP);
    if (counts_network)
        APPEND(code, IF_EQUAL(SYS_recvfrom, 1, 0), IF_EQUAL(SYS_recvmsg, 0, 1), STOP);
    for (long number = 0; architecture == NATIVE_AUDIT_ARCH && number <= LAST_KNOWN_CALL; number++)
        add_runtime_rules(code, number);
    for (long number = 0; number <= LAST_KNOWN_CALL; number++)
        add_rule(code, number, architecture == COMPAT_AUDIT_ARCH ? compat_meaning(number) : number);
    APPEND(code, PASS);
    g_array_index(code, struct sock_filter, start - 1).k = code->len - start;
}

static GArray *make_filter(const struct engine_settings *settings)
{
    GArray *code = array_of(struct sock_filter);
    add_architecture(code, NATIVE_AUDIT_ARCH, settings->http);
    add_architecture(code, COMPAT_AUDIT_ARCH, false);
    APPEND(code, PASS);
    return code;
}

/* Where no filter can be had, the tracer notices, and stops at every call instead. */
static void install(long (*call)(long number, const long arguments[6]), uintptr_t program)
{
    /* Without the flag, the kernel may slow the program down to guard against speculation. */
    const long arguments[6] = {SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, program};
    long result = call(SYS_seccomp, arguments);
    if (result == -EACCES && call(SYS_prctl, (long[6]){PR_SET_NO_NEW_PRIVS, 1}) == 0)
        result = call(SYS_seccomp, arguments);
    resume_trusts_filter = result == 0;
}

/* A filter can never be removed, and after --duration the program is to run on alone. */
void ptrace_engine_filter_calls(const struct engine_settings *settings)
{
    if (settings->deadline_ns)
        return;
    g_autoptr(GArray) code = make_filter(settings);
    install(raw_syscall_with, (uintptr_t) & (struct sock_fprog){code->len, (void *)code->data});
}

void filter_inject(struct task *task)
{
    if (task->space->settings->deadline_ns || stop_runs_32_bit_code(&task->registers))
        return;
    g_autoptr(GArray) code = make_filter(task->space->settings);
    size_t code_size = code->len * sizeof(struct sock_filter);
    size_t size = page_up(code_size + sizeof(struct sock_fprog));
    uintptr_t place = workspace_map(task, size);
    if (!place)
        return;
    const struct sock_fprog program = {code->len, (void *)place};
    tracee_write(task, place, code->data, code_size);
    tracee_write(task, place + code_size, &program, sizeof program);
    install(guard_host->call, place + code_size);
    inject_call(task, SYS_munmap, place, size);
}
