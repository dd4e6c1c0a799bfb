# SPDX-License-Identifier: GPL-2.0-or-later

unit_includes = include_directories('include', '../..', '../../include')

core = static_library('vpmu-core', files(
  '../../hw/vpmu/core/aux-ring.c',
  '../../hw/vpmu/core/backlog.c',
  '../../hw/vpmu/core/cache.c',
  '../../hw/vpmu/core/counter.c',
  '../../hw/vpmu/core/estimate.c',
  '../../hw/vpmu/core/event.c',
  '../../hw/vpmu/core/event-name.c',
  '../../hw/vpmu/core/events-amd.c',
  '../../hw/vpmu/core/events-arm.c',
  '../../hw/vpmu/core/events-intel.c',
  '../../hw/vpmu/core/feed.c',
  '../../hw/vpmu/core/geometry.c',
  '../../hw/vpmu/core/ledger.c',
  '../../hw/vpmu/core/models.c',
  '../../hw/vpmu/core/perf-data.c',
  '../../hw/vpmu/core/policy.c',
  '../../hw/vpmu/core/pool.c',
  '../../hw/vpmu/core/predictor.c',
  '../../hw/vpmu/core/pt/encoder.c',
  '../../hw/vpmu/core/pt/output.c',
  '../../hw/vpmu/core/pt/packets.c',
  '../../hw/vpmu/core/sample-ring.c',
  '../../hw/vpmu/core/tlb.c',
  '../../target/arm/vpmu/a64-classes.c',
  'simulated-host.c',
), include_directories: unit_includes, dependencies: glib_dep,
   build_by_default: false)

foreach name : ['a64-classes', 'counter', 'event-name', 'ledger', 'models',
                'policy', 'pool', 'pt', 'sample-ring']
  test(name,
       executable('test-' + name, 'test-' + name + '.c', link_with: core,
                  include_directories: unit_includes, dependencies: glib_dep,
                  build_by_default: false),
       args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)
endforeach

test('aux-session',
     executable('test-aux-session', 'test-aux-session.c',
                '../../hw/vpmu/host/aux-session.c',
                include_directories: unit_includes, dependencies: glib_dep,
                build_by_default: false),
     args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)

subdir('coresight')
subdir('host-pt')
subdir('host-spe')
subdir('spe')
