/*
 * What the kernel's Parquet code and its TypeScript side share.
 *
 * A decoded page is a list of *scalars* of one size, each a value as Parquet's plain encoding has it. Booleans take four
 * bytes, and a byte array is the two addresses that a cell vector would hold. A page with a dictionary or with nulls also
 * has an index for each of its entries, and a null's index is the one past the last scalar.
 */

/** What a scalar means. */
export const SCALAR_TEXT = 0;
export const SCALAR_BOOLEAN = 1;
/** With a scale, a decimal. */
export const SCALAR_SIGNED = 2;
export const SCALAR_UNSIGNED = 3;
/** Big-endian bytes. */
export const SCALAR_LONG_DECIMAL = 4;
export const SCALAR_FLOAT = 5;
/** From here on, JSON has the scalar as a string. */
export const SCALAR_DATE = 6;
/** For these two, the scale is the number of decimals of a second. */
export const SCALAR_TIME = 7;
export const SCALAR_TIMESTAMP = 8;
export const SCALAR_INT96 = 9;
export const SCALAR_UUID = 10;
export const SCALAR_INTERVAL = 11;

export const MAX_DECIMAL_BYTES = 32;
export const MAX_DECIMAL_DIGITS = 76;
/** The longest cell that a scalar other than text makes. */
export const MAX_SCALAR_TEXT = 80;

/** How a cell is spelled: as users see it, or as JSON. Either has \xNN for a byte that is not UTF-8. */
export const SPELLED_PLAINLY = 0;
export const SPELLED_AS_JSON = 1;
/** The same with \x5C for a backslash, so that the bytes can be had back. */
export const SPELLED_REVERSIBLY = 2;

/** What is still to be checked of texts before they can stand in cells as they are. */
export const CHECK_NOTHING = 0;
export const CHECK_QUOTES = 1;
export const CHECK_QUOTES_AND_UTF8 = 2;

/** The table of powers of ten that floats need: 128 leading bits of each, rounded up. */
export const LEAST_POWER = -292;
export const MOST_POWER = 324;

/** The compressor remembers where it last saw each of this many hashes, as a power of two. */
export const MATCH_TABLE_BITS = 14;

/** How values compare, for statistics. Unsigned and signed integers are little-endian, and a long decimal big-endian. */
export const ORDER_BYTES = 0;
export const ORDER_SIGNED = 1;
export const ORDER_UNSIGNED = 2;
export const ORDER_FLOAT = 3;
export const ORDER_LONG_DECIMAL = 4;

/** What `surveyTexts` finds, as bits. */
export const HAS_QUOTE = 1;
export const HAS_NON_ASCII = 2;

/** INT96 counts its days from the start of the Julian period. */
export const JULIAN_DAY_OF_1970 = 2_440_588;
