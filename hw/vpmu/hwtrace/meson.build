# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'aux-ring.c',
  'code-versions.c',
  'debug-store.c',
  'flow.c',
  'guest-ram.c',
))

subdir('brbe')
subdir('coresight')
subdir('lbr')
subdir('pt')
subdir('spe')
