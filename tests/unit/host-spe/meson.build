# SPDX-License-Identifier: GPL-2.0-or-later

host_spe_sources = files(
  '../../../hw/vpmu/hwtrace/spe/journal.c',
  '../../../hw/vpmu/hwtrace/spe/operation-record.c',
  '../../../hw/vpmu/hwtrace/spe/parser.c',
  '../../../hw/vpmu/hwtrace/spe/record.c',
  '../../../hw/vpmu/hwtrace/spe/reencoder.c',
  '../../../target/arm/vpmu/tcg/a64-classes.c',
  'emulator.c',
  'guest-records.c',
  'simulated-spe.c',
)

test('host-spe',
     executable('test-host-spe', 'test-host-spe.c', host_spe_sources,
                include_directories: unit_includes, dependencies: glib_dep,
                build_by_default: false),
     args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)
