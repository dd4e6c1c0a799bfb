/*
 * What the hostile guest needs on Arm
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hostile-access.h"
#include "coresight-registers.h"

#define UART_DATA MMIO(0x9000000)
#define UART_FLAGS MMIO(0x9000018)
#define UART_EMPTY BIT(4)
#define GICD_ISENABLER MMIO(0x8000100)
#define GICD_ICENABLER MMIO(0x8000180)
#define OUR_INTERRUPTS (BIT(21) | BIT(IRQ_PMU) | BIT(31))

#define PAGE 4096
#define BUFFER 0x41000000
#define NESTED_STATE 0x43000000
#define CPU_CYCLES 0x11

enum {
    PMCR = SYSREG(3, 3, 9, 12, 0), PMCNTENSET, PMCNTENCLR, PMOVSCLR,
    PMUSERENR = SYSREG(3, 3, 9, 14, 0),
    PMINTENSET = SYSREG(3, 0, 9, 14, 1),
    PMEVCNTR0 = SYSREG(3, 3, 14, 8, 0),
    PMEVTYPER0 = SYSREG(3, 3, 14, 12, 0),
    PMSCR_1 = SYSREG(3, 0, 9, 9, 0), PMSICR = PMSCR_1 + 2, PMSIRR, PMSFCR,
    PMSCR_2 = SYSREG(3, 4, 9, 9, 0),
    PMSCR_12 = SYSREG(3, 5, 9, 9, 0),
    PMBLIMITR = SYSREG(3, 0, 9, 10, 0), PMBPTR, PMBSR = PMBPTR + 2,
    TRBLIMITR = SYSREG(3, 0, 9, 11, 0), TRBPTR, TRBBASER, TRBSR,
    BRBCR_1 = SYSREG(2, 1, 9, 0, 0), BRBFCR,
    BRBCR_2 = SYSREG(2, 4, 9, 0, 0),
    BRBCR_12 = SYSREG(2, 5, 9, 0, 0),
    BRB_IALL = SYSREG(1, 1, 7, 2, 4),
    TRFCR_1 = SYSREG(3, 0, 1, 2, 1),
    TRFCR_2 = SYSREG(3, 4, 1, 2, 1),
    TRFCR_12 = SYSREG(3, 5, 1, 2, 1),
    TRCPRGCTLR = TRC(0x004),
    TRCCONFIGR = TRC(0x010),
    TRCTSCTLR = TRC(0x030),
    TRCSYNCPR = TRC(0x034),
    TRCVICTLR = TRC(0x080),
    TRCVIIECTLR = TRC(0x084),
    TRCVISSCTLR = TRC(0x088),
    TRCACVR0 = TRC(0x400),
    TRCACVR1 = TRC(0x408),

    /* The CPU's own, which say who may do what. */
    OSLAR = SYSREG(2, 0, 1, 0, 4),
    CPACR = SYSREG(3, 0, 1, 0, 2),
    CONTEXTIDR = SYSREG(3, 0, 13, 0, 1),
    MDCR_EL2 = HCR_EL2 + 1, CPTR_EL2,
    VNCR_EL2 = SYSREG(3, 4, 2, 2, 0),
    HDFGRTR_EL2 = SYSREG(3, 4, 3, 1, 4), HDFGWTR_EL2,
    SCR_EL3 = SYSREG(3, 6, 1, 1, 0),
    MDCR_EL3 = SYSREG(3, 6, 1, 3, 1),
};

/* VM, IMO, DC, TGE, E2H and those of FEAT_NV */
#define HCR_CHOICES 0x2c0408001011ull
/* NS, EEL2 and FGTEn; and HCE and RW */
#define SCR_CHOICES 0x8040001
#define SCR_FIXED 0x500

const struct span spans[] = {
    { SYSREG(3, 0, 9, 9, 0), 8 }, { SYSREG(3, 0, 9, 10, 0), 8 },
    { SYSREG(3, 0, 9, 11, 0), 8 }, { SYSREG(3, 0, 9, 12, 0), 32 },
    { SYSREG(3, 3, 9, 12, 0), 32 }, { PMEVCNTR0, 32 }, { PMEVTYPER0, 32 },
    { PMSCR_2, 2 }, { PMSCR_12, 2 },
    { TRC(0), 128 }, { TRC(0x200), 7 * 128 },
    { TRFCR_1, 1 }, { TRFCR_2, 1 }, { TRFCR_12, 1 },
    { SYSREG(2, 1, 8, 0, 0), 128 + 24 }, { BRBCR_2, 1 }, { BRBCR_12, 1 },
    { BRB_IALL, 3 },
    { ETR(0), 80 }, { ETR(0x140), 1024 - 80 },
    { ETR_SIZED(0, 0x20), 1 }, { ETR_SIZED(1, 0x20), 1 },
    { ETR_SIZED(3, 0), 80 }, { ETR_SIZED(3, 0xff8), 1 },
    { OSLAR, 1 }, { CPACR, 1 }, { CONTEXTIDR, 1 }, { HCR_EL2, 3 },
    { HDFGRTR_EL2, 2 }, { SCR_EL3, 1 }, { MDCR_EL3, 1 },
    {}
};

const uintptr_t buffer = BUFFER;

/* A handler changes it, so it is volatile. */
static volatile uint64_t interrupts;
static uint64_t reload;

char get_char(void)
{
    while (UART_FLAGS & UART_EMPTY) {
        asm volatile("yield");
    }
    return (char)UART_DATA;
}

/* No trace grows by as much as a megabyte before it is set up anew. */
static uint64_t away_from_program(uint64_t address)
{
    return (uint32_t)address >= 0x40100000 && (uint32_t)address < PROGRAM_END
           ? address ^ BIT(24) : address;
}

bool write_register(unsigned level, uint64_t reg, uint64_t value)
{
    switch (reg) {
    case PMBPTR:
    case TRBPTR:
    case TRBBASER:
    case ETR(TMC_DBALO):
    case ETR_SIZED(3, TMC_DBALO):
        value = away_from_program(value);
        break;
    case HCR_EL2:
        value = (value & HCR_CHOICES) | HCR_RW;
        break;
    case SCR_EL3:
        value = (value & SCR_CHOICES) | SCR_FIXED;
        break;
    case TRCCONFIGR:
        value &= is_timeless ? ~(uint64_t)CONFIG_TIMESTAMPS : UINT64_MAX;
        break;
    case BRBCR_1:
    case BRBCR_2:
    case BRBCR_12:
        /* Freezing takes a timestamp. */
        value &= is_timeless ? ~BIT(8) : UINT64_MAX;
        break;
    case PMSCR_1:
    case PMSCR_2:
    case PMSCR_12:
        value &= is_timeless ? ~BIT(5) : UINT64_MAX;
        break;
    }
    return access_register(level, reg, &value, true);
}

static void set(uint64_t reg, uint64_t value)
{
    write_register(TOP_LEVEL, reg, value);
}

static void silence(struct frame *frame, unsigned irq)
{
    (void)frame;
    GICD_ICENABLER = irq < 32 ? BIT(irq) : 0;
}

void prepare_machine(void)
{
    /* The first 2 GiB as they are, for when HCR_EL2.VM is set. */
    static const uint64_t stage_2[512] __attribute__((aligned(PAGE))) = {
        0x4c1, 0x400004fd
    };

    prepare_levels();
    on_interrupt = silence;
    if (top_el() > 1) {
        WRITE(vtcr_el2, 0x60);
        WRITE(vttbr_el2, stage_2);
    }
    set(VNCR_EL2, NESTED_STATE);
    set(SCR_EL3, SCR_CHOICES);
    set(HCR_EL2, 0);
}

void switch_units(bool on)
{
    set(TRCPRGCTLR, on);
    set(ETR(TMC_CTL), on);
    if (!on) {
        set(TRBSR, 0);
        set(PMBSR, 0);
    }
}

static void set_counter(unsigned n, uint64_t type, uint64_t period)
{
    set(PMEVTYPER0 + n, type);
    set(PMEVCNTR0 + n, -period);
    set(PMOVSCLR, UINT32_MAX);
    set(PMINTENSET, BIT(n));
    set(PMCNTENSET, BIT(n));
    GICD_ISENABLER = OUR_INTERRUPTS;
}

static void set_buffers(uint64_t base, uint64_t size, uint64_t mode)
{
    switch_units(false);
    set(TRBBASER, base);
    set(TRBPTR, base + (mode == TRBE_CIRCULAR ? 0 : size - random_below(400)));
    set(TRBLIMITR, (base + size) | mode | TRBE_ENABLE);
    set(PMBPTR, base + size / 2);
    set(PMBLIMITR, (base + size) | 1);
    set(ETR(TMC_DBALO), base);
    set(ETR(TMC_DBAHI), base >> 32);
    set(ETR(TMC_RSZ), mode == TRBE_CIRCULAR ? size / 4 : random_below(40));
}

static void give_el1_everything(void)
{
    set(SCR_EL3, SCR_CHOICES);
    set(MDCR_EL3, BIT(17));
    set(HCR_EL2, 0);
    set(MDCR_EL2, 0x300309f);
    set(CPTR_EL2, 0);
    set(HDFGRTR_EL2, 0);
    set(HDFGWTR_EL2, 0);
    set(CPACR, 0);
    set(OSLAR, 0);
    set(PMUSERENR, 0xf);
}

void start_units(void)
{
    give_el1_everything();
    set_buffers(BUFFER, BUFFER_SIZE, TRBE_CIRCULAR);
    set(TRCCONFIGR, CONFIG_CONTEXT_IDS | CONFIG_TIMESTAMPS);
    set(TRCVICTLR, EVENT_ALWAYS | VIEW_STARTED);
    set(TRCVIIECTLR, 0);
    set(TRCVISSCTLR, 0);
    set(TRFCR_1, TRACE_EL0 | TRACE_OWN_LEVEL);
    set(TRFCR_2, TRACE_EL0 | TRACE_OWN_LEVEL);
    set(PMSFCR, 0);
    set(PMSIRR, 256);
    set(PMSICR, 0);
    set(PMSCR_1, 0x7b);
    set(PMSCR_2, 0x7b);
    set(BRBCR_1, 0xc0001b);
    set(BRBCR_2, 0xc0001b);
    set(BRBFCR, 0x7e0000);
    switch_units(true);

    set_counter(0, CPU_CYCLES | ALSO_EL2, 1000);
    set(PMCNTENSET, CYCLE_COUNTER);
    set(PMCR, PMCR_E);
}

static void start_odd_trace(void)
{
    /* RAM, its end, flash, a device, nothing, and the end of all addresses. */
    static const uint64_t bases[] = {
        BUFFER, BUFFER, BUFFER, BUFFER, BUFFER, 0x48000000 - PAGE, 0, TMC,
        0x9e00000, -2ull * PAGE,
    };
    uint64_t base = bases[random_below(ARRAY_SIZE(bases))];
    uint64_t size = (1 + random_below(2)) * PAGE;

    set_buffers(base, size, random_below(0) & (TRBE_CIRCULAR | TRBE_PHYSICAL));
    set(TRCCONFIGR, random_below(0));
    set(TRCTSCTLR, random_below(4));
    set(TRCSYNCPR, random_below(12));
    set(TRCACVR0, ADDRESS(work_loop) + random_below(60));
    set(TRCACVR1, ADDRESS(work_loop) + random_below(600));
    set(TRCVIIECTLR, random_below(3) ? 0 : random_below(0));
    set(TRCVISSCTLR, random_below(3) ? 0 : random_below(0));
    set(PMSICR, random_below(8));
    switch_units(true);
}

void provoke(void)
{
    unsigned n = random_below(8);

    switch (random_below(6)) {
    case 0:
    case 1:
        start_odd_trace();
        break;
    case 2:
        set(HCR_EL2, random_below(0));
        set(MDCR_EL2, random_below(0));
        take_interrupts();
        break;
    default:
        /* Any common event, under any filter. */
        set_counter(n, random_below(0) & 0xfc00003f,
                    random_below(BIT(random_below(12))));
    }
}

static void on_sample(struct frame *frame, unsigned irq)
{
    if (irq != IRQ_PMU) {
        silence(frame, irq);
        return;
    }
    interrupts++;
    WRITE(pmovsclr_el0, UINT32_MAX);
    WRITE(pmevcntr0_el0, reload);
}

/* Only for a machine that starts at EL1. */
uint64_t sample(uint64_t period, bool everywhere, uint64_t passes)
{
    interrupts = 0;
    reload = -period;
    on_interrupt = on_sample;
    set(PMCNTENCLR, UINT32_MAX);
    set(PMCR, PMCR_E | PMCR_LP);
    set_counter(0, CPU_CYCLES | (everywhere ? 0 : NOT_EL1), period);
    work(USER_LEVEL, passes);
    take_interrupts();
    set(PMCNTENCLR, UINT32_MAX);
    on_interrupt = silence;
    return interrupts;
}
