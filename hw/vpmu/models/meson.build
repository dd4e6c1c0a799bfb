# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'cache.c',
  'coherence.c',
  'directory.c',
  'geometry.c',
  'models.c',
  'predictor.c',
  'prefetcher.c',
  'replay.c',
  'tlb.c',
))

subdir('timing')
