# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(files('hmp.c'))
system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'degraded.c',
  'hmp-session.c',
  'qmp.c',
  'qmp-inject.c',
  'qmp-memory.c',
  'qmp-session.c',
  'stats.c',
  'unsupported.c',
  'warn-once.c',
), if_false: files('qmp-stubs.c'))
