#pragma once

#define CALL_INSTRUCTION "\x01\x00\x00\xd4"
#define CALL_INSTRUCTION_SIZE 4
#define REMOTE_CODE_SIZE 48
#define CALLS_REWIND_EARLY true
#define SKIPPED_CALLS_KEEP_REGISTERS true
#define THREAD_ID_DISTANCE 4096

/* Z0 and the registers after it, and the length of each. */
struct stop_vectors;
uint8_t *stop_vector_bytes(struct stop_vectors *saved, unsigned *length);

/* stop.c says how these differ from what ptrace shows. */
struct stop_registers {
    union {
        long result; /* x0, as the program will find it */
        uint64_t x[31];
    };
    uint64_t sp, instruction, pstate; /* up to here, laid out as the kernel's user_pt_regs */
    long call_number;
    long first_argument;
    int32_t tid;
    uint8_t place; /* the kind of stop that they are from */
    bool is_32_bit;
    bool has_argument_put_back; /* at an exit, where the kernel does not hear of that */
    uint8_t padding;            /* they are compared as bytes */
};
