# SPDX-License-Identifier: GPL-2.0-or-later

i386_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'amd.c',
  'intel.c',
  'intel-models.c',
  'interrupts.c',
  'lbr.c',
  'lbr-arch.c',
  'lbr-legacy.c',
  'pt.c',
  'pt-registers.c',
  'x86.c',
), if_false: files('stubs.c'))
i386_ss.add(when: ['CONFIG_VPMU', 'CONFIG_KVM'], if_true: files(
  'kvm-filter.c',
  'kvm-registers.c',
  'kvm-shape.c',
  'kvm-traps.c',
), if_false: files('kvm-stubs.c'))

libpfm = cc.find_library('pfm', has_headers: ['perfmon/pfmlib.h'],
                         required: false)
zydis = cc.find_library('Zydis', has_headers: ['Zydis/Zydis.h'],
                        required: false)
names_ss = ss.source_set()
names_ss.add(when: libpfm, if_true: files('event-names.c'),
             if_false: files('event-names-stubs.c'))
names_ss.add(when: zydis, if_true: files('missing-insn.c'),
             if_false: files('missing-insn-stubs.c'))
i386_ss.add_all(when: 'CONFIG_VPMU', if_true: names_ss)

libipt = cc.find_library('ipt', has_headers: ['intel-pt.h'], required: false)
host_pt_ss = ss.source_set()
host_pt_ss.add(when: ['CONFIG_KVM', libipt], if_true: files(
  meson.project_source_root() / 'hw/vpmu/core/pt/splicer.c',
  meson.project_source_root() / 'hw/vpmu/host/pt-reader.c',
  'pt-host.c',
), if_false: files('pt-host-stubs.c'))
i386_ss.add_all(when: 'CONFIG_VPMU', if_true: host_pt_ss)
