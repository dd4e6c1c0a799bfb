/*
 * A floating-point workload: bodies that attract each other in a plane
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rounds.h"

#define BODIES 200
#define STEPS 16
/* It keeps a body's pull on itself finite. */
#define SOFTENING 0.01

typedef struct Body {
    double x, y;
    double speed_x, speed_y;
} Body;

static Body start[BODIES], bodies[BODIES];

void workload_prepare(void)
{
    for (int i = 0; i < BODIES; i++) {
        start[i] = (Body) { i * 37 % 101, i * 53 % 103, 0, 0 };
    }
}

static void accelerate(Body *body)
{
    for (const Body *other = bodies; other < bodies + BODIES; other++) {
        double dx = other->x - body->x, dy = other->y - body->y;
        double pull = 1 / (dx * dx + dy * dy + SOFTENING);

        body->speed_x += dx * pull;
        body->speed_y += dy * pull;
    }
}

Round workload_round(void)
{
    Round round = { .steps = (uint64_t)STEPS * BODIES * BODIES };

    for (int i = 0; i < BODIES; i++) {
        bodies[i] = start[i];
    }
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < BODIES; i++) {
            accelerate(&bodies[i]);
        }
        for (int i = 0; i < BODIES; i++) {
            bodies[i].x += bodies[i].speed_x;
            bodies[i].y += bodies[i].speed_y;
        }
    }
    for (int i = 0; i < BODIES; i++) {
        round.checksum = round.checksum * 31 + (int64_t)(bodies[i].x * 1000);
    }
    return round;
}
