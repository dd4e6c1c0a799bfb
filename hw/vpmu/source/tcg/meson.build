# SPDX-License-Identifier: GPL-2.0-or-later

if 'CONFIG_TCG' not in config_all_accel
  subdir_done()
endif

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'backlog.c',
  'ledger.c',
  'modes.c',
))
specific_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'access-log.c',
  'branch-log.c',
  'call-helpers.c',
  'flow-helpers.c',
  'gen-access-log.c',
  'gen-alignment.c',
  'gen-calls.c',
  'gen-flow.c',
  'gen-memory.c',
  'gen-predictor.c',
  'gen-profile.c',
  'gen-timing.c',
  'model-helpers.c',
  'ops.c',
  'profile-helpers.c',
  'sampler.c',
  'sharing.c',
  'source.c',
  'timing-clock.c',
  'timing-counters.c',
  'timing-helpers.c',
  'translate.c',
), if_false: files('stubs.c'))
