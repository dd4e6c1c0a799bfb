# SPDX-License-Identifier: GPL-2.0-or-later

subdir('unit')
subdir('bench')
