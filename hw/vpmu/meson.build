# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(files('hmp.c'))
system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'core/counter.c',
  'core/event.c',
  'core/event-name.c',
  'core/events-amd.c',
  'core/events-arm.c',
  'core/events-intel.c',
  'core/ledger.c',
  'core/perf-data.c',
  'core/policy.c',
  'core/sample-ring.c',
  'cpu.c',
  'device.c',
  'migration.c',
  'qmp.c',
  'qmp-session.c',
  'recorder.c',
  'session.c',
  'session-config.c',
  'stats.c',
), if_false: files('qmp-stubs.c'))
specific_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'tcg/source.c',
  'tcg/translate.c',
), if_false: files('tcg/stubs.c'))
