# SPDX-License-Identifier: GPL-2.0-or-later

arm_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'etr.c',
  'outside.c',
  'tmc.c',
  'trace-config.c',
  'trace-cpu.c',
  'trace-sysregs.c',
  'trace-unit.c',
  'trbe.c',
))
