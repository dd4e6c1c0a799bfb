# SPDX-License-Identifier: GPL-2.0-or-later

test('spe',
     executable('test-spe', files(
       '../../../hw/vpmu/core/spe/buffer.c',
       '../../../hw/vpmu/core/spe/interval.c',
       '../../../hw/vpmu/core/spe/operation-record.c',
       '../../../hw/vpmu/core/spe/record.c',
       'test-spe.c',
     ), link_with: core, include_directories: unit_includes,
        dependencies: glib_dep, build_by_default: false),
     args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)
