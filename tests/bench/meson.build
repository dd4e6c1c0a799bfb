# SPDX-License-Identifier: GPL-2.0-or-later
#
# scripts/bench runs these.  They are optimised as QEMU is, core and all.

reencoders = { 'spe': host_spe_sources }
if libipt.found()
  reencoders += { 'pt': [host_pt_sources, files(
    '../../hw/vpmu/hwtrace/pt/packets.c',
  )] }
endif

benchmarks = []
foreach name, sources : reencoders
  benchmarks += executable('bench-' + name, 'bench-' + name + '.c', sources,
                           'throughput.c', '../../hw/vpmu/hwtrace/aux-ring.c',
                           include_directories: unit_includes,
                           dependencies: [glib_dep, libipt],
                           override_options: ['optimization=2'],
                           build_by_default: false)
endforeach
alias_target('benchmarks', benchmarks)
