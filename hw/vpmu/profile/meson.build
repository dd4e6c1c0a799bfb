# SPDX-License-Identifier: GPL-2.0-or-later

if 'CONFIG_TCG' not in config_all_accel
  subdir_done()
endif

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'graph.c',
  'link.c',
  'perf-ring.c',
  'report.c',
  'stack.c',
  'tasks.c',
))
system_ss.add(when: ['CONFIG_VPMU', 'CONFIG_PCI'], if_true: files('device.c'))
