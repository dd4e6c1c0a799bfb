# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'branches.c',
  'cores.c',
  'estimate.c',
  'memory.c',
  'notes.c',
  'parameters.c',
  'pipeline.c',
  'sums.c',
  'timed-cpu.c',
  'top-down.c',
  'uops.c',
))
