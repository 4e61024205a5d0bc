/* How outlines and their templates lie in memory; `outlines.ts` says what they are. AssemblyScript compiles this too. */
export const MAX_OUTLINE_BYTES = 64;

/** An outline table is a hash table of 16-bit template numbers, from 1, and then the templates. */
export const OUTLINE_SLOTS = 16_384;
export const MAX_TEMPLATES = 8192;
/** The table starts with the number of templates, in 32 bits. */
export const OUTLINE_SLOTS_START = 16;
export const TEMPLATES_START = OUTLINE_SLOTS_START + 2 * OUTLINE_SLOTS;

/** A template starts with its outline. These fields take a byte each, and the first year two. The first four are loaded together. */
export const TEMPLATE_LENGTH = 64;
export const TEMPLATE_KIND = 65;
export const TEMPLATE_FLAGS = 66;
/** A number's count of decimals, or the month that a date names. */
export const TEMPLATE_CONSTANT = 67;
export const TEMPLATE_FIRST_YEAR = 68;
export const TEMPLATE_GROUP_COUNT = 70;
/** Each group of digits takes four bytes: its offset in the cell, its length, the field that it adds to, and a spare. */
export const TEMPLATE_GROUPS = 72;
/** As many as one load gives. */
export const MAX_GROUP_DIGITS = 8;
export const MAX_DIGIT_GROUPS = 22;
/** For a number in a cell of up to 16 bytes: each digit's offset, but for the exponent's, after as many 255s as make 16. */
export const TEMPLATE_DIGIT_PLACES = TEMPLATE_GROUPS + 4 * MAX_DIGIT_GROUPS;
export const TEMPLATE_BYTES = TEMPLATE_DIGIT_PLACES + 16;

/** Cells with this outline are read one by one, outside the kernel. */
export const KIND_UNREAD = 0;
export const KIND_MISSING = 1;
export const KIND_NUMBER = 2;
export const KIND_INFINITY = 3;
export const KIND_DATE = 4;

/** Of a number, or of a date's zone. */
export const IS_NEGATIVE = 1;
export const HAS_NEGATIVE_EXPONENT = 2;
/** Then the first digit cannot be zero. */
export const HAS_THOUSANDS = 4;
export const IS_BEFORE_NOON = 8;
export const IS_AFTER_NOON = 16;
/** It is then the last group of digits. */
export const HAS_EXPONENT = 32;

export const FIELD_DIGITS = 0;
export const FIELD_EXPONENT = 1;
export const FIELD_YEAR = 0;
export const FIELD_SHORT_YEAR = 1;
export const FIELD_MONTH = 2;
export const FIELD_DAY = 3;
export const FIELD_WEEK = 4;
export const FIELD_WEEKDAY = 5;
export const FIELD_YEAR_DAY = 6;
export const FIELD_HOURS = 7;
export const FIELD_MINUTES = 8;
export const FIELD_SECONDS = 9;
export const FIELD_FRACTION = 10;
export const FIELD_ZONE_HOURS = 11;
export const FIELD_ZONE_MINUTES = 12;
