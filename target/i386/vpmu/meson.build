# SPDX-License-Identifier: GPL-2.0-or-later

i386_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'amd.c',
  'intel.c',
  'intel-models.c',
  'interrupts.c',
  'lbr-arch.c',
  'lbr-legacy.c',
  'pt.c',
  'x86.c',
), if_false: files('stubs.c'))
i386_ss.add(when: ['CONFIG_VPMU', 'CONFIG_KVM'], if_true: files(
  'kvm-filter.c',
  'kvm-registers.c',
  'kvm-shape.c',
  'kvm-traps.c',
), if_false: files('kvm-stubs.c'))
