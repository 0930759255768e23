/* Loads from a mapped file with SVE, whatever the length of its vectors. */
/* Build with: -march=armv8-a+sve -fno-tree-vectorize */
#include "features.h"

#include <arm_sve.h>
#include <sys/prctl.h>

static const uint8_t *start(void)
{
    need(HWCAP_SVE);
    return (const uint8_t *)map_data(PROT_READ, MAP_PRIVATE);
}

static void show_bytes(svuint8_t bytes)
{
    show(svaddv(svptrue_b8(), svmul_x(svptrue_b8(), bytes, svindex_u8(1, 2))));
}

/* Returns how many loads that took. The sum stays in a vector while new records are begun. */
__attribute__((noinline)) static long sum_bytes(const uint8_t *bytes, long count)
{
    svuint8_t sum = svindex_u8(3, 5);
    for (long i = 0; i < count; i += svcntb())
        sum = svadd_x(svptrue_b8(), sum, svld1(svwhilelt_b8(i, count), bytes + i));
    show_bytes(sum);
    return (count + svcntb() - 1) / svcntb();
}

static void a_loop_with_a_short_end(void)
{
    long loads = sum_bytes(start() + 3, 20001);
    expect("load", 3, 20001);
    expect_loads(loads);
}

static void the_length_changes(void)
{
    const uint8_t *map = start();
    long loads = 0;
    for (long length = 16, at = 0; length <= 256; length *= 2, at += 5000) {
        MUST(prctl(PR_SVE_SET_VL, length) > 0);
        loads += sum_bytes(map + at, 4000);
        expect("load", at, 4000);
    }
    expect_loads(loads);
}

static void each_run_of_lanes_is_a_load(void)
{
    const uint8_t *map = start();
    show_bytes(svreinterpret_u8(svld1ub_u32(svdupq_b32(1, 1, 0, 1) /* and so on */, map + 1000)));
    show_bytes(svld1(svpfalse(), map + 2000));
    for (long lane = 0; lane < (long)svcntw(); lane++)
        if (lane % 4 != 2)
            expect("load", 1000 + lane, 1);
    expect_loads(svcntw() / 4 + 1);
}

static void structures_and_broadcasts(void)
{
    const uint8_t *map = start();
    show_bytes(svget3(svld3(svwhilelt_b8(0, 5), map + 100), 2));
    show_bytes(svld1rq(svwhilelt_b8(0, 7), map + 200));
    __asm__ volatile("ptrue p0.b\n ld1rh z0.s, p0/z, [%0, #6]\n ldr z0, [%0, #2, mul vl]\n"
                     "ldr p0, [%0, #-1, mul vl]"
                     :
                     : "r"(map + 1000)
                     : "z0", "p0", "memory");
    expect("load", 100, 15);
    expect("load", 200, 7);
    expect("load", 1006, 2);
    expect("load", 1000 + 2 * svcntb(), svcntb());
    expect("load", 1000 - svcntd(), svcntd());
    expect_loads(5);
}

static void a_gather_from_the_file_and_elsewhere(void)
{
    static const int16_t elsewhere = -5;
    const uint8_t *map = start();
    svuint64_t addresses = svdupq_u64((uintptr_t)&elsewhere, (uintptr_t)map + 70001);
    for (int i = 0; i < 50; i++)
        show_bytes(svreinterpret_u8(svld1sh_gather_s64(svwhilelt_b64(0, 2), addresses)));
    expect("load", 70001, 2);
    expect_loads(50);
}

static void a_scatter(void)
{
    need(HWCAP_SVE);
    char *map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    svst1_scatter_index(svwhilelt_b32(0, 3), (uint32_t *)map, svindex_s32(0, 3000),
                        svindex_u32(7, 1));
    show(load8(map + 24000));
    expect("load", 24000, 8);
    expect_loads(1);
}

/* It runs up to a page that cannot be read. */
static void first_fault_loads(void)
{
    const uint8_t *map = start();
    long length = 0;
    uint64_t sum = 0;
    MUST(mprotect((void *)(map + 2 * PAGE), PAGE, PROT_NONE) == 0);
    while (length < PAGE + 45) {
        svsetffr();
        svuint8_t bytes = svldff1(svptrue_b8(), map + PAGE - 45 + length);
        svbool_t loaded = svrdffr();
        sum += svaddv(loaded, bytes);
        length += svcntp_b8(loaded, loaded);
    }
    show(sum + length);
    expect("load", PAGE - 45, PAGE + 45);
}

static void disabled_lanes_may_lie_anywhere(void)
{
    const uint8_t *map = start();
    MUST(munmap((void *)(map + PAGE), PAGE) == 0);
    show_bytes(svld1(svwhilelt_b8(0, 3), map + PAGE - 3));
    show_bytes(svld1(svnot_z(svwhilelt_b8(0, 9), svwhilelt_b8(0, 4)), map + 2 * PAGE - 4));
    expect("load", PAGE - 3, 3);
    expect("load", 2 * PAGE, 5);
    expect_loads(2);
}

CASES(CASE(a_loop_with_a_short_end), CASE(the_length_changes), CASE(each_run_of_lanes_is_a_load),
      CASE(structures_and_broadcasts), CASE(a_gather_from_the_file_and_elsewhere), CASE(a_scatter),
      CASE(first_fault_loads), CASE(disabled_lanes_may_lie_anywhere))
