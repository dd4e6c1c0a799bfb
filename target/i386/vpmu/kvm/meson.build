# SPDX-License-Identifier: GPL-2.0-or-later

i386_ss.add(when: ['CONFIG_VPMU', 'CONFIG_KVM'], if_true: files(
  'filter.c',
  'registers.c',
  'shape.c',
  'traps.c',
), if_false: files('stubs.c'))
