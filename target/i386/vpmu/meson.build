# SPDX-License-Identifier: GPL-2.0-or-later

i386_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'absent.c',
  'amd.c',
  'intel.c',
  'intel-cpus.c',
  'intel-metrics.c',
  'pmi.c',
  'target.c',
  'view.c',
  'x86.c',
), if_false: files('stubs.c'))

libpfm = cc.find_library('pfm', has_headers: ['perfmon/pfmlib.h'],
                         required: false)
i386_ss.add(when: 'CONFIG_VPMU', if_true: [
  libpfm, files(libpfm.found() ? 'event-names.c' : 'event-names-stubs.c')])

subdir('ibs')
subdir('kvm')
subdir('lbr')
subdir('pebs')
subdir('pt')
subdir('tcg')
