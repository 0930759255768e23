/* The ways into a loop and out of it, and whether they pay. */
#include "arch/x86_64/translate/loop.h"

#include "arch/page.h"

enum {
    VISITS_BEFORE_A_PLAN = 2,
    VISITS_BETWEEN_TRIES = 16, /* of a loop that has not paid */
    ENTRY_COST = 24,           /* in the loads that must be spared their checks to make up for it */
    ROUNDS_OF_SETTING_UP = 4,  /* and for each site, as much as so many of its checks */
    MOST_CREDIT = 16 * ENTRY_COST,
    /* Signals and the clock wait for a loop. */
    MOST_INSTRUCTIONS = 1 << 16,
    LONGEST_WAY = 1 << 20,
};

/* No address has this bit. */
static const uint64_t POISON = UINT64_C(1) << 63;

static enum gpr pacer_of(const struct loop *loop)
{
    return __builtin_ctz(loop->moving);
}

bool loop_is_due(struct block *block)
{
    return !block->loop && !block->is_no_loop && ++block->visits >= VISITS_BEFORE_A_PLAN;
}

void loop_translate(struct translator *translator, struct block *block)
{
    struct tables *tables = translator->tables;
    struct loop *loop = &tables->loops.all[tables->loops.count];
    struct loop_plan plan;
    block->is_no_loop = !loop_plan(translator, block->address, &plan, loop) ||
                        !(loop->code = loop_emit(translator, block, &plan, pacer_of(loop)));
    if (block->is_no_loop)
        return;
    loop->credit = ENTRY_COST;
    tables->loops.step_count += loop->step_count;
    block->loop = ++tables->loops.count;
}

/* Works out each step's value. registers[GPR_NONE] is 0. */
static inline void run_round(const struct loop *loop, uint64_t *registers, uint64_t *values)
{
    FOR_EACH_IN(step, loop->steps, loop->step_count) {
        const struct sum *sum = &step->sum;
        *values = registers[sum->base] + registers[sum->index] * sum->scale + sum->constant;
        if (step->to != GPR_NONE)
            registers[step->to] = *values;
        values++;
    }
}

/* What happens in each round from now on. */
struct outlook {
    uint64_t firsts[MOST_LOOP_STEPS], seconds[MOST_LOOP_STEPS];
    int64_t pace;
};

/* Sums are linear, so registers that move alike in two rounds do so in all. */
static bool look_ahead(const struct loop *loop, const uint64_t *now, struct outlook *outlook)
{
    uint64_t with_none[1 + GPR_COUNT], *registers = with_none + 1, moves[GPR_COUNT];
    registers[GPR_NONE] = 0;
    for (size_t reg = 0; reg < GPR_COUNT; reg++)
        registers[reg] = now[reg];
    run_round(loop, registers, outlook->firsts);
    for (unsigned left = loop->moving; left; left &= left - 1)
        moves[__builtin_ctz(left)] = registers[__builtin_ctz(left)] - now[__builtin_ctz(left)];
    run_round(loop, registers, outlook->seconds);
    for (unsigned left = loop->moving; left; left &= left - 1) {
        unsigned reg = __builtin_ctz(left);
        if (registers[reg] != now[reg] + 2 * moves[reg])
            return false;
    }
    outlook->pace = moves[pacer_of(loop)];
    return outlook->pace && outlook->pace == (int32_t)outlook->pace;
}

/* Of these rounds, those in which a value that begins at `place` stays below `room`. */
static inline uint64_t rounds_within(uint64_t rounds, uint64_t place, int64_t stride, uint64_t room)
{
    if (place >= room || stride != (int32_t)stride)
        return 0;
    uint64_t way = MIN(stride < 0 ? place : room - 1 - place, LONGEST_WAY),
             step = stride < 0 ? -stride : stride;
    return rounds && step * (rounds - 1) > way ? way / step + 1 : rounds;
}

/* The code may be mapped a second time, so a store must miss its place in every page. */
static uint64_t rounds_off_code(uint64_t rounds, uint64_t from_code, int64_t stride,
                                size_t code_size, size_t store_size)
{
    const int64_t page = SMALLEST_PAGE_SIZE;
    if (code_size + store_size > SMALLEST_PAGE_SIZE)
        return 0;
    return rounds_within(rounds, (from_code - code_size) % page, stride % page,
                         page - code_size - store_size + 1);
}

/* Returns how many rounds may run, having noted the displacements and the runs. */
static uint64_t check_rounds(struct translator *translator, const struct block *block,
                             const struct loop *loop, const struct outlook *outlook)
{
    struct running_loop *running = &translator->tables->loops.running;
    uint64_t tank = translator->pace.tank;
    uint64_t rounds = MIN(tank * tank / 16, MOST_INSTRUCTIONS / loop->instruction_count);
    size_t sites = 0;
    bool is_guarded = false;
    running->run_count = 0;
    for (size_t i = 0; i < loop->step_count && rounds > 1; i++) {
        const struct loop_step *step = &loop->steps[i];
        uint64_t first = outlook->firsts[i];
        int64_t stride = outlook->seconds[i] - first;
        if (step->sum.is_narrow)
            rounds = rounds_within(rounds, first, stride, INT32_MAX);
        if (step->store_size)
            rounds = rounds_off_code(rounds, first - block->address, stride, loop->size,
                                     step->store_size);
        struct site *site = step->site;
        if (!site)
            continue;
        const struct window *window = site_window(translator, site, first);
        if (!window)
            return 0;
        rounds = rounds_within(rounds, first - window->start, stride, window->room);
        is_guarded |= window->displacement != 0;
        running->runs_before[sites] = running->run_count;
        running->displacements[sites++] = window->displacement + step->sum.constant;
        if (window == &site->counted)
            running->runs[running->run_count++] = (struct loop_run){
                &site->strand, site_source(translator, site), first + site->to_offset, stride};
    }
    running->site_count = sites;
    return is_guarded ? rounds & -rounds_in_a_turn(loop->instruction_count) : 0;
}

static bool begin(struct translator *translator, const struct block *block, struct loop *loop)
{
    struct running_loop *running = &translator->tables->loops.running;
    struct journal *journal = &translator->tables->journal;
    const uint64_t *registers = translator->machine.program.registers;
    struct outlook outlook;
    if (!look_ahead(loop, registers, &outlook))
        return false;
    uint64_t rounds = check_rounds(translator, block, loop, &outlook);
    /* Either this sees the flag, or the poison comes after the displacements. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    uint64_t start = registers[pacer_of(loop)];
    if (rounds <= 1 || __atomic_load_n(&translator->machine.stale, __ATOMIC_RELAXED) ||
        !journal_begin_loop(journal, translator->recorder, running->runs, running->run_count,
                            start - outlook.pace, outlook.pace))
        return false;
    running->negated_end = -(start + rounds * outlook.pace);
    running->mark = (uint8_t *)journal->record + offsetof(struct trace_journal, loop_mark);
    running->loop = loop;
    return true;
}

static struct loop *loop_of(struct translator *translator, const struct block *block)
{
    return block->loop ? &translator->tables->loops.all[block->loop - 1] : NULL;
}

static void add_credit(struct loop *loop, int64_t loads)
{
    loop->credit = MAX(MIN(loop->credit + loads, MOST_CREDIT), 0);
}

const uint8_t *loop_enter(struct translator *translator, struct block *block)
{
    struct loop *loop = loop_of(translator, block);
    if (!loop || (!loop->credit && ++block->visits % VISITS_BETWEEN_TRIES))
        return NULL;
    if (begin(translator, block, loop))
        return loop->code;
    add_credit(loop, -ENTRY_COST);
    return NULL;
}

/* A jump over no distance falls into the call-out that follows it. */
void loop_aim_branch(struct translator *translator, const struct block *block, uint8_t *place)
{
    const struct loop *loop = loop_of(translator, block);
    int32_t distance;
    memcpy(&distance, place, sizeof distance);
    bool pays = loop && loop->credit;
    if (pays != (distance == 0))
        retarget(place, pays ? place + sizeof distance : block->code);
}

void loop_end(struct translator *translator, size_t sites_reached)
{
    struct running_loop *running = &translator->tables->loops.running;
    struct loop *loop = running->loop;
    if (!loop)
        return;
    running->loop = NULL;
    uint32_t rounds =
        journal_end_loop(&translator->tables->journal, running->runs, running->run_count,
                         sites_reached < running->site_count ? running->runs_before[sites_reached]
                                                             : running->run_count);
    bool did_pay = loop->credit > MOST_CREDIT / 2;
    add_credit(loop, ((int64_t)rounds - ROUNDS_OF_SETTING_UP) * running->site_count - ENTRY_COST);
    bool pays = loop->credit > MOST_CREDIT / 2;
    FOR_EACH_IN(run, running->runs, running->run_count) {
        /* Or the round before it is entered would take a call-out for each site. */
        if (pays || did_pay)
            strand_prefer_singles(run->strand, pays);
        site_count_inline(translator,
                          (struct site *)((char *)run->strand - offsetof(struct site, strand)));
    }
    translator->machine.fuel -= rounds;
    translator->machine.accessed = true;
}

/* A check at each site would cost as much as all else there, so its next access faults instead. */
void loop_interrupt(struct translator *translator)
{
    FOR_EACH_IN(displacement, translator->tables->loops.running.displacements, MOST_LOOP_SITES)
        __atomic_store_n(displacement, POISON, __ATOMIC_RELEASE);
}
