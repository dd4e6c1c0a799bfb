# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: [zlib, files(
  'branches.c',
  'clock.c',
  'code.c',
  'config.c',
  'crash.c',
  'perf-data.c',
  'perf-samples.c',
  'perf-trace.c',
  'record.c',
  'recorder.c',
  'sample-ring.c',
  'sampling.c',
  'session.c',
  'tracer.c',
)])
