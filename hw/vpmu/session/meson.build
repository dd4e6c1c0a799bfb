# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'branches.c',
  'config.c',
  'perf-data.c',
  'recorder.c',
  'sample-ring.c',
  'session.c',
))
