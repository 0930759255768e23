/* A 32-bit program with no libc: reads 10 bytes of its standard input, then 20 at 5000. */
    .globl _start
_start:
    mov $3, %eax /* read */
    xor %ebx, %ebx
    lea -64(%esp), %ecx
    mov $10, %edx
    int $0x80
    mov $180, %eax /* pread64 */
    mov $20, %edx
    mov $5000, %esi
    xor %edi, %edi
    int $0x80
    mov $1, %eax /* exit */
    int $0x80

    .section .note.GNU-stack, "", @progbits
