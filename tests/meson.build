# SPDX-License-Identifier: GPL-2.0-or-later

if import('fs').exists('unit/meson.build')
  subdir('unit')
endif
