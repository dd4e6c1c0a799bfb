# SPDX-License-Identifier: GPL-2.0-or-later

zydis = cc.find_library('Zydis', has_headers: ['Zydis/Zydis.h'],
                        required: false)
i386_ss.add(when: ['CONFIG_VPMU', 'CONFIG_TCG'], if_true: [zydis, files(
  'instructions.c',
  'interrupts.c',
  zydis.found() ? 'missing-insn.c' : 'missing-insn-stubs.c',
)])
