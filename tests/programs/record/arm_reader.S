/* The same as i386_reader.S, for 32-bit Arm. A 64-bit compiler lays it out as a whole ELF file. */
    .equ BASE, 0x10000
start:
    .byte 0x7f, 'E', 'L', 'F', 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0
    .short 2, 40 /* an executable, for Arm */
    .long 1, BASE + code - start, segment - start, 0, 0x05000000 /* EABI 5 */
    .short segment - start, code - segment, 1, 0, 0, 0
segment:
    .long 1, 0, BASE, BASE, end - start, end - start, 5, BASE
code:
    .long 0xe3a07003 /* mov r7, #3: read */
    .long 0xe3a00000 /* mov r0, #0 */
    .long 0xe24d1040 /* sub r1, sp, #64 */
    .long 0xe3a0200a /* mov r2, #10 */
    .long 0xef000000 /* svc #0 */
    .long 0xe3a070b4 /* mov r7, #180: pread64 */
    .long 0xe3a00000 /* mov r0, #0 */
    .long 0xe3a02014 /* mov r2, #20 */
    .long 0xe3014388 /* movw r4, #5000 */
    .long 0xe3a05000 /* mov r5, #0 */
    .long 0xef000000 /* svc #0 */
    .long 0xe3a07001 /* mov r7, #1: exit */
    .long 0xe3a00000 /* mov r0, #0 */
    .long 0xef000000 /* svc #0 */
end:
