/*
 * Virtual PMU: the names of Arm events that the device cannot supply
 *
 * The architecture gives these numbers the same mnemonic on every CPU, and perf
 * uses it.  libpfm4 has them only on an Arm host.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "pmuv3.h"

static const struct {
    uint16_t number;
    const char *name;
} common_events[] = {
    { 0x000b, "cid_write_retired" },
    { 0x000f, "unaligned_ldst_retired" },
    { 0x0015, "l1d_cache_wb" },
    { 0x0018, "l2d_cache_wb" },
    { 0x0019, "bus_access" },
    { 0x001a, "memory_error" },
    { 0x001c, "ttbr_write_retired" },
    { 0x001f, "l1d_cache_allocate" },
    { 0x0020, "l2d_cache_allocate" },
    { 0x0027, "l2i_cache" },
    { 0x0028, "l2i_cache_refill" },
    { 0x0029, "l3d_cache_allocate" },
    { 0x002a, "l3d_cache_refill" },
    { 0x002b, "l3d_cache" },
    { 0x002c, "l3d_cache_wb" },
    { 0x002d, "l2d_tlb_refill" },
    { 0x002e, "l2i_tlb_refill" },
    { 0x002f, "l2d_tlb" },
    { 0x0030, "l2i_tlb" },
    { 0x0031, "remote_access" },
    { 0x0032, "ll_cache" },
    { 0x0033, "ll_cache_miss" },
    { 0x0038, "remote_access_rd" },
    { 0x0039, "l1d_cache_lmiss_rd" },
    { 0x0044, "l1d_cache_refill_inner" },
    { 0x0045, "l1d_cache_refill_outer" },
    { 0x0046, "l1d_cache_wb_victim" },
    { 0x0047, "l1d_cache_wb_clean" },
    { 0x0048, "l1d_cache_inval" },
    { 0x004e, "l1d_tlb_rd" },
    { 0x004f, "l1d_tlb_wr" },
    { 0x0050, "l2d_cache_rd" },
    { 0x0051, "l2d_cache_wr" },
    { 0x0052, "l2d_cache_refill_rd" },
    { 0x0053, "l2d_cache_refill_wr" },
    { 0x0056, "l2d_cache_wb_victim" },
    { 0x0057, "l2d_cache_wb_clean" },
    { 0x0058, "l2d_cache_inval" },
    { 0x005c, "l2d_tlb_refill_rd" },
    { 0x005d, "l2d_tlb_refill_wr" },
    { 0x005e, "l2d_tlb_rd" },
    { 0x005f, "l2d_tlb_wr" },
    { 0x0062, "bus_access_shared" },
    { 0x0063, "bus_access_not_shared" },
    { 0x0064, "bus_access_normal" },
    { 0x0065, "bus_access_periph" },
    { 0x0068, "unaligned_ld_spec" },
    { 0x0069, "unaligned_st_spec" },
    { 0x006a, "unaligned_ldst_spec" },
    { 0x006c, "ldrex_spec" },
    { 0x006d, "strex_pass_spec" },
    { 0x006e, "strex_fail_spec" },
    { 0x006f, "strex_spec" },
    { 0x0073, "dp_spec" },
    { 0x0074, "ase_spec" },
    { 0x0075, "vfp_spec" },
    { 0x0077, "crypto_spec" },
    { 0x007c, "isb_spec" },
    { 0x007d, "dsb_spec" },
    { 0x007e, "dmb_spec" },
    { 0x0081, "exc_undef" },
    { 0x0082, "exc_svc" },
    { 0x0083, "exc_pabort" },
    { 0x0084, "exc_dabort" },
    { 0x0086, "exc_irq" },
    { 0x0087, "exc_fiq" },
    { 0x0088, "exc_smc" },
    { 0x008a, "exc_hvc" },
    { 0x008b, "exc_trap_pabort" },
    { 0x008c, "exc_trap_dabort" },
    { 0x008d, "exc_trap_other" },
    { 0x008e, "exc_trap_irq" },
    { 0x008f, "exc_trap_fiq" },
    { 0x0090, "rc_ld_spec" },
    { 0x0091, "rc_st_spec" },
    { 0x00a0, "l3d_cache_rd" },
    { 0x00a1, "l3d_cache_wr" },
    { 0x4000, "sample_pop" },
    { 0x4001, "sample_feed" },
    { 0x4002, "sample_filtrate" },
    { 0x4003, "sample_collision" },
    { 0x4004, "cnt_cycles" },
    { 0x4006, "l1i_cache_lmiss" },
    { 0x4009, "l2d_cache_lmiss_rd" },
    { 0x400a, "l2i_cache_lmiss" },
    { 0x400b, "l3d_cache_lmiss_rd" },
    { 0x400c, "trb_wrap" },
    { 0x4020, "ldst_align_lat" },
    { 0x4021, "ld_align_lat" },
    { 0x4022, "st_align_lat" },
    { 0x4024, "mem_access_checked" },
    { 0x4025, "mem_access_checked_rd" },
    { 0x4026, "mem_access_checked_wr" },
    { 0x8002, "sve_inst_retired" },
    { 0x8005, "ase_inst_spec" },
    { 0x8006, "sve_inst_spec" },
    { 0x8014, "fp_hp_spec" },
    { 0x8018, "fp_sp_spec" },
    { 0x801c, "fp_dp_spec" },
    { 0x8074, "sve_pred_spec" },
    { 0x8075, "sve_pred_empty_spec" },
    { 0x8076, "sve_pred_full_spec" },
    { 0x8077, "sve_pred_partial_spec" },
    { 0x8079, "sve_pred_not_full_spec" },
    { 0x80bc, "sve_ldff_spec" },
    { 0x80bd, "sve_ldff_fault_spec" },
    { 0x80c0, "fp_scale_ops_spec" },
    { 0x80c1, "fp_fixed_ops_spec" },
    { 0x80e3, "ase_sve_int8_spec" },
    { 0x80e7, "ase_sve_int16_spec" },
    { 0x80eb, "ase_sve_int32_spec" },
    { 0x80ef, "ase_sve_int64_spec" },
};

char *vpmu_arm_event_name(CPUState *cs, uint64_t code)
{
    for (unsigned i = 0; i < ARRAY_SIZE(common_events); i++) {
        if (common_events[i].number == code) {
            return g_strdup(common_events[i].name);
        }
    }
    return NULL;
}
