# SPDX-License-Identifier: GPL-2.0-or-later

host_spe_sources = files(
  '../../../hw/vpmu/core/spe/journal.c',
  '../../../hw/vpmu/core/spe/operation-record.c',
  '../../../hw/vpmu/core/spe/parser.c',
  '../../../hw/vpmu/core/spe/record.c',
  '../../../hw/vpmu/core/spe/reencoder.c',
  '../../../target/arm/vpmu/a64-classes.c',
  'emulator.c',
  'guest-records.c',
  'simulated-spe.c',
)

test('host-spe',
     executable('test-host-spe', 'test-host-spe.c', host_spe_sources,
                include_directories: unit_includes, dependencies: glib_dep,
                build_by_default: false),
     args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)
