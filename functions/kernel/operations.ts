/* What the kernel's expressions and their host agree on. Both AssemblyScript and TypeScript compile this file. */

/** The opcodes of `computeStep`. These take values and give values. */
export const ADD = 0;
export const SUBTRACT = 1;
export const MULTIPLY = 2;
export const DIVIDE = 3;
export const REMAINDER = 4;
export const ABSOLUTE = 5;
export const FLOOR = 6;
export const CEILING = 7;
export const ROUND = 8;
export const COPY_VALUES = 9;
export const FROM_UNIX_TIME = 10;
export const TRUNCATE_TIME = 11;
export const TIME_DIFFERENCE = 12;
export const YEAR = 13;
export const MONTH = 14;
export const DAY = 15;
export const HOUR = 16;
export const MINUTE = 17;
export const DAY_OF_WEEK = 18;
export const ZONE_OFFSET = 19;
/** These take values and give verdicts. */
export const COMPARE_VALUES = 20;
export const IS_MISSING = 21;
/** These take cells and give cells. */
export const COPY_CELLS = 30;
export const CONCAT = 31;
export const SPLIT_PART = 32;
export const SUBSTRING = 33;
export const LOWER = 34;
export const UPPER = 35;
export const TRIM = 36;
export const REPLACE = 37;
export const URL_HOST = 38;
export const URL_PATH = 39;
export const URL_PARAMETER = 40;
export const URL_DECODE = 41;
export const PATTERN_EXTRACT = 42;
export const PATTERN_REPLACE = 43;
/** These take cells and give values. */
export const LENGTH = 50;
export const POSITION = 51;
/** These take cells and give verdicts. */
export const LIKE = 60;
export const PATTERN_TEST = 61;
export const COMPARE_TEXTS = 62;
export const IS_EMPTY = 63;
export const READ_TRUTH = 64;
/** These give cells of what they take. */
export const PRINT_NUMBERS = 70;
export const PRINT_TIMES = 71;
export const PRINT_VERDICTS = 72;

/** An operand is its vector's address, and a mask for the row: all ones, or zero where one item serves every row. */
export const OPERAND_BYTES = 8;
/** The start and the end of a null in a cell vector. To anything but an expression it is an empty cell. */
export const NULL_CELL = 2;
/** The most that the kernel writes for a number or a time. */
export const MAX_WRITTEN_VALUE_BYTES = 64;
/** The room that PRINT_TIMES needs besides, to remember texts in. */
export const MEMO_BYTES = 16 * 1024;
/** A replacement may make a text this many times as long, and MAX_WRITTEN_VALUE_BYTES longer. Past that the host makes it. */
export const MAX_GROWTH = 4;

/**
 * A verdict is a byte for each row. With an unreadable value, a condition's outcome is known only to lie in a range, in
 * the order false, unknown, true. The two low bits say the least that it can be and the next two the most, each as 00,
 * 01 or 11, so that `and` and `or` are those of the bits.
 */
export const FALSE = 0b0000;
export const UNKNOWN = 0b0101;
export const TRUE = 0b1111;
export const UNREADABLE = 0b1100;
/** For `judgeMarked`: the verdict stays as it is. */
export const UNCHANGED = 0xff;

/** In the order of TIME_UNITS. */
export const UNIT_SECOND = 0;
export const UNIT_MINUTE = 1;
export const UNIT_HOUR = 2;
export const UNIT_DAY = 3;
export const UNIT_WEEK = 4;
export const UNIT_MONTH = 5;
export const UNIT_YEAR = 6;
export const UNIT_MILLISECOND = 7;

/** ZONE_OFFSET's table: for each day's remainder, the day, the time of any change, and the offsets before and after, as floats. */
export const ZONE_DAYS = 16_384;
export const ZONE_DAY_BYTES = 32;

/** A pattern's program, in 32-bit fields. Its steps follow these, and each is a kind, two operands and a fork's number. */
export const PATTERN_FORKS = 0;
export const PATTERN_GROUPS = 4;
export const PATTERN_WORK = 8;
/** The group to extract, or the address of the replacement's parts. */
export const PATTERN_RESULT = 12;
export const PATTERN_STEPS = 16;
export const PATTERN_STEP_BYTES = 16;
/** The work area has this much for the groups, for the visits, and for the ways still to try. */
export const PATTERN_WORK_BYTES = 512 * 1024;
/** A set of characters starts with a byte for each first byte of one. */
export const OUTSIDE_SET = 0;
export const INSIDE_SET = 1;
export const SEE_RANGES = 2;
/** Then come its ASCII characters: for each low half of a byte, a bit for each high half. */
export const SET_ASCII_BITS = 256;
/** Last come its ranges, up to one that no character reaches. */
export const SET_RANGES = 272;
/** In a list of texts, each after its length: no more follow. In a replacement, lengths from GROUP_PART on name a group. */
export const END_OF_PARTS = 0x7fffffff;
export const GROUP_PART = 0x40000000;

/** The tests of `markHolding`. */
export const STARTS_WITH = 0;
export const ENDS_WITH = 1;
export const CONTAINS = 2;
