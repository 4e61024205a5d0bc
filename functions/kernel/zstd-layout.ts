/* Where a zstd decoder keeps what lasts from block to block (RFC 8878). Both AssemblyScript and TypeScript compile this file. */
export const MAX_BLOCK_BYTES = 128 * 1024;
/** The kernel may read this much before a block. */
export const LEAD_BYTES = 32;

/*
 * An alphabet's symbols are coded with FSE, and each stands for a range of numbers, of which extra bits pick one. A state's
 * entry has eight bytes: the bits that its next state takes; those with the extra bits; its symbol's flags; its symbol's
 * number; and the address of the least next state. A sequence's three entries are added, which sums the first three bytes.
 */
export const ENTRY_ALL_BITS = 8;
export const ENTRY_FLAGS = 16;
export const ENTRY_NUMBER = 24;
/** Flags that, with the last bit of a coded offset, add up to the place of a sequence's move in OFFSET_MOVES. */
export const NO_LITERALS = 2;
export const OFFSET_SYMBOL = 4;
/** A flag for a symbol that the usual sequence lacks. A length's number is then only what stands before its extra bits. */
export const UNUSUAL = 16;
export const LEAST_MATCH_BYTES = 3;

/** For each symbol, its part of an entry's first four bytes. */
export const SYMBOLS = 0;
/** For each symbol, its signed count in the predefined distribution. */
export const PREDEFINED = 256;
/** A byte each: how many symbols there are, and the powers of two that a table's size may be and is. */
export const SYMBOL_COUNT = 320;
export const MOST_LOG = 321;
export const PREDEFINED_LOG = 322;
export const TABLE_LOG = 323;
export const NO_TABLE = 0xff;
export const STATES = 384;
export const ALPHABET_BYTES = STATES + 8 * 512;

/** The alphabets, in the order in which a block describes them, and then that of Huffman weights. */
export const LITERAL_LENGTHS = 0;
export const OFFSETS = ALPHABET_BYTES;
export const MATCH_LENGTHS = 2 * ALPHABET_BYTES;
export const WEIGHTS = 3 * ALPHABET_BYTES;

/** Eight bytes for each value of the next eleven bits. The first says how many the code takes, or 0 until a block has a table. */
export const HUFFMAN_TABLE = 4 * ALPHABET_BYTES;
/** The bit at which such an entry has its literal. */
export const HUFFMAN_LITERAL = 56;
export const RECENT_OFFSETS = HUFFMAN_TABLE + 8 * 2048;
/** The four lanes of XXH64. */
export const HASH_LANES = RECENT_OFFSETS + 16;
export const TABLE_SCRATCH = HASH_LANES + 32;
export const LITERALS = TABLE_SCRATCH + 2048;
export const DECODER_BYTES = LITERALS + MAX_BLOCK_BYTES;
