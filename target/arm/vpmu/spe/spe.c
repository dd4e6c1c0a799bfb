#include "qemu/osdep.h"
#include "hw/vpmu/unit.h"
#include "qapi/error.h"
#include "vpmu/pmuv3.h"

static bool refuse(const VPMUState *s, Error **errp)
{
    error_setg(errp, "not available in this version");
    return false;
}
const VPMUUnit vpmu_arm_spe = { .feature = VPMU_FEATURE_SPE, .check = refuse };
