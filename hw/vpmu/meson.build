# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_VPMU', if_true: files(
  'cpu.c',
  'device.c',
  'each-cpu.c',
  'enum-property.c',
  'feature.c',
  'properties.c',
  'quirks.c',
  'state.c',
  'timing.c',
  'unit.c',
), if_false: files('stubs.c'))

subdir('callers')
subdir('events')
subdir('guest')
subdir('hwtrace')
subdir('migration')
subdir('models')
subdir('monitor')
subdir('profile')
subdir('session')
subdir('share')
subdir('source')
subdir('speed')
subdir('turns')
