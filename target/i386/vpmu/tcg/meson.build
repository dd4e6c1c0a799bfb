# SPDX-License-Identifier: GPL-2.0-or-later

zydis = cc.find_library('Zydis', has_headers: ['Zydis/Zydis.h'],
                        required: false)
if zydis.found() and not cc.has_header_symbol('Zydis/Zydis.h',
                                              'ZydisDecoderDecodeInstruction')
  # It is older than version 4.
  zydis = not_found
endif
# The translator calls these in every emulator.
i386_ss.add(when: 'CONFIG_TCG', if_true: files('bulk-strings.c', 'ptwrite.c'))
i386_ss.add(when: ['CONFIG_VPMU', 'CONFIG_TCG'], if_true: [zydis, files(
  'cpuid-faulting.c',
  'instructions.c',
  'interrupts.c',
  zydis.found() ? 'missing-insn.c' : 'missing-insn-stubs.c',
)])
