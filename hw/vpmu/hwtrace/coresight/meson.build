# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'etm-atoms.c',
  'etm-encoder.c',
  'etm-filter.c',
  'etm-packets.c',
  'feature.c',
  'formatter.c',
))
