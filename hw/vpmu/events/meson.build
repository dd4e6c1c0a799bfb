# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'counter.c',
  'encoding-arm.c',
  'encoding-x86.c',
  'event.c',
  'event-name.c',
  'policy.c',
  'rows-amd.c',
  'rows-arm.c',
  'rows-intel.c',
  'timed-events.c',
))
