# SPDX-License-Identifier: GPL-2.0-or-later

arm_ss.add(when: ['CONFIG_TCG', 'TARGET_AARCH64'], if_true: files('a64-classes.c'))
arm_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'arm.c',
  'board.c',
  'event-names.c',
  'exceptions.c',
  'pmuv3.c',
  'sysregs.c',
  'virtual-buffer.c',
))
arm_ss.add(when: ['CONFIG_VPMU', 'CONFIG_KVM'], if_true: files('kvm.c'))

subdir('coresight')
subdir('spe')
