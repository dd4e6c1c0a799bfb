# SPDX-License-Identifier: GPL-2.0-or-later

unit_includes = include_directories('include', '../..', '../../include')

# These files need only glib, and so are tested without QEMU.
core = static_library('vpmu-core', files(
  '../../hw/vpmu/callers/frame-pointers.c',
  '../../hw/vpmu/callers/shadow-stacks.c',
  '../../hw/vpmu/events/counter.c',
  '../../hw/vpmu/events/encoding-arm.c',
  '../../hw/vpmu/events/encoding-x86.c',
  '../../hw/vpmu/events/event.c',
  '../../hw/vpmu/events/event-name.c',
  '../../hw/vpmu/events/policy.c',
  '../../hw/vpmu/events/rows-amd.c',
  '../../hw/vpmu/events/rows-arm.c',
  '../../hw/vpmu/events/rows-intel.c',
  '../../hw/vpmu/events/timed-events.c',
  '../../hw/vpmu/guest/task.c',
  '../../hw/vpmu/guest/view.c',
  '../../hw/vpmu/hwtrace/aux-ring.c',
  '../../hw/vpmu/hwtrace/pt/encoder.c',
  '../../hw/vpmu/hwtrace/pt/output.c',
  '../../hw/vpmu/hwtrace/pt/packets.c',
  '../../hw/vpmu/models/cache.c',
  '../../hw/vpmu/models/coherence.c',
  '../../hw/vpmu/models/directory.c',
  '../../hw/vpmu/models/geometry.c',
  '../../hw/vpmu/models/models.c',
  '../../hw/vpmu/models/predictor.c',
  '../../hw/vpmu/models/prefetcher.c',
  '../../hw/vpmu/models/replay.c',
  '../../hw/vpmu/models/timing/branches.c',
  '../../hw/vpmu/models/timing/estimate.c',
  '../../hw/vpmu/models/timing/memory.c',
  '../../hw/vpmu/models/timing/notes.c',
  '../../hw/vpmu/models/timing/pipeline.c',
  '../../hw/vpmu/models/timing/sums.c',
  '../../hw/vpmu/models/timing/timed-cpu.c',
  '../../hw/vpmu/models/timing/top-down.c',
  '../../hw/vpmu/models/timing/uops.c',
  '../../hw/vpmu/models/tlb.c',
  '../../hw/vpmu/profile/graph.c',
  '../../hw/vpmu/profile/stack.c',
  '../../hw/vpmu/session/sample-ring.c',
  '../../hw/vpmu/source/host/estimate.c',
  '../../hw/vpmu/source/host/feed.c',
  '../../hw/vpmu/source/host/pool.c',
  '../../hw/vpmu/source/tcg/backlog.c',
  '../../hw/vpmu/source/tcg/ledger.c',
  '../../hw/vpmu/source/tcg/modes.c',
  '../../target/arm/vpmu/tcg/a32-classes.c',
  '../../target/arm/vpmu/tcg/a64-classes.c',
  '../../target/arm/vpmu/tcg/a64-mix.c',
  '../../target/arm/vpmu/tcg/a64-operands.c',
  'simulated-host.c',
), include_directories: unit_includes, dependencies: glib_dep,
   build_by_default: false)

foreach name : ['a32-classes', 'a64-classes', 'a64-mix', 'a64-operands',
                'callers', 'coherence', 'counter', 'event-name', 'ledger',
                'models', 'modes', 'policy', 'pool', 'pt', 'sample-ring',
                'shadow-stack', 'timing']
  test(name,
       executable('test-' + name, 'test-' + name + '.c', link_with: core,
                  include_directories: unit_includes, dependencies: glib_dep,
                  build_by_default: false),
       args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)
endforeach

test('aux-session',
     executable('test-aux-session', 'test-aux-session.c',
                '../../hw/vpmu/source/host/aux-session.c',
                include_directories: unit_includes, dependencies: glib_dep,
                build_by_default: false),
     args: ['--tap'], protocol: 'tap', suite: 'unit', timeout: 300)

subdir('coresight')
subdir('host-pt')
subdir('host-spe')
subdir('spe')
