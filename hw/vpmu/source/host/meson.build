# SPDX-License-Identifier: GPL-2.0-or-later

if host_os != 'linux'
  system_ss.add(files('stubs.c'))
  subdir_done()
endif

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'absent-events.c',
  'aux-event.c',
  'aux-lease.c',
  'aux-pmus.c',
  'aux-session.c',
  'banks.c',
  'describe.c',
  'estimate.c',
  'event-map.c',
  'feed.c',
  'host.c',
  'kvm-target.c',
  'perf-event.c',
  'pool.c',
  'under-kvm.c',
  'under-tcg.c',
), if_false: files('stubs.c'))

libpfm = cc.find_library('pfm', has_headers: ['perfmon/pfmlib.h'],
                         required: false)
system_ss.add(when: 'CONFIG_VPMU', if_true: [
  libpfm, files(libpfm.found() ? 'libpfm.c' : 'libpfm-stubs.c')])
