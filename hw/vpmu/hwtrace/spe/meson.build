# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'buffer.c',
  'feature.c',
  'interval.c',
  'journal.c',
  'operation-record.c',
  'parser.c',
  'record.c',
  'reencoder.c',
))
