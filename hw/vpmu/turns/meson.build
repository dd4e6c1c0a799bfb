# SPDX-License-Identifier: GPL-2.0-or-later

# TCG calls it in every emulator.
system_ss.add(when: 'CONFIG_TCG', if_true: files('fixed-turns.c'))
