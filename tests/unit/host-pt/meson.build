# SPDX-License-Identifier: GPL-2.0-or-later

libipt = meson.get_compiler('c').find_library('ipt', required: false)
host_pt_sources = files(
  '../../../hw/vpmu/hwtrace/pt/splicer.c',
  '../../../hw/vpmu/hwtrace/pt/reader.c',
  'rig.c',
  'simulated-pt.c',
)

if libipt.found()
  test('host-pt',
       executable('test-host-pt', 'test-host-pt.c', host_pt_sources,
                  link_with: core, include_directories: unit_includes,
                  dependencies: [glib_dep, libipt], build_by_default: false),
       args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)
else
  test('host-pt', find_program('echo'),
       args: ['1..0 # SKIP Debian has libipt for x86 hosts only'],
       protocol: 'tap', suite: 'unit')
endif
