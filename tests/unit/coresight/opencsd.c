/*
 * Decoding a trace with OpenCSD, the library that perf uses
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <opencsd/c_api/opencsd_c_api.h>
#include "opencsd.h"

/* What the bare-metal tests expect the unit's registers to say, with EL2. */
#define IDR0 0x28000001
#define IDR1_ETE 0xfff0
#define IDR1_ETM 0xf450
#define IDR2 0x40001088
#define DEVARCH_ETE 0x47705a13

#define INSN_SIZE 4

typedef struct Decoding {
    const Source *source;
    GArray *steps;
    Step context;
} Decoding;

static void add(Decoding *d, StepKind kind, uint64_t value, unsigned type)
{
    Step step = d->context;

    step.kind = kind;
    step.value = value;
    step.type = type;
    g_array_append_val(d->steps, step);
}

static ocsd_datapath_resp_t on_element(const void *opaque,
                                       const ocsd_trc_index_t index,
                                       const uint8_t id,
                                       const ocsd_generic_trace_elem *e)
{
    Decoding *d = (Decoding *)opaque;

    switch (e->elem_type) {
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
        d->context = (Step) {
            .level = e->context.exception_level,
            .context_id = e->context.ctxt_id_valid ? e->context.context_id : 0,
            .vmid = e->context.vmid_valid ? e->context.vmid : 0,
        };
        break;
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        for (uint64_t at = e->st_addr; at != e->en_addr; at += INSN_SIZE) {
            add(d, STEP_INSN, at, 0);
        }
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION:
        add(d, STEP_EXCEPTION, e->en_addr, e->exception_number);
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
        add(d, STEP_RETURN, 0, 0);
        break;
    case OCSD_GEN_TRC_ELEM_TRACE_ON:
        add(d, STEP_GAP, 0, 0);
        break;
    case OCSD_GEN_TRC_ELEM_TIMESTAMP:
        add(d, STEP_TIME, e->timestamp, 0);
        break;
    case OCSD_GEN_TRC_ELEM_NO_SYNC:
        if (e->unsync_eot_info == UNSYNC_OVERFLOW) {
            add(d, STEP_OVERFLOW, 0, 0);
        } else if (e->unsync_eot_info != UNSYNC_INIT_DECODER) {
            add(d, STEP_ERROR, index, e->elem_type);
        }
        break;
    case OCSD_GEN_TRC_ELEM_EO_TRACE:
        break;
    default:
        add(d, STEP_ERROR, index, e->elem_type);
    }
    return OCSD_RESP_CONT;
}

static uint32_t on_fetch(const void *opaque, const ocsd_vaddr_t address,
                         const ocsd_mem_space_acc_t space, const uint32_t size,
                         uint8_t *bytes)
{
    const Decoding *d = opaque;
    uint32_t insn;

    if (size < INSN_SIZE || !d->source->fetch(address, &insn)) {
        return 0;
    }
    memcpy(bytes, &insn, INSN_SIZE);
    return INSN_SIZE;
}

static dcd_tree_handle_t make_decoder(const Source *source)
{
    ocsd_ete_cfg ete = {
        .reg_idr0 = IDR0, .reg_idr1 = IDR1_ETE, .reg_idr2 = IDR2,
        .reg_devarch = DEVARCH_ETE, .reg_traceidr = source->id,
        .arch_ver = ARCH_AA64, .core_prof = profile_CortexA,
    };
    ocsd_etmv4_cfg etm = {
        .reg_idr0 = IDR0, .reg_idr1 = IDR1_ETM, .reg_idr2 = IDR2,
        .reg_traceidr = source->id,
        .arch_ver = ARCH_AA64, .core_prof = profile_CortexA,
    };
    dcd_tree_handle_t tree = source->is_ete
        ? ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0)
        : ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
                               OCSD_DFRMTR_FRAME_MEM_ALIGN);
    unsigned char id;
    ocsd_err_t error = ocsd_dt_create_decoder(
        tree, source->is_ete ? OCSD_BUILTIN_DCD_ETE : OCSD_BUILTIN_DCD_ETMV4I,
        OCSD_CREATE_FLG_FULL_DECODER, source->is_ete ? (void *)&ete : &etm,
        &id);

    g_assert_cmpint(error, ==, OCSD_OK);
    return tree;
}

GArray *opencsd_decode(const Source *source, const uint8_t *trace, size_t size)
{
    Decoding d = { source, g_array_new(false, false, sizeof(Step)) };
    dcd_tree_handle_t tree = make_decoder(source);
    uint32_t used = 0;

    ocsd_dt_set_gen_elem_outfn(tree, on_element, &d);
    ocsd_dt_add_callback_mem_acc(tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
                                 on_fetch, &d);
    if (ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, size, trace, &used) !=
        OCSD_RESP_CONT || used != size ||
        ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL) !=
        OCSD_RESP_CONT) {
        add(&d, STEP_ERROR, used, 0);
    }
    ocsd_destroy_dcd_tree(tree);
    return d.steps;
}
