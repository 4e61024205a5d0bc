/* Thrift's compact protocol, and the table in which the kernel lists a struct's fields. Both languages compile this file. */

/** The types of values. Parquet has no maps, which are 11. */
export const TRUE = 1;
export const FALSE = 2;
export const I8 = 3;
export const I16 = 4;
export const I32 = 5;
export const I64 = 6;
export const DOUBLE = 7;
export const BINARY = 8;
export const LIST = 9;
export const SET = 10;
export const STRUCT = 12;

/** Parquet has no higher one. */
export const MAX_FIELD_ID = 32;

/**
 * For each field's number the table has these floats, with a type of 0 if it is absent. Offsets count from the struct's
 * start. Number 0 stands for the struct itself.
 */
export const FIELD_TYPE = 0;
export const FIELD_START = 1;
export const FIELD_END = 2;
/** An integer's value, or the length of a list or a binary. For the struct, the number of its first field. */
export const FIELD_NUMBER = 3;
export const FIELD_FLOATS = 4;

/** In place of the table's length. */
export const CUT_SHORT = -1;
export const UNSOUND = -2;
