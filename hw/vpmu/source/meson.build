# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'fall-back.c',
  'none.c',
  'source.c',
))

subdir('host')
subdir('kvm')
subdir('tcg')
