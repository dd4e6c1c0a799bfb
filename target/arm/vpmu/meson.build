# SPDX-License-Identifier: GPL-2.0-or-later

arm_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'arm.c',
  'event-names.c',
  'pmuv3.c',
  'sysregs.c',
  'view.c',
))

subdir('brbe')
subdir('coresight')
subdir('hwtrace')
subdir('kvm')
subdir('spe')
subdir('tcg')
