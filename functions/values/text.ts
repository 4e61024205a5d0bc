/* Small facts about text that every layer needs: bytes by name, one form to compare in, and safe ways to show it. */

export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const POINT = 0x2e;
export const ZERO = 0x30;
export const NINE = 0x39;
export const BACKSLASH = 0x5c;

/** A byte that valid UTF-8 never holds, so that a search for it finds nothing. */
export const NO_BYTE = 0xff;

/* Unicode's composed form. `normalize` orders combining marks by insertion, which is quadratic in a long stretch of them. */

const MANY_MARKS = 64;
/** Made on first use, as compiling it takes a millisecond. */
let longStretch: RegExp | undefined;
/** Of all marks, this one has the highest combining class. */
const LAST_MARK = '\u0345';

export function toNfc(text: string): string {
  if (text.length < MANY_MARKS) return text.normalize('NFC');
  longStretch ??= new RegExp(`\\p{M}{${MANY_MARKS},}`, 'gu');
  return text.replace(longStretch, putInOrder).normalize('NFC');
}

/** Sorts marks as `normalize` would: by combining class, but never past one of class zero. */
function putInOrder(stretch: string): string {
  const marks = [...stretch].flatMap((mark) => [...mark.normalize('NFD')]);
  const movable = [...new Set(marks)].filter((mark) => mark === LAST_MARK || goesAfter(LAST_MARK, mark));
  movable.sort((a, b) => Number(goesAfter(a, b)) - Number(goesAfter(b, a)));
  const ranks = new Map<string, number>();
  for (const [place, mark] of movable.entries()) {
    const before = movable[place - 1];
    ranks.set(mark, place > 0 && !goesAfter(mark, before) ? (ranks.get(before) as number) : place);
  }
  let barriers = 0;
  return marks
    .map((mark) => ({ mark, section: ranks.has(mark) ? barriers : ++barriers, rank: ranks.get(mark) ?? -1 }))
    .sort((a, b) => a.section - b.section || a.rank - b.rank)
    .map(({ mark }) => mark)
    .join('');
}

/** JavaScript does not tell a mark's class, but it swaps two that are out of order. */
function goesAfter(a: string, b: string): boolean {
  return (a + b).normalize('NFD') !== a + b;
}

/** The form in which column names compare. */
export function columnKey(name: string): string {
  const trimmed = name.trim();
  // The first call of normalize loads Unicode tables, which ASCII does not need.
  return (/[^ -~]/.test(trimmed) ? toNfc(trimmed) : trimmed).toLowerCase();
}

/** What `user_id`, `User ID`, `userId`, `user.id` and `user_id[0]` have in common. */
export function looseName(name: string): string {
  return columnKey(name).replace(/\[\d+\]|[-_. ]/g, '');
}

/** A `%` that starts no escape stays. */
export function percentDecoded(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll('%', ''), 'hex').toString());
}

/** For files that people open in a spreadsheet, which would run such a cell as a formula. Dropping one apostrophe undoes it. */
export function asSpreadsheetText(cell: string): string {
  return /^(?:\s*[=+\-@]|['\t\r])/.test(cell) ? `'${cell}` : cell;
}

// Control characters but tab and LF, and the marks that reorder the text around them.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
const HIDDEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Spells out the characters that a terminal or a page would act on, or hide. */
export function visibleText(text: string): string {
  return text.replace(HIDDEN, (character) => {
    const code = character.charCodeAt(0).toString(16);
    if (character === '\r') return '\\r';
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
  });
}

/** A sample may end in the middle of a character. */
export function withoutLastCharacter(bytes: Buffer): Buffer {
  let end = bytes.length - 1;
  while (end > bytes.length - 4 && (bytes[end] & 0xc0) === 0x80) end--;
  return bytes.subarray(0, end);
}
