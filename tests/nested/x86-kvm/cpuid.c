/*
 * A stand-in for KVM on Intel: CPUID
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <cpuid.h>
#include <errno.h>
#include <string.h>
#include "stand-in.h"

#define MOST_ENTRIES 256
#define HAS_VMX BIT(5)
#define HAS_RTM BIT(11)
#define HAS_PT BIT(25)
#define HAS_KVMCLOCK (BIT(0) | BIT(3))

static struct kvm_cpuid_entry2 entries[MOST_ENTRIES];
static uint32_t count;

/* The host's own leaf, as KVM cuts it down, with what TCG lacks added. */
static struct kvm_cpuid_entry2 supported_leaf(uint32_t function)
{
    struct kvm_cpuid_entry2 leaf = { .function = function };

    __cpuid_count(function, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    switch (function) {
    case 1:
        leaf.ecx |= HAS_VMX;
        break;
    case 7:
        leaf.ebx = (leaf.ebx | HAS_RTM) & ~HAS_PT;
        break;
    case 0xa:
        leaf.eax = (leaf.eax & ~0xff) | 2;
        leaf.ecx = 0;
        leaf.edx = MOST_FIXED | WIDTH << 5;
        break;
    case 0x40000001:
        leaf.eax = HAS_KVMCLOCK;
        break;
    default:
        break;
    }
    return leaf;
}

int get_supported_cpuid(struct kvm_cpuid2 *table)
{
    static const uint32_t functions[] = {
        0, 1, 7, 0xa, 0x40000001, 0x80000000, 0x80000001, 0x80000008
    };

    if (table->nent < ARRAY_SIZE(functions)) {
        return -E2BIG;
    }
    table->nent = ARRAY_SIZE(functions);
    for (unsigned i = 0; i < table->nent; i++) {
        table->entries[i] = supported_leaf(functions[i]);
    }
    return 0;
}

int set_cpuid(const struct kvm_cpuid2 *table)
{
    size_t size = table->nent * sizeof(entries[0]);

    if (table->nent > MOST_ENTRIES) {
        return -E2BIG;
    }
    if (has_run) {
        return table->nent == count && !memcmp(entries, table->entries, size)
               ? 0 : -EINVAL;
    }
    count = table->nent;
    memcpy(entries, table->entries, size);
    refresh_pmu();
    return 0;
}

int get_cpuid(struct kvm_cpuid2 *table)
{
    if (table->nent < count) {
        return -E2BIG;
    }
    memcpy(table->entries, entries, count * sizeof(entries[0]));
    if (!is_old()) {
        table->nent = count;
    }
    return 0;
}

struct kvm_cpuid_entry2 guest_leaf(uint32_t function, uint32_t index)
{
    for (unsigned i = 0; i < count; i++) {
        if (entries[i].function == function &&
            (entries[i].index == index ||
             !(entries[i].flags & KVM_CPUID_FLAG_SIGNIFCANT_INDEX))) {
            return entries[i];
        }
    }
    return (struct kvm_cpuid_entry2) {};
}
