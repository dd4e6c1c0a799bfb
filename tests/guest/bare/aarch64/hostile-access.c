/*
 * Reaching any of Arm's registers by its number, from any exception level
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hostile-access.h"
#include "coresight-registers.h"

#define SPSR_AARCH32_EL1 0x1d3
#define SPSR_EL2_MASKED 0x3c9
#define SPSR_NO_INTERRUPTS 0xc0

#define RET 0xd65f03c0
#define A32_RETURN 0xe12fff1e
/* No A64 register has this number, so it stands for A32's 64-bit PMCCNTR. */
#define A32_WIDE_PMCCNTR SYSREG(3, 3, 9, 13, 3)

struct request {
    const uint32_t *stub;
    uint64_t value;
    uint64_t succeeded;
    uint64_t address;
};

/* Each is an access and a return, indexed by whether it is A32, and a write. */
typedef uint32_t Stubs[2][2][2];
#define STUB_COUNT 0x8000

/* From USER_LEVEL on. */
static const struct {
    unsigned el;
    unsigned spsr;
} lower_levels[] = {
    { 0, SPSR_EL0 }, { 0, SPSR_AARCH32_USER },
    { 1, SPSR_EL1_MASKED }, { 1, SPSR_AARCH32_EL1 }, { 2, SPSR_EL2_MASKED },
};

static bool is_below;

unsigned top_el(void)
{
    return READ(currentel) >> 2;
}

unsigned level_count(void)
{
    return top_el() == 3 ? 6 : 1 + 2 * top_el();
}

static unsigned el_of(unsigned level)
{
    return level == TOP_LEVEL ? top_el() : lower_levels[level - 1].el;
}

static bool is_a32(unsigned level)
{
    return level != TOP_LEVEL &&
           (lower_levels[level - 1].spsr & SPSR_AARCH32_USER);
}

static void skip_or_leave(struct frame *frame, unsigned class)
{
    (void)class;
    if (is_below) {
        leave_lower();
    }
    frame->pc += 4;
}

void prepare_levels(void)
{
    on_exception = skip_or_leave;
    if (top_el() == 2) {
        WRITE(vbar_el1, ADDRESS(leave_by_hvc));
    } else if (top_el() == 3) {
        WRITE(vbar_el1, ADDRESS(leave_by_smc));
        WRITE(vbar_el2, ADDRESS(leave_by_smc));
    }
}

static void descend(unsigned level, uintptr_t code, uint64_t argument)
{
    bool narrows_el1 = is_a32(level) && el_of(level) == 1;

    if (narrows_el1) {
        WRITE(hcr_el2, READ(hcr_el2) & ~HCR_RW);
    }
    is_below = true;
    /* Only the top level has a handler that can silence one. */
    enter_lower(code, argument, lower_levels[level - 1].spsr |
                                (top_el() > 1 ? SPSR_NO_INTERRUPTS : 0));
    is_below = false;
    if (narrows_el1) {
        WRITE(hcr_el2, READ(hcr_el2) | HCR_RW);
    }
}

void work(unsigned level, uint64_t passes)
{
    if (level == TOP_LEVEL) {
        ((void (*)(uint64_t))ADDRESS(work_loop))(passes);
    } else {
        descend(level, is_a32(level) ? ADDRESS(a32_work_and_leave)
                                     : ADDRESS(work_and_leave), passes);
    }
}

static bool is_etr(uint64_t reg)
{
    return reg >= ETR_SIZED(0, 0);
}

static bool has_a32_name(uint64_t reg)
{
    uint64_t first = reg & ~0x7full;

    return first == SYSREG(3, 0, 9, 0, 0) || first == SYSREG(3, 3, 9, 0, 0) ||
           first == SYSREG(3, 3, 14, 0, 0);
}

static uint32_t a64_access(uint64_t reg, bool is_write)
{
    if (is_etr(reg)) {
        return (reg >> 10 & 3) << 30 | 0x39000040 | !is_write << 22;
    }
    return 0xd5000000 | !is_write << 21 | reg << 5;
}

static uint32_t a32_access(uint64_t reg, bool is_write)
{
    if (reg == A32_WIDE_PMCCNTR) {
        return 0xec432f09 | !is_write << 20;
    }
    return 0xee002f10 | !is_write << 20 | (reg >> 7 & 15) << 16 |
           (reg & 7) << 5 | (reg >> 3 & 15);
}

static const uint32_t *stub_for(uint64_t reg, bool a32, bool is_write)
{
    /* The ETR's take the place of registers that we leave alone. */
    unsigned index = is_etr(reg) ? reg >> 10 & 3 : reg % STUB_COUNT;
    uint32_t *stub = ((Stubs *)PROGRAM_END - STUB_COUNT)[index][a32][is_write];

    if (!stub[0]) {
        stub[0] = a32 ? a32_access(reg, is_write) : a64_access(reg, is_write);
        stub[1] = a32 ? A32_RETURN : RET;
        asm volatile("dsb sy; ic iallu; dsb sy; isb" : : : "memory");
    }
    return stub;
}

bool access_register(unsigned level, uint64_t reg, uint64_t *value,
                     bool is_write)
{
    struct request r = { .value = *value, .address = TMC + reg % 1024 * 4 };
    uint64_t before = traps;

    if (is_a32(level) && !has_a32_name(reg)) {
        return false;
    }
    r.stub = stub_for(reg, is_a32(level), is_write);
    if (level == TOP_LEVEL) {
        ((void (*)(struct request *))ADDRESS(carry_out))(&r);
        r.succeeded = traps == before;
    } else {
        descend(level, is_a32(level) ? ADDRESS(a32_carry_out_and_leave)
                                     : ADDRESS(carry_out_and_leave),
                (uintptr_t)&r);
    }
    *value = r.value;
    return r.succeeded;
}

bool read_register(unsigned level, uint64_t reg, uint64_t *value)
{
    *value = 0;
    return access_register(level, reg, value, false);
}

/* Under FEAT_NV2, EL1's access to a register of EL2 may go to memory. */
bool may_reach(unsigned level, uint64_t reg)
{
    unsigned op1 = reg >> 11 & 7;

    return is_etr(reg) || is_a32(level) || op1 == 3 ||
           el_of(level) >= (op1 == 6 ? 3 : 1);
}
