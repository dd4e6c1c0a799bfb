# SPDX-License-Identifier: GPL-2.0-or-later

# Not looked for now, since only the tests install it.
opencsd = declare_dependency(link_args: '-lopencsd_c_api',
                             sources: files('opencsd.c'),
                             include_directories: unit_includes,
                             dependencies: glib_dep)

test('coresight',
     executable('test-coresight', files(
       '../../../hw/vpmu/hwtrace/coresight/etm-atoms.c',
       '../../../hw/vpmu/hwtrace/coresight/etm-encoder.c',
       '../../../hw/vpmu/hwtrace/coresight/etm-filter.c',
       '../../../hw/vpmu/hwtrace/coresight/etm-packets.c',
       '../../../hw/vpmu/hwtrace/coresight/formatter.c',
       'random-cpu.c',
       'test-coresight.c',
     ), link_with: core, dependencies: opencsd, build_by_default: false),
     args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)

# For the linters.  tests/support/opencsd.py compiles it for itself.
executable('decode-trace', 'decode-trace.c', dependencies: opencsd,
           build_by_default: false)
