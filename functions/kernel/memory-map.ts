/*
 * The kernel's memory map and record layouts. Both AssemblyScript and TypeScript compile this file.
 *
 * The kernel works on a batch of rows, a column at a time. Vectors are indexed by row, and SELECTION lists the rows
 * that are still in play. Loops load and store 16 bytes at a time, so every area is followed by PADDING.
 */

export const PADDING = 128;

/** The most bytes and line ends indexed at once: more leaves the processor's cache, and less makes TypeScript's share grow. */
export const WINDOW_BYTES = 1024 * 1024;
/** The kernel counts rows in 16 bits. */
export const BATCH_ROWS = 32_768;
/** The last 64-byte block of a batch may add that many rows. */
export const ROW_CAPACITY = BATCH_ROWS + 128;

/** Room for four bytes a row. Arm adds a multiple of 4,096 to an address in one instruction. */
const LIST_BYTES = (4 * ROW_CAPACITY + 4095) & ~4095;
/** Where each row starts and ends, laid out as a cell vector. Below it lie the module's own constants. */
export const ROW_BOUNDS = 16_384;
export const SELECTION = ROW_BOUNDS + 2 * LIST_BYTES;
/** A byte for each row: tests set it, and `keepMarked` narrows the selection by it. */
export const MARKS = SELECTION + LIST_BYTES;
export const CANDIDATES = MARKS + LIST_BYTES;
/** For each row, its key's slot in a hash table. */
export const ROW_SLOTS = CANDIDATES + LIST_BYTES;
/** For each row, its key as a slot holds it. */
export const ROW_KEYS = ROW_SLOTS + LIST_BYTES;
/** For each row, its key's hash, in 64 bits. */
export const ROW_HASHES = ROW_KEYS + 4 * LIST_BYTES;
/** A byte for each character below U+10000, filled in as characters are met. */
export const CHARACTER_TRAITS = ROW_HASHES + 2 * LIST_BYTES;
/** Two bytes for each of them: what stands for it in a key's loose form. */
export const CHARACTER_FOLDS = CHARACTER_TRAITS + 0x10000;
export const FIRST_FREE_ADDRESS = CHARACTER_FOLDS + 0x20000;

export const TRAIT_KNOWN = 1;
/** Trimming and NFC leave the character alone, whatever stands beside it. */
export const TRAIT_STABLE = 2;
export const TRAIT_STABLE_IN_LOWER_CASE = 4;

/** A cell vector holds where each row's cell starts and ends, quotes included. */
export const CELL_BYTES = 8;

/** A value vector holds, for each row, a 64-bit integer, how many of its digits are decimals, and a state. */
export const VALUE_BYTES = 16;
export const VALUE_SCALE = 8;
export const VALUE_STATE = 9;
export const STATE_READ = 0;
export const STATE_MISSING = 1;
/** Too long for the integer, in whose place is a float close to it. The host has the digits. */
export const STATE_LONG = 2;
/** The scale of a long value whose digits the host has yet to read from its cell. */
export const SCALE_IN_CELL = 0xff;
/**
 * The scales of long values that an expression made. They have the address of their digits: as text, with its size, or as
 * an integer of 128 bits, with its true scale.
 */
export const SCALE_IN_TEXT = 0xfe;
export const SCALE_WIDE = 0xfd;
export const VALUE_TEXT_BYTES = 10;
export const VALUE_WIDE_SCALE = 10;
export const VALUE_DIGITS = 12;
/** Not in a spelling that the kernel reads. */
export const STATE_UNREAD = 3;
export const MAX_SCALE = 22;

/** Fills the results of the items of a dictionary that have none yet. */
export const NO_RESULT = 0xa5;

/** Keys compare as bytes. Text is shifted up to make room for a terminator that sorts first. */
export const TEXT_SHIFT = 2;
export const TEXT_END = 1;
/** No other key starts with this byte, in either order, so what is missing sorts last. */
export const MISSING_KEY = 0xff;
/** A number's key: two bytes of exponent, its first 19 digits as an integer, any further digits, and a zero. */
export const ZERO_HEAD = 0x8000;
export const EXPONENT_BIAS = 0xc000;

/**
 * A recipe is a list of parts that says what to write for each row. Each is a kind, a vector, flags, and the address of
 * further flags, which change with the column. Address 0 holds none.
 */
export const PART_BYTES = 16;
export const PART_END = 0;
export const PART_TEXT_KEY = 1;
export const PART_NUMBER_KEY = 2;
export const PART_KEY_END = 3;
export const PART_ROW = 4;
export const PART_PROJECTION = 5;
export const PART_LIST_ITEM = 6;
/** Copies the bytes that a cell vector bounds. In a key, they must be one. */
export const PART_COPY = 7;
/** One byte, which is the part's flags. */
export const PART_BYTE = 8;
export const FLAG_LOWER_CASE = 1;
export const FLAG_DESCENDING = 2;
export const FLAG_EMPTY_IS_MISSING = 4;
/** For projections: the file's delimiter is not the result's, and nothing else goes into the result's row. */
export const FLAG_OTHER_DELIMITER = 1;
export const FLAG_WHOLE_ROW = 2;

/** An entry of a segment: the lengths of its key and value, four bytes each, then both. */
export const ENTRY_HEADER_BYTES = 8;
/** A tag stands for an entry while it is sorted: eleven bytes of key, a flag, then the entry's address. */
export const TAG_BYTES = 16;
export const TAG_ADDRESS = 12;
/** A cursor of a merge: sixteen bytes of its next key, where its entries in memory start and end, and a flag. */
export const CURSOR_BYTES = 32;
export const CURSOR_AT = 16;
export const CURSOR_END = 20;
export const CURSOR_IS_SPENT = 24;

/** A hash table's descriptor, in 32-bit fields. */
export const TABLE_SLOTS = 0;
export const TABLE_CAPACITY = 4;
export const TABLE_SLOT_BYTES = 8;
export const TABLE_COUNT = 12;
export const TABLE_HEAP = 16;
export const TABLE_HEAP_USED = 20;
export const TABLE_FILTER = 24;
export const TABLE_BYTES = 28;
export const KEY_SLOT_BYTES = 16;

/** How a key compares with a bound, as bits. */
export const BELOW = 1;
export const EQUAL = 2;
export const ABOVE = 4;

/* The profile by which `assembly/csv/suspects.ts` knows a file's header and titles. */

/** Two vectors: for each low nibble a bit for each high one that occurs with it, and for each high nibble its bit. */
export const PROFILE_BYTE_SET = 0;
/** A vector that is set in the lanes which the shortest repeat does not reach. */
export const PROFILE_PAST_SHORTEST = 32;
/** For a row's first two bytes after any quote, cut down by PAIR_MASK so that case does not matter: what it may be. */
export const PROFILE_FIRST_PAIRS = 48;
export const PAIR_MASK = 0x1fdf;
export const STARTS_REPEAT = 1;
export const STARTS_COMMENT = 2;
/** Any greater kind is a repeat only before that third byte, in lower case. Ids often start as their column's name does. */
export const LAST_KIND = 2;
/** For each byte, 32 bits of weight. Those that spellings of one header may differ by weigh nothing. */
export const PROFILE_WEIGHTS = PROFILE_FIRST_PAIRS + 0x2000;
export const WEIGHT_FOREIGN = 1;
/** The sums of the weights of the header and of each title, and a zero. */
export const PROFILE_SUMS = PROFILE_WEIGHTS + 1024;
