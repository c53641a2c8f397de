#include "base/deflate.h"

#include <string.h>

enum { LONGEST_CODE = 15, END_OF_BLOCK = 256, LITERALS = 288, DISTANCES = 32 };

typedef struct {
    nw_job *job;
    nw_bytes packed;
    size_t bit;
    char *out;
    size_t done, size;
} stream;

/* A canonical Huffman code: how many have each length, and the symbols in the order of theirs. */
typedef struct {
    uint16_t counts[LONGEST_CODE + 1], symbols[LITERALS];
} code;

static void require(const stream *in, bool condition) {
    if (!condition)
        nw_fail(in->job, "compressed data is damaged");
}

static int read_bits(stream *in, int count) {
    require(in, in->bit + (size_t)count <= 8 * in->packed.size);
    int number = 0;
    for (int i = 0; i < count; i++, in->bit++)
        number |= (in->packed.data[in->bit / 8] >> in->bit % 8 & 1) << i;
    return number;
}

static code code_of(const uint8_t *lengths, int count) {
    code made = {{0}, {0}};
    for (int length = 1, placed = 0; length <= LONGEST_CODE; length++)
        for (int symbol = 0; symbol < count; symbol++)
            if (lengths[symbol] == length) {
                made.counts[length]++;
                made.symbols[placed++] = (uint16_t)symbol;
            }
    return made;
}

/* `rank` counts from the first code of the length so far. */
static int read_symbol(stream *in, const code *book) {
    for (int length = 1, rank = 0, shorter = 0;; length++) {
        require(in, length <= LONGEST_CODE);
        rank = 2 * rank + read_bits(in, 1);
        if (rank < book->counts[length])
            return book->symbols[shorter + rank];
        rank -= book->counts[length];
        shorter += book->counts[length];
    }
}

/* Lengths and distances are both small floats, with so many symbols to each doubling. */
static size_t read_number(stream *in, int symbol, int per_doubling) {
    int extra = symbol / per_doubling - 1;
    if (extra <= 0)
        return (size_t)symbol;
    return (size_t)((per_doubling + symbol % per_doubling) << extra | read_bits(in, extra));
}

static void read_coded_block(stream *in, const uint8_t *lengths, int literal_count,
                             int distance_count) {
    enum { LONGEST_SYMBOL = 285, LONGEST_MATCH = 258 };
    code literals = code_of(lengths, literal_count);
    code distances = code_of(lengths + literal_count, distance_count);
    for (int symbol;
         in->done < in->size && (symbol = read_symbol(in, &literals)) != END_OF_BLOCK;) {
        if (symbol < END_OF_BLOCK) {
            in->out[in->done++] = (char)symbol;
            continue;
        }
        size_t length = symbol == LONGEST_SYMBOL
                            ? LONGEST_MATCH
                            : 3 + read_number(in, symbol - END_OF_BLOCK - 1, 4);
        size_t distance = 1 + read_number(in, read_symbol(in, &distances), 2);
        require(in, distance <= in->done);
        for (; length > 0 && in->done < in->size; length--, in->done++)
            in->out[in->done] = in->out[in->done - distance];
    }
}

static void read_stored_block(stream *in) {
    read_bits(in, (int)(-in->bit % 8));
    int count = read_bits(in, 16);
    require(in, (count ^ read_bits(in, 16)) == UINT16_MAX);
    for (; count > 0 && in->done < in->size; count--)
        in->out[in->done++] = (char)read_bits(in, 8);
}

static void read_fixed_block(stream *in) {
    uint8_t lengths[LITERALS + DISTANCES];
    for (int i = 0; i < LITERALS + DISTANCES; i++)
        lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < LITERALS ? 8 : 5;
    read_coded_block(in, lengths, LITERALS, DISTANCES);
}

static void read_dynamic_block(stream *in) {
    enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS };
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    int literal_count = 257 + read_bits(in, 5);
    int total = literal_count + 1 + read_bits(in, 5);
    uint8_t lengths[LITERALS + DISTANCES] = {0};
    for (int i = 0, count = 4 + read_bits(in, 4); i < count; i++)
        lengths[order[i]] = (uint8_t)read_bits(in, 3);
    code book = code_of(lengths, NW_COUNT_OF(order));
    for (int done = 0; done < total;) {
        int symbol = read_symbol(in, &book);
        int count = symbol < REPEAT        ? 1
                    : symbol == MANY_ZEROS ? 11 + read_bits(in, 7)
                                           : 3 + read_bits(in, symbol == REPEAT ? 2 : 3);
        require(in, done + count <= total && (symbol != REPEAT || done > 0));
        int length = symbol < REPEAT ? symbol : symbol == REPEAT ? lengths[done - 1] : 0;
        memset(lengths + done, length, (size_t)count);
        done += count;
    }
    read_coded_block(in, lengths, literal_count, total - literal_count);
}

void nw_inflate(nw_job *job, nw_bytes packed, char *out, size_t size) {
    static void (*const readers[])(stream *) = {read_stored_block, read_fixed_block,
                                                read_dynamic_block, NULL};
    stream in = {job, packed, .size = size};
    in.out = out;
    for (bool was_last = false; in.done < size;) {
        require(&in, !was_last);
        was_last = read_bits(&in, 1);
        void (*read_block)(stream *) = readers[read_bits(&in, 2)];
        require(&in, read_block);
        read_block(&in);
    }
}
