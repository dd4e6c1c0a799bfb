# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'core/counter.c',
  'core/event.c',
  'core/events-amd.c',
  'core/events-arm.c',
  'core/events-intel.c',
  'core/ledger.c',
  'cpu.c',
  'device.c',
  'migration.c',
))
specific_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'tcg/source.c',
  'tcg/translate.c',
), if_false: files('tcg/stubs.c'))
