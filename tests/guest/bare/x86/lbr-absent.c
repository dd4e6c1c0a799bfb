/*
 * With no LBR, nothing may tell of one
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"

#define DEBUGCTL 0x1d9
#define CAPABILITIES 0x345

void run_tests(void)
{
    EXPECT(cpuid(0).eax >= 7 && (cpuid(7).edx & BIT(19)), false);
    EXPECT(cpuid(0).eax >= 0x1c && cpuid(0x1c).eax, false);
    EXPECT(rdmsr(CAPABILITIES) & 0x3f, 0);
    wrmsr(DEBUGCTL, BIT(11) | BIT(0));
    EXPECT(rdmsr(DEBUGCTL), 0);
}
