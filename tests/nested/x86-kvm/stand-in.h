/*
 * A stand-in for KVM on Intel, which QEMU gets through LD_PRELOAD
 *
 * TCG has no VMX, so no emulated host can load kvm_intel.  This refuses what
 * Linux's arch/x86/kvm refuses of the PMU, of CPUID and of both filters, and
 * lets all else pass.  It has one vCPU.  With STAND_IN_OLD in the environment
 * it is like Linux 6.1, and otherwise like 6.12.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef STAND_IN_H
#define STAND_IN_H

#include <linux/kvm.h>
#include <stdbool.h>
#include <stdint.h>

#define BIT(n) (1ull << (n))
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

#define MSR_MISC_ENABLE 0x1a0
#define MSR_PERF_CAPABILITIES 0x345
#define FULL_WIDTH_WRITES BIT(13)

#define MOST_GENERAL 8
#define MOST_FIXED 3
#define FIRST_FIXED 32
#define WIDTH 48

/* A function here that returns an int gives 0 or more, or a negated errno. */

/* ioctls.c */

bool is_old(void);

/* cpuid.c */

int get_supported_cpuid(struct kvm_cpuid2 *table);
int set_cpuid(const struct kvm_cpuid2 *table);
int get_cpuid(struct kvm_cpuid2 *table);
/* All zero if the guest has no such leaf. */
struct kvm_cpuid_entry2 guest_leaf(uint32_t function, uint32_t index);

/* msrs.c */

void refresh_pmu(void);
bool read_msr(uint32_t msr, uint64_t *value);
bool write_msr(uint32_t msr, uint64_t value, bool by_host);
bool read_pmc(uint32_t index, uint64_t *value);
/* Whether KVM would run the counter that has this bit in the global control. */
bool is_counting(unsigned bit);

/* filters.c */

int set_msr_filter(const struct kvm_msr_filter *filter);
bool msr_is_filtered(uint32_t msr, uint32_t access);
int set_event_filter(const struct kvm_pmu_event_filter *filter);
bool event_is_allowed(uint64_t evtsel);
bool fixed_is_allowed(unsigned n);

/* guest.c */

extern bool has_run;
extern bool exits_on_filter;
extern struct kvm_lapic_state lapic;
extern uint64_t nmis;

int run_guest(struct kvm_run *run);

#endif
