/*
 * A branchy integer workload: index a text, rank its words, and compress it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stddef.h>
#include "rounds.h"

#define TEXT_BYTES (96 * 1024)
#define VOCABULARY 4096
#define MAX_WORD 10

#define MIN_MATCH 3
#define MAX_MATCH 32
#define MAX_PROBES 8
#define HASH_BITS 12

typedef struct Word Word;
struct Word {
    const char *spelling;
    unsigned uses;
    Word *before;
    Word *after;
};

static char text[TEXT_BYTES + MAX_MATCH];
static Word words[VOCABULARY];
static Word *ranking[VOCABULARY];
static int word_count;
static int latest[1 << HASH_BITS];
static int previous[TEXT_BYTES];

static unsigned random_below(unsigned limit)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005ULL + 1;
    return (state >> 33) % limit;
}

/* As in a language, a few words and letters are far commoner than the rest. */
static unsigned skewed_below(unsigned limit)
{
    return random_below(1 + random_below(1 + random_below(limit)));
}

void workload_prepare(void)
{
    static char vocabulary[VOCABULARY][MAX_WORD + 1];
    int at = 0;

    for (int i = 0; i < VOCABULARY; i++) {
        for (int n = random_below(MAX_WORD); n >= 0; n--) {
            vocabulary[i][n] = 'a' + skewed_below(26);
        }
    }
    while (at < TEXT_BYTES) {
        for (char *c = vocabulary[skewed_below(VOCABULARY)]; *c; c++) {
            text[at++] = *c;
        }
        text[at++] = ' ';
    }
}

static __attribute__((noinline)) int compare(const char *a, const char *b)
{
    while (*a == *b && *a != ' ') {
        a++;
        b++;
    }
    return *a - *b;
}

static void note_use(Word **link, const char *spelling)
{
    while (*link) {
        int order = compare(spelling, (*link)->spelling);

        if (!order) {
            (*link)->uses++;
            return;
        }
        link = order < 0 ? &(*link)->before : &(*link)->after;
    }
    words[word_count] = (Word) { .spelling = spelling, .uses = 1 };
    *link = ranking[word_count] = &words[word_count];
    word_count++;
}

static void index_words(Round *round)
{
    Word *tree = NULL;

    word_count = 0;
    for (int at = 0; at < TEXT_BYTES; at++) {
        if (!at || text[at - 1] == ' ') {
            note_use(&tree, &text[at]);
            round->steps++;
        }
    }
}

static int outranks(const Word *a, const Word *b)
{
    return a->uses != b->uses ? a->uses > b->uses
                              : compare(a->spelling, b->spelling) < 0;
}

static void sort(Word **list, int length)
{
    while (length > 1) {
        Word *pivot = list[length - 1];
        int split = 0;

        for (int i = 0; i < length; i++) {
            Word *word = list[i];

            if (word == pivot || outranks(word, pivot)) {
                list[i] = list[split];
                list[split++] = word;
            }
        }
        sort(list, split - 1);
        list += split;
        length -= split;
    }
}

static void rank_words(Round *round)
{
    sort(ranking, word_count);
    for (int i = 0; i < word_count; i++) {
        round->checksum = round->checksum * 31 + (ranking[i]->spelling - text);
    }
}

static void remember(int at)
{
    uint32_t key = text[at] << 16 | text[at + 1] << 8 | text[at + 2];
    int *bucket = &latest[key * 2654435761U >> (32 - HASH_BITS)];

    previous[at] = *bucket;
    *bucket = at;
}

static int longest_match(int at)
{
    int best = 0;
    int from = previous[at];

    for (int probe = 0; from && probe < MAX_PROBES; probe++) {
        int length = 0;

        while (length < MAX_MATCH && text[from + length] == text[at + length]) {
            length++;
        }
        if (length > best) {
            best = length;
        }
        from = previous[from];
    }
    return best;
}

/* The parsing stage of LZ77. */
static void find_repeats(Round *round)
{
    int covered = 0;

    for (int i = 0; i < 1 << HASH_BITS; i++) {
        latest[i] = 0;
    }
    for (int at = 0; at < TEXT_BYTES; at++) {
        remember(at);
        if (at >= covered) {
            int length = longest_match(at);

            covered = at + (length < MIN_MATCH ? 1 : length);
            round->checksum = round->checksum * 31 + length;
        }
        round->steps++;
    }
}

Round workload_round(void)
{
    Round round = {};

    for (int pass = 0; pass < 2; pass++) {
        index_words(&round);
        rank_words(&round);
        find_repeats(&round);
    }
    return round;
}
