/* Where the kernel puts things in a signal's frame, from the handler's first stack pointer. */
#pragma once

#define SIGNAL_FRAME_CONTEXT 128
#define SIGNAL_FRAME_STACK 144
#define SIGNAL_FRAME_MASK 168
#define SIGNAL_FRAME_REGISTERS 312 /* x0 to x30, sp, pc and pstate */
#define SIGNAL_FRAME_RECORDS 592

/* The first record, and the only one that rt_sigreturn insists on. */
#define VECTOR_RECORD_MAGIC 0x46508001
#define VECTOR_RECORD_SIZE 528
