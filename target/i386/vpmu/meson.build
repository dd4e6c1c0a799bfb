# SPDX-License-Identifier: GPL-2.0-or-later

i386_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'amd.c',
  'intel.c',
  'intel-models.c',
  'x86.c',
), if_false: files('stubs.c'))
