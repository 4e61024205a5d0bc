import fc from 'fast-check';
import { expect, test } from 'vitest';
import { proveBoundaries } from '../../../../../functions/engine/scan/receipts.ts';
import type { TableFormat } from '../../../../../functions/input/formats/csv/format.ts';
import type { LineState } from '../../../../../functions/input/formats/csv/scan/span-scanner.ts';
import { BATCH_ROWS, WINDOW_BYTES } from '../../../../../functions/kernel/memory-map.ts';
import { scanRange, tableFormat } from '../scan-bytes.ts';
import { serialRead } from '../serial-read.ts';

/** Runs the rounds as Reduce directs them. A guess that is undefined is left to the scanner. */
async function readInSplits(text: string, format: TableFormat, cuts: number[], guesses: (LineState | undefined)[]) {
  const bytes = Buffer.from(text);
  const edges = [0, ...cuts, bytes.length];
  const attempt = async (task: number, from: LineState | undefined) => {
    const scan = await scanRange(bytes, format, edges[task], edges[task + 1], from);
    return { ...scan, endsRun: scan.span?.stop !== undefined };
  };
  const tasks = [];
  for (let task = 0; task <= cuts.length; task++) {
    tasks.push({ startsMidFile: task > 0, attempts: [await attempt(task, guesses[task % guesses.length])] });
  }
  let rounds = 1;
  let proof = proveBoundaries(tasks, rounds);
  while (proof.repairs.length > 0) {
    for (const { task, from } of proof.repairs) tasks[task].attempts.push(await attempt(task, from));
    proof = proveBoundaries(tasks, ++rounds);
  }
  const read = { rows: [], bad: [], openQuoteLine: undefined } as ReturnType<typeof serialRead>;
  let lines = 0;
  for (const { span, rows, bad } of proof.proven) {
    for (const row of rows) read.rows.push(row);
    read.bad.push(...bad.map((row) => ({ ...row, line: lines + row.line })));
    if (span?.stop) read.openQuoteLine = lines + span.stop.line;
    lines += span?.lineEnds ?? 0;
  }
  return { read, rounds };
}

test('every short string, with every set of cuts and the worst guesses, equals a serial read', async () => {
  const format = tableFormat(2);
  let texts = [''];
  for (let length = 1; length <= 4; length++) {
    texts = texts.flatMap((text) => [...'a,"\r\n'].map((character) => text + character));
    for (const text of texts) {
      const expected = JSON.stringify(serialRead(text, format));
      for (let chosen = 0; chosen < 1 << (length - 1); chosen++) {
        const cuts = [1, 2, 3].filter((cut) => chosen & (1 << (cut - 1)));
        for (const guess of ['record', 'quotes'] as const) {
          const { read } = await readInSplits(text, format, cuts, [guess]);
          expect(JSON.stringify(read), JSON.stringify({ text, cuts, guess })).toBe(expected);
        }
      }
    }
  }
});

test('any cuts and any guesses equal a serial read, in at most three rounds', async () => {
  const piece = fc.constantFrom(
    'a',
    'é',
    ',',
    ',',
    '"',
    '"',
    '""',
    '\n',
    '\n',
    '\r',
    '\r\n',
    ' ',
    '\\',
    '\\N',
    '#',
    'x,y\n',
    '"p\nq",r\n',
  );
  const roundsSeen = new Set<number>();
  await fc.assert(
    fc.asyncProperty(
      fc.array(piece, { minLength: 1, maxLength: 80, size: 'max' }),
      fc.array(fc.nat(), { maxLength: 30, size: 'max' }),
      fc.array(fc.constantFrom<LineState | undefined>('record', 'quotes', undefined), { minLength: 1 }),
      fc.record({
        backslash: fc.boolean(),
        quote: fc.constantFrom(true, true, false),
        hashLines: fc.constantFrom(undefined, 'comments' as const),
      }),
      async (pieces, places, guesses, dialect) => {
        const text = pieces.join('');
        const format = tableFormat(2, dialect);
        const cuts = [...new Set(places.map((place) => place % Buffer.byteLength(text)))].filter(Boolean);
        const { read, rounds } = await readInSplits(
          text,
          format,
          cuts.sort((a, b) => a - b),
          guesses,
        );
        expect(read).toEqual(serialRead(text, format));
        roundsSeen.add(rounds);
      },
    ),
    { seed: 1, numRuns: 1500 },
  );
  expect([...roundsSeen].sort()).toEqual([1, 2, 3]);
});

test('a file of many windows, with long records and long blank stretches, equals a serial read', async () => {
  const format = tableFormat(2);
  const rows = (count: number) => Array.from({ length: count }, (_, row) => `${row},"a\r\n${row}"\r\n`).join('');
  const pastWindow = (line: string) => line.repeat((1.2 * WINDOW_BYTES) / line.length);
  const text = `${rows(4 * BATCH_ROWS)}big,"${pastWindow('line\n')}"\n${pastWindow(',\r\n')}5" disk,x\nragged\n${rows(BATCH_ROWS + 800)}end,`;
  const expected = JSON.stringify(serialRead(text, format));
  for (const parts of [1, 2, 7, 23]) {
    const cuts = Array.from({ length: parts - 1 }, (_, cut) => Math.floor(((cut + 1) * text.length) / parts));
    const { read } = await readInSplits(text, format, cuts, [undefined]);
    expect(JSON.stringify(read) === expected, `in ${parts} parts`).toBe(true);
  }
});

test('wide rows, for which the window grows, equal a serial read', async () => {
  const format = tableFormat(2);
  const rows = (count: number) =>
    Array.from({ length: count }, (_, row) => `${row},${'é'.repeat(row % 400)}\n`).join('');
  const text = `${rows(12_000)}ragged\n${rows(9000)}5" disk,x\n${rows(9000)}`;
  const expected = JSON.stringify(serialRead(text, format));
  for (const cuts of [[], [4 * WINDOW_BYTES]]) {
    expect(JSON.stringify((await readInSplits(text, format, cuts, [undefined])).read) === expected).toBe(true);
  }
});

test('the guess is right where every row has a quoted line break', async () => {
  const text = '1,"two\nlines",x\n'.repeat(500);
  const cuts = Array.from({ length: 50 }, (_, cut) => 101 * (cut + 1));
  expect((await readInSplits(text, tableFormat(3), cuts, [undefined])).rounds).toBe(1);
});
