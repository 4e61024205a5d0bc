/*
 * Every operator and function: what it takes and gives, what it means, and whether the kernel has a quicker version.
 *
 * The twin is the meaning. It computes samples, constants, totals, and the rows that the kernel leaves to it. An entry
 * with no twin decides which operands are evaluated, or how they are read, so it is spelled out in others when it is bound.
 */
import Big from 'big.js';
import { MAX_DERIVED_DIGITS } from '../limits.ts';
import { badValue, type Cause } from '../values/cause.ts';
import { ceilingOf, floorOf, isInCalendar, product, quotient, rounded } from '../values/numbers.ts';
import { extractMatch, likePattern, patternFor, replaceMatches, replacementFor } from '../values/patterns.ts';
import { percentDecoded, toNfc } from '../values/text.ts';
import * as texts from '../values/text-functions.ts';
import * as times from '../values/time-functions.ts';
import { kindOf, type ValueKind } from '../values/values.ts';

export type ExpressionType = ValueKind | 'boolean';

/** A number, a time in milliseconds since 1970, a text, a condition's outcome, or SQL's null. */
export type Value = Big | string | boolean | null;

/**
 * How an operand is read. A `position` is a whole number. A `setting` is a text that is written in the expression, such
 * as a pattern, and a `list` is any number of them, which the twin gets as one array. `alike` operands are compared with
 * one another, or are the choices for the result.
 */
export type OperandType = ExpressionType | 'position' | 'setting' | 'list' | 'alike';

export interface SqlFunction {
  takes: OperandType[];
  /** Whether the last operand may be left out, or may come many times. */
  last?: 'optional' | 'repeated';
  /** `alike` is the type that the choices have. Text is undefined, as it may be read again as a number or a time. */
  gives: ExpressionType | 'alike' | undefined;
  example: string;
  /** Throws a SyntaxError that says what to write. It gets the operands that are literals. */
  check?(...literals: (string | undefined)[]): unknown;
  /** A null operand makes the result null with no call, unless `readsNullAsEmpty`. */
  twin?(...operands: never[]): Value | Cause;
  readsNullAsEmpty?: boolean;
  /** The name of its opcode in `kernel/operations.ts`. */
  kernel?: string;
}

const ARITHMETIC = { takes: ['number', 'number'], gives: 'number' } satisfies Partial<SqlFunction>;
const OF_NUMBER = { takes: ['number'], gives: 'number' } satisfies Partial<SqlFunction>;
const OF_TEXT = { takes: ['text'], gives: undefined } satisfies Partial<SqlFunction>;
const COMPARISON = { takes: ['alike', 'alike'], gives: 'boolean', example: 'a >= b' } satisfies SqlFunction;
const OF_LIST = { takes: ['text', 'list'], gives: 'boolean', example: '' } satisfies SqlFunction;
const CHOICE = { takes: ['alike'], last: 'repeated', gives: 'alike' } satisfies Partial<SqlFunction>;
const LOGIC = {
  takes: ['boolean'],
  last: 'repeated',
  gives: 'boolean',
  example: 'a > 0 and b > 0',
} satisfies SqlFunction;

function timePart<Kernel extends string>(
  name: string,
  kernel: Kernel,
  part: (time: Date) => number,
): SqlFunction & { kernel: Kernel } {
  const twin = (time: Big): Big => new Big(part(times.dateOf(time)));
  return { takes: ['date'], gives: 'number', example: `${name}(time)`, twin, kernel };
}

function comparison(passes: (order: number) => boolean): Omit<SqlFunction, 'kernel'> {
  const twin = (a: Big | string, b: Big | string): boolean =>
    passes(typeof a === 'string' ? Buffer.compare(Buffer.from(asKey(a)), Buffer.from(asKey(b as string))) : a.cmp(b));
  return { ...COMPARISON, twin };
}

function holding(holds: (text: string, part: string) => boolean): Omit<SqlFunction, 'kernel'> {
  const twin = (text: string, parts: string[]): boolean => parts.some((part) => holds(asKey(text), part));
  return { ...OF_LIST, twin, readsNullAsEmpty: true };
}

/** A product that is sure to pass the limit is the slowest to work out. */
function boundedProduct(a: Big, b: Big): Big | Cause {
  return a.e + b.e >= MAX_DERIVED_DIGITS ? badValue(`has more than ${MAX_DERIVED_DIGITS} digits`) : product(a, b);
}

function asKey(text: string): string {
  return toNfc(text).trim();
}

function isAmong(value: Big | string, items: string[]): boolean {
  return typeof value === 'string' ? items.map(asKey).includes(asKey(value)) : items.some((item) => value.eq(item));
}

function truthOf(text: string): boolean | null | Cause {
  if (/^\s*(?:true|t|1|false|f|0)\s*$/i.test(text)) return /[t1]/i.test(text);
  return kindOf(text) === undefined ? null : badValue('is neither true nor false');
}

function oneOf(units: readonly string[]): (unit?: string) => void {
  return (unit = '') => {
    if (units.includes(unit.toLowerCase())) return;
    throw new SyntaxError(`the unit must be one of '${units.join("', '")}', in single quotes`);
  };
}

const table = {
  '+': { ...ARITHMETIC, example: 'a + b', twin: (a: Big, b: Big) => a.plus(b), kernel: 'ADD' },
  '-': { ...ARITHMETIC, example: 'a - b', twin: (a: Big, b: Big) => a.minus(b), kernel: 'SUBTRACT' },
  '*': { ...ARITHMETIC, example: 'a * b', twin: boundedProduct, kernel: 'MULTIPLY' },
  '/': {
    ...ARITHMETIC,
    example: 'a / b',
    twin: (a: Big, b: Big) => (b.eq(0) ? null : quotient(a, b)),
    kernel: 'DIVIDE',
  },
  '%': { ...ARITHMETIC, example: 'a % b', twin: (a: Big, b: Big) => (b.eq(0) ? null : a.mod(b)), kernel: 'REMAINDER' },
  abs: { ...OF_NUMBER, example: 'abs(balance)', twin: (a: Big) => a.abs(), kernel: 'ABSOLUTE' },
  floor: { ...OF_NUMBER, example: 'floor(status / 100)', twin: floorOf, kernel: 'FLOOR' },
  ceil: { ...OF_NUMBER, example: 'ceil(bytes / 1024)', twin: ceilingOf, kernel: 'CEILING' },
  round: {
    takes: ['number', 'position'],
    last: 'optional',
    gives: 'number',
    example: 'round(price, 2)',
    twin: (a: Big, places?: Big) => rounded(a, places?.toNumber() ?? 0),
    kernel: 'ROUND',
  },

  '=': comparison((order) => order === 0),
  '<>': comparison((order) => order !== 0),
  '<': comparison((order) => order < 0),
  '<=': comparison((order) => order <= 0),
  '>': comparison((order) => order > 0),
  '>=': comparison((order) => order >= 0),
  'in (…)': { ...COMPARISON, last: 'repeated', example: "method in ('PUT', 'POST')" },
  'between … and': { takes: ['alike', 'alike', 'alike'], gives: 'boolean', example: 'status between 500 and 599' },
  'is null': {
    takes: ['alike'],
    gives: 'boolean',
    example: 'region is null',
    twin: (value: Big | string) => typeof value === 'string' && value.trim() === '',
    readsNullAsEmpty: true,
    kernel: 'IS_EMPTY',
  },
  '… like': {
    takes: ['text', 'text', 'setting'],
    last: 'optional',
    gives: 'boolean',
    example: "agent like '%bot%'",
    check: (_, pattern = '', escapeCharacter) => likePattern(pattern, escapeCharacter),
    twin: (text: string, pattern: string, escapeCharacter?: string) => {
      try {
        return likePattern(pattern, escapeCharacter).test(text);
      } catch (error) {
        if (error instanceof SyntaxError) return badValue(`has a pattern in which ${error.message}`);
        throw error;
      }
    },
    kernel: 'LIKE',
  },
  '… and': LOGIC,
  '… or': LOGIC,
  'not …': { ...LOGIC, last: undefined, example: 'not (a > 0)' },

  /** Conditions and their results in turn, and then perhaps what `else` gives. */
  'case when': { ...CHOICE, example: "case when ms > 100 then 'slow' else 'fast' end" },
  if: {
    takes: ['boolean', 'alike', 'alike'],
    last: 'optional',
    gives: 'alike',
    example: "if(ms > 100, 'slow', 'fast')",
  },
  coalesce: { ...CHOICE, example: "coalesce(region, 'none')" },
  nullif: { takes: ['alike', 'alike'], gives: 'alike', example: "nullif(region, '-')" },
  greatest: { ...CHOICE, example: 'greatest(balance, 0)' },
  least: { ...CHOICE, example: 'least(discount, 100)' },

  'cast as varchar': { takes: ['text'], gives: 'text', example: 'cast(code as varchar)' },
  'cast as decimal': { takes: ['number'], gives: 'number', example: 'cast(size as decimal)' },
  'cast as timestamp': { takes: ['date'], gives: 'date', example: 'cast(day as timestamp)' },

  from_unixtime: {
    takes: ['number'],
    gives: 'date',
    example: 'from_unixtime(seconds)',
    twin: (seconds: Big) => {
      if (isInCalendar(seconds.times(1000))) return floorOf(seconds.times(1e9)).times('1e-6');
      return badValue('is outside the years 0 to 9999 (from_unixtime takes seconds, so divide milliseconds by 1000)');
    },
    kernel: 'FROM_UNIX_TIME',
  },
  date_trunc: {
    takes: ['setting', 'date'],
    gives: 'date',
    example: "date_trunc('hour', time)",
    check: oneOf(times.TIME_UNITS),
    twin: times.startOfUnit,
    kernel: 'TRUNCATE_TIME',
  },
  date_diff: {
    takes: ['setting', 'date', 'date'],
    gives: 'number',
    example: "date_diff('day', ordered, shipped)",
    check: oneOf([...times.TIME_UNITS, 'millisecond']),
    twin: times.unitsBetween,
    kernel: 'TIME_DIFFERENCE',
  },
  year: timePart('year', 'YEAR', (time) => time.getUTCFullYear()),
  month: timePart('month', 'MONTH', (time) => time.getUTCMonth() + 1),
  day: timePart('day', 'DAY', (time) => time.getUTCDate()),
  hour: timePart('hour', 'HOUR', (time) => time.getUTCHours()),
  minute: timePart('minute', 'MINUTE', (time) => time.getUTCMinutes()),
  day_of_week: timePart('day_of_week', 'DAY_OF_WEEK', (time) => time.getUTCDay() || 7),
  'at time zone': {
    takes: ['date', 'setting'],
    gives: 'date',
    example: "hour(time at time zone 'Europe/Oslo')",
    check: (_, zone = '') => times.zoneOffset(0, zone),
  },

  concat: {
    ...OF_TEXT,
    last: 'repeated',
    example: "concat(first, ' ', last)",
    twin: (...parts: string[]) => parts.join(''),
    readsNullAsEmpty: true,
    kernel: 'CONCAT',
  },
  '||': {
    ...OF_TEXT,
    last: 'repeated',
    example: 'a || b',
    twin: (...parts: string[]) => parts.join(''),
    kernel: 'CONCAT',
  },
  split_part: {
    takes: ['text', 'text', 'position'],
    gives: undefined,
    example: "split_part(key, '/', 1)",
    check: (_text, _separator, position) => {
      if (position === '0') throw new SyntaxError('split_part counts in whole numbers, from 1');
    },
    twin: texts.splitPart,
    kernel: 'SPLIT_PART',
  },
  substr: {
    takes: ['text', 'position', 'position'],
    last: 'optional',
    gives: undefined,
    example: 'substr(code, 1, 3)',
    twin: texts.substring,
    kernel: 'SUBSTRING',
  },
  lower: { ...OF_TEXT, example: 'lower(mail)', twin: (text: string) => text.toLowerCase(), kernel: 'LOWER' },
  upper: { ...OF_TEXT, example: 'upper(code)', twin: (text: string) => text.toUpperCase(), kernel: 'UPPER' },
  trim: { ...OF_TEXT, example: 'trim(name)', twin: (text: string) => text.trim(), kernel: 'TRIM' },
  length: {
    takes: ['text'],
    gives: 'number',
    example: 'length(name)',
    twin: (text: string) => new Big([...text].length),
    readsNullAsEmpty: true,
    kernel: 'LENGTH',
  },
  strpos: {
    takes: ['text', 'text'],
    gives: 'number',
    example: "strpos(url, '?')",
    twin: texts.positionOf,
    kernel: 'POSITION',
  },
  replace: {
    takes: ['text', 'text', 'text'],
    last: 'optional',
    gives: undefined,
    example: "replace(name, '_', ' ')",
    twin: texts.replace,
    kernel: 'REPLACE',
  },

  regexp_like: {
    takes: ['text', 'setting'],
    gives: 'boolean',
    example: "regexp_like(path, '^/api/')",
    check: (_, pattern = '') => patternFor(pattern),
    twin: (text: string, pattern: string) => patternFor(pattern).test(text),
    kernel: 'PATTERN_TEST',
  },
  regexp_extract: {
    takes: ['text', 'setting', 'position'],
    last: 'optional',
    gives: undefined,
    example: "regexp_extract(path, '/users/(\\d+)', 1)",
    check: (_, pattern = '', group = '0') => patternFor(pattern).groupNumber(group),
    twin: (text: string, pattern: string, group?: Big) =>
      extractMatch(text, patternFor(pattern), group?.toNumber() ?? 0),
    kernel: 'PATTERN_EXTRACT',
  },
  regexp_replace: {
    takes: ['text', 'setting', 'setting'],
    last: 'optional',
    gives: undefined,
    example: "regexp_replace(path, '/[0-9]+', '/:id')",
    check: (_, pattern = '', replacement = '') => replacementFor(patternFor(pattern), replacement),
    twin: (text: string, pattern: string, replacement = '') => replaceMatches(text, patternFor(pattern), replacement),
    kernel: 'PATTERN_REPLACE',
  },

  url_extract_host: { ...OF_TEXT, example: 'url_extract_host(url)', twin: texts.urlHost, kernel: 'URL_HOST' },
  url_extract_path: { ...OF_TEXT, example: 'url_extract_path(url)', twin: texts.urlPath, kernel: 'URL_PATH' },
  url_extract_parameter: {
    takes: ['text', 'text'],
    gives: undefined,
    example: "url_extract_parameter(url, 'q')",
    twin: texts.urlParameter,
    kernel: 'URL_PARAMETER',
  },
  url_decode: {
    ...OF_TEXT,
    example: 'url_decode(key)',
    twin: (text: string) => percentDecoded(text.replaceAll('+', ' ')),
    kernel: 'URL_DECODE',
  },
  json_extract_scalar: {
    takes: ['text', 'setting'],
    gives: undefined,
    example: "json_extract_scalar(message, '$.user.id')",
    check: (_, path = '') => texts.jsonSteps(path),
    twin: texts.jsonScalar,
  },

  // No expression can name the others. They are the tests of objects in `where`, and steps that binding adds.
  'is not true': { takes: ['boolean'], gives: 'boolean', example: '' },
  'is listed': { ...OF_LIST, twin: isAmong, readsNullAsEmpty: true },
  'is one of': { ...OF_LIST, twin: isAmong },
  'starts with': holding((text, part) => text.startsWith(part)),
  'ends with': holding((text, part) => text.endsWith(part)),
  'has within': holding((text, part) => text.includes(part)),
  /** `is null` for a column of numbers or dates. */
  'is missing': {
    takes: ['text'],
    gives: 'boolean',
    example: '',
    twin: (text: string) => kindOf(text) === undefined,
    readsNullAsEmpty: true,
    kernel: 'IS_EMPTY',
  },
  /** For a result whose column holds JSON values, from a file that has only text. */
  'as json': { ...OF_TEXT, example: '', twin: (text: string) => text && JSON.stringify(text) },
  /** For a result that takes `\xNN` for a byte. */
  'with backslashes spelled': { ...OF_TEXT, example: '', twin: (text: string) => text.replaceAll('\\', '\\x5C') },
  'as condition': { takes: ['text'], gives: 'boolean', example: '', twin: truthOf, kernel: 'READ_TRUTH' },
  /** For a time whose hour the zone's clocks were changed in. */
  'start of changed hour': { takes: ['date', 'setting'], gives: 'date', example: '', twin: times.startOfChangedHour },
  /** What takes a time to the zone's clock, in milliseconds. */
  'offset in zone': {
    takes: ['date', 'setting'],
    gives: 'number',
    example: '',
    twin: (time: Big, zone: string) => new Big(times.zoneOffset(floorOf(time).toNumber(), zone)),
    kernel: 'ZONE_OFFSET',
  },
} as const satisfies Record<string, SqlFunction>;

/** A function goes by its name. An operator or a form of SQL has a sign or a space in its own, so no call can name it. */
export type Operation = keyof typeof table;
export type KernelName = Extract<(typeof table)[Operation], { kernel: string }>['kernel'];
export const FUNCTIONS: Record<Operation, SqlFunction & { kernel?: KernelName }> = table;

/** How the operand in that place, of `count` in all, is read. */
export function operandType(operation: Operation, place: number, count: number): OperandType {
  if (operation === 'case when' && place % 2 === 0 && place < count - 1) return 'boolean';
  const { takes } = FUNCTIONS[operation];
  return takes[Math.min(place, takes.length - 1)];
}
