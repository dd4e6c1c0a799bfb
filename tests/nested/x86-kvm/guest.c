/*
 * A stand-in for KVM on Intel: a guest that does as it is told
 *
 * A command is a line with a letter and two numbers, as for the bare guest.
 * The answer is a number, or -1 for #GP.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "stand-in.h"

#define CHANNEL 4
#define POLL_MS 20
#define APIC_LVTPC 0x340

bool has_run;
bool exits_on_filter;
struct kvm_lapic_state lapic;
uint64_t nmis;

static bool awaits_msr;
static uint64_t spins;

static void answer(bool succeeds, uint64_t value)
{
    dprintf(CHANNEL, succeeds ? "%" PRIu64 "\n" : "-%" PRIu64 "\n",
            succeeds ? value : 1);
}

/* Returns whether QEMU must take over. */
static bool access_msr(struct kvm_run *run, bool writes, uint32_t msr,
                       uint64_t value)
{
    if (!msr_is_filtered(msr, writes ? KVM_MSR_FILTER_WRITE
                                     : KVM_MSR_FILTER_READ)) {
        bool succeeds = writes ? write_msr(msr, value, false)
                               : read_msr(msr, &value);

        answer(succeeds, value);
    } else if (exits_on_filter) {
        run->exit_reason = writes ? KVM_EXIT_X86_WRMSR : KVM_EXIT_X86_RDMSR;
        run->msr = (typeof(run->msr)) {
            .reason = KVM_MSR_EXIT_REASON_FILTER, .index = msr, .data = value
        };
        awaits_msr = true;
    } else {
        answer(false, 0);
    }
    return awaits_msr;
}

static uint64_t take_number(const char **text)
{
    uint64_t number = 0;

    for (char digit; (digit = *(*text)++) >= '0';) {
        number = number * 10 + digit - '0';
    }
    return number;
}

static bool obey(struct kvm_run *run, const char *line)
{
    const char *rest = line + 1;
    uint64_t first = take_number(&rest);
    uint64_t second = take_number(&rest);
    struct kvm_cpuid_entry2 leaf = guest_leaf(first, second / 4);
    const uint32_t words[] = { leaf.eax, leaf.ebx, leaf.ecx, leaf.edx };
    bool succeeds = true;

    switch (line[0]) {
    case 'r':
    case 'w':
        return access_msr(run, line[0] == 'w', first, second);
    case 'l':
        spins = first;
        return false;
    case 'p':
        succeeds = read_pmc(first, &second);
        break;
    case 'c':
        second = words[second % 4];
        break;
    case 'v':
        memcpy(lapic.regs + APIC_LVTPC, &first, sizeof(uint32_t));
        break;
    case 'n':
        second = nmis;
        break;
    case 'k':
        second = is_counting(first);
        break;
    default:
        abort();
    }
    answer(succeeds, second);
    return false;
}

static bool is_kicked(const struct kvm_run *run)
{
    return __atomic_load_n(&run->immediate_exit, __ATOMIC_RELAXED);
}

int run_guest(struct kvm_run *run)
{
    has_run = true;
    if (awaits_msr) {
        awaits_msr = false;
        answer(!run->msr.error, run->msr.data);
    }
    while (!is_kicked(run)) {
        struct pollfd channel = { CHANNEL, POLLIN, 0 };
        char line[64] = "";

        if (spins) {
            if (!--spins) {
                answer(true, 0);
            }
        } else if (poll(&channel, 1, POLL_MS) > 0 &&
                   read(CHANNEL, line, sizeof(line) - 1) > 0 &&
                   obey(run, line)) {
            return 0;
        }
    }
    run->exit_reason = KVM_EXIT_INTR;
    return -EINTR;
}
