# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'backlog.c',
  'ledger.c',
))
specific_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'gen-flow.c',
  'gen-memory.c',
  'gen-predictor.c',
  'model-helpers.c',
  'sampler.c',
  'source.c',
  'translate.c',
), if_false: files('stubs.c'))
