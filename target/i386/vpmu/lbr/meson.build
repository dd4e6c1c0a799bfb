# SPDX-License-Identifier: GPL-2.0-or-later

i386_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'amd.c',
  'arch.c',
  'lbr.c',
  'legacy.c',
))
