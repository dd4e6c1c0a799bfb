# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(files('hmp.c'))
system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'core/aux-ring.c',
  'core/backlog.c',
  'core/cache.c',
  'core/counter.c',
  'core/event.c',
  'core/event-name.c',
  'core/events-amd.c',
  'core/events-arm.c',
  'core/events-intel.c',
  'core/geometry.c',
  'core/ledger.c',
  'core/models.c',
  'core/perf-data.c',
  'core/policy.c',
  'core/predictor.c',
  'core/sample-ring.c',
  'core/tlb.c',
  'cpu.c',
  'degraded.c',
  'device.c',
  'flow.c',
  'migration.c',
  'migration-cpu.c',
  'qmp.c',
  'qmp-session.c',
  'qmp-trace.c',
  'recorder.c',
  'session.c',
  'session-branches.c',
  'session-config.c',
  'stats.c',
  'trace-buffer.c',
  'unit.c',
  'unsupported.c',
  'visit.c',
  'warn-once.c',
), if_false: files('qmp-stubs.c'))
specific_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'tcg/flow.c',
  'tcg/instrument.c',
  'tcg/models.c',
  'tcg/predict.c',
  'tcg/sampler.c',
  'tcg/source.c',
  'tcg/translate.c',
), if_false: files('tcg/stubs.c'))

if host_os == 'linux'
  libpfm = cc.find_library('pfm', has_headers: ['perfmon/pfmlib.h'],
                           required: false)
  system_ss.add(when: 'CONFIG_VPMU', if_true: [libpfm, files(
    'core/estimate.c',
    'core/feed.c',
    'core/pool.c',
    'host/aux-event.c',
    'host/aux-pmus.c',
    'host/aux-session.c',
    'host/banks.c',
    'host/events.c',
    'host/host.c',
    'host/perf-event.c',
    'host/under-kvm.c',
    'host/under-tcg.c',
    libpfm.found() ? 'host/libpfm.c' : 'host/libpfm-stubs.c',
    'kvm/source.c',
    'kvm/watch.c',
  )], if_false: files('host/stubs.c'))
else
  system_ss.add(files('host/stubs.c'))
endif

subdir('core/coresight')
subdir('core/pt')
subdir('core/spe')
subdir('share')
