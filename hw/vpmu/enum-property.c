/*
 * Virtual PMU: a property of a QAPI enum, whose error lists the values
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/enum-property.h"
#include "qapi/error.h"
#include "qapi/visitor.h"

static char *list_values(const QEnumLookup *values)
{
    GString *list = g_string_new(values->array[0]);

    for (int i = 1; i < values->size; i++) {
        g_string_append_printf(list, "%s %s", i + 1 < values->size ? ","
                                                                   : " or",
                               values->array[i]);
    }
    return g_string_free(list, false);
}

void vpmu_set_enum_property(Object *obj, Visitor *v, const char *name,
                            void *opaque, Error **errp)
{
    const Property *property = opaque;
    const QEnumLookup *values = property->info->enum_table;
    g_autofree char *text = NULL;
    int value;

    if (!visit_type_str(v, name, &text, errp)) {
        return;
    }
    value = qapi_enum_parse(values, text, -1, NULL);
    if (value < 0) {
        g_autofree char *list = list_values(values);

        error_setg(errp, "%s=%s is not known; use %s", name, text, list);
        return;
    }
    *(int *)object_field_prop_ptr(obj, property) = value;
}
