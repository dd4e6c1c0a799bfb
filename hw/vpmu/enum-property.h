/*
 * Virtual PMU: a property of a QAPI enum, whose error lists the values
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_ENUM_PROPERTY_H
#define HW_VPMU_ENUM_PROPERTY_H

#include "hw/qdev-properties.h"
#include "hw/core/qdev-prop-internal.h"

void vpmu_set_enum_property(Object *obj, Visitor *v, const char *name,
                            void *opaque, Error **errp);

/* Initializes the PropertyInfo for the enum @Type. */
#define VPMU_ENUM_PROPERTY_INFO(Type) {                                 \
        .type = #Type,                                                  \
        .enum_table = &Type##_lookup,                                   \
        .get = qdev_propinfo_get_enum,                                  \
        .set = vpmu_set_enum_property,                                  \
        .set_default_value = qdev_propinfo_set_default_value_enum,      \
    }

#endif
