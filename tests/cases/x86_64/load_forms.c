/* Loads from a mapped file: instruction forms. */
#include "case.h"
#include <immintrin.h>

static char copy[200000];

static void each_width(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = *(volatile uint8_t *)(map + 1) + *(volatile uint16_t *)(map + 10) +
                   *(volatile uint32_t *)(map + 20) + load8(map + 30);
    __m128i vector;
    __asm__ volatile("movdqu 100(%1), %0" : "=x"(vector) : "r"(map) : "memory");
    __asm__ volatile("comisd 200(%1), %0" : : "x"(vector), "r"(map) : "cc", "memory");
    show(sum + _mm_cvtsi128_si64(vector));
    expect("load", 1, 1);
    expect("load", 10, 2);
    expect("load", 20, 4);
    expect("load", 30, 8);
    expect("load", 100, 16);
    expect("load", 200, 8);
    expect_loads(6);
}

static void destination_is_the_base(void)
{
    char *value = map_data(PROT_READ, MAP_PRIVATE);
    __asm__ volatile("mov 8(%0,%1,4), %0" : "+r"(value) : "r"(10L) : "memory");
    show((uint64_t)value);
    expect("load", 48, 8);
    expect_loads(1);
}

static void carry_flag_survives(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = 0, count = 5000;
    __asm__ volatile("clc\n1: adc (%1), %0\n lea 8(%1), %1\n dec %2\n jnz 1b"
                     : "+r"(sum), "+r"(map), "+r"(count)
                     :
                     : "cc", "memory");
    show(sum);
    expect("load", 0, 40000);
    expect_loads(5000);
}

static void rep_movsb(void)
{
    char *from = map_data(PROT_READ, MAP_PRIVATE) + 1000, *to = copy;
    size_t count = 30000;
    __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
    show(load8(copy + 29000));
    expect("load", 1000, 30000);
}

__attribute__((target("avx2"))) static void avx2_gather(void)
{
    if (!__builtin_cpu_supports("avx2"))
        _exit(EXIT_SKIP);
    __m256i got = _mm256_i64gather_epi64((long long *)map_data(PROT_READ, MAP_PRIVATE),
                                         _mm256_set_epi64x(90000, 5000, 100, 3), 8);
    show(_mm256_extract_epi64(got, 0) ^ _mm256_extract_epi64(got, 3));
    expect("load", 24, 8);
    expect("load", 800, 8);
    expect("load", 40000, 8);
    expect("load", 720000, 8);
}

__attribute__((target("avx512bw"))) static void avx512_masked(void)
{
    if (!__builtin_cpu_supports("avx512bw"))
        _exit(EXIT_SKIP);
    __m512i got = _mm512_maskz_loadu_epi8(0xff0, map_data(PROT_READ, MAP_PRIVATE) + 1000);
    show(_mm512_reduce_add_epi64(got));
    expect("load", 1004, 8);
}

CASES(CASE(each_width), CASE(destination_is_the_base), CASE(carry_flag_survives), CASE(rep_movsb),
      CASE(avx2_gather), CASE(avx512_masked))
