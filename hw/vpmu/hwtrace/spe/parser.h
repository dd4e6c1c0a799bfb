/*
 * Virtual PMU: reading the records that a host's SPE has written
 *
 * It takes only the packets that the re-encoder has a use for.  Contexts,
 * physical addresses and what an implementation defines are stepped over.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SPE_PARSER_H
#define HW_VPMU_HWTRACE_SPE_PARSER_H

typedef enum VPMUSpeField {
    VPMU_SPE_FIELD_PC,
    VPMU_SPE_FIELD_ADDRESS,
    /* The subclass of a load or store.  Other operations have none. */
    VPMU_SPE_FIELD_ACCESS,
    VPMU_SPE_FIELD_EVENTS,
    VPMU_SPE_FIELD_LATENCY,
    VPMU_SPE_FIELD_ISSUE_LATENCY,
    VPMU_SPE_FIELD_TRANSLATION_LATENCY,
    VPMU_SPE_FIELD_TIMESTAMP,
    VPMU_SPE_FIELD_SOURCE,
    VPMU_SPE_FIELDS
} VPMUSpeField;

/* A host's record, which no guest may see. */
typedef struct VPMUSpeSample {
    /* A bit for each field that it has */
    unsigned has;
    uint64_t payloads[VPMU_SPE_FIELDS];
} VPMUSpeSample;

/* All zero at the start of a trace. */
typedef struct VPMUSpeParser {
    VPMUSpeSample sample;
    bool in_record;
    /* Nothing marks a record's start, so there is no way back from this. */
    bool astray;

    /* The first half of an extended header, or 0 */
    uint8_t prefix;
    /* The packet whose payload has yet to end */
    uint8_t header;
    uint8_t field;
    uint8_t size;
    uint8_t taken;
    uint64_t payload;
} VPMUSpeParser;

/*
 * Moves *@next on, at most to @end.  Returns the first record that ends on the
 * way, which is valid until the next call; or NULL, at @end.
 */
const VPMUSpeSample *vpmu_spe_parse(VPMUSpeParser *p, const uint8_t **next,
                                    const uint8_t *end);

#endif
