# SPDX-License-Identifier: GPL-2.0-or-later

arm_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'barrier.c',
  'firmware.c',
  'sampler.c',
  'spe.c',
  'sysregs.c',
), if_false: files('stubs.c'))

if host_os == 'linux'
  arm_ss.add(when: 'CONFIG_VPMU', if_true: files('emulator.c', 'host.c'))
endif
