# SPDX-License-Identifier: GPL-2.0-or-later

i386_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'on-amd.c',
  'outside.c',
  'pt.c',
  'registers.c',
))

libipt = cc.find_library('ipt', has_headers: ['intel-pt.h'], required: false)
host_pt_ss = ss.source_set()
host_pt_ss.add(when: ['CONFIG_KVM', libipt],
               if_true: files('host.c', 'witness.c'),
               if_false: files('host-stubs.c'))
i386_ss.add_all(when: 'CONFIG_VPMU', if_true: host_pt_ss)
