# SPDX-License-Identifier: GPL-2.0-or-later

i386_ss.add(when: ['CONFIG_VPMU', 'CONFIG_TCG'], if_true: files(
  'ibs.c',
  'sample.c',
))
