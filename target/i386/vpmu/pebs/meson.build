# SPDX-License-Identifier: GPL-2.0-or-later

i386_ss.add(when: ['CONFIG_VPMU', 'CONFIG_TCG'], if_true: files(
  'bts.c',
  'extra-events.c',
  'linear-memory.c',
  'pebs.c',
  'record.c',
))
