# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'encoder.c',
  'feature.c',
  'output.c',
  'packets.c',
))

libipt = cc.find_library('ipt', has_headers: ['intel-pt.h'], required: false)
system_ss.add(when: ['CONFIG_VPMU', libipt], if_true: files(
  'reader.c',
  'splicer.c',
))
