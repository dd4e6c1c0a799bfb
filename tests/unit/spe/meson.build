# SPDX-License-Identifier: GPL-2.0-or-later

test('spe',
     executable('test-spe', files(
       '../../../hw/vpmu/hwtrace/spe/buffer.c',
       '../../../hw/vpmu/hwtrace/spe/interval.c',
       '../../../hw/vpmu/hwtrace/spe/operation-record.c',
       '../../../hw/vpmu/hwtrace/spe/record.c',
       'test-spe.c',
     ), link_with: core, include_directories: unit_includes,
        dependencies: glib_dep, build_by_default: false),
     args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)
