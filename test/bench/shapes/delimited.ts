/* Both jobs over delimited text. */
import { type Contest, csv, type Shape, SIZE } from '../contest.ts';
import { ACCOUNT_COLUMNS, accounts, EVENT_COLUMNS, events, gzipped, table, users } from '../data.ts';

const WHOLE_NUMBERS = Object.fromEntries(
  ['age', 'day', 'minutes', 'calls', 'idle', 'visits'].map((name) => [name, 'INTEGER']),
);

export function topTen(
  input: string,
  type = 'INTEGER',
  options = '',
  normalize = (balance: string) => balance,
): Contest {
  const source = csv(input, ACCOUNT_COLUMNS, `, delim = ';', quote = '"', escape = '"'${options}`, {
    ...WHOLE_NUMBERS,
    balance: type,
  });
  return {
    job: { job: 'top-n', input, by: 'balance' },
    sql: `SELECT * FROM ${source} ORDER BY balance DESC LIMIT 10`,
    delimiter: ';',
    normalize: (row) => row.with(5, normalize(row[5])),
  };
}

function semiJoin(keyCount: number, ids: 'ascii' | 'non-ascii' = 'ascii', grouped = false): Contest {
  const [input, keys] = [events(SIZE, ids), users(keyCount, ids)];
  const matching = `${csv(input, EVENT_COLUMNS)} AS events SEMI JOIN ${csv(keys, ['user_id'])} AS keys USING (user_id)`;
  const job = { job: 'semi-join', input, keys, on: 'user_id' };
  // Left to itself the optimiser, which cannot see a CSV file's size, may build its table from the larger side.
  const keysBuild = "SET disabled_optimizers = 'build_side_probe_side';";
  if (!grouped) return { job, sql: `${keysBuild} SELECT * FROM ${matching}` };
  return {
    job: { ...job, mode: 'group', value: 'amount' },
    sql: `${keysBuild} SELECT user_id, string_agg(amount, ',') AS "values" FROM ${matching} GROUP BY user_id ORDER BY user_id`,
    normalize: ([key, values]) => [key, values.split(',').sort().join()],
  };
}

function busiestPages(): Contest {
  const input = events(SIZE);
  return {
    job: { job: 'top-n', input, groupBy: 'page', n: 20 },
    sql: `SELECT page, count(*) AS count FROM ${csv(input, EVENT_COLUMNS)} GROUP BY page ORDER BY count DESC, page LIMIT 20`,
    polars: {},
  };
}

/** Short cells with no quotes, of which DuckDB converts only the one that is ranked. */
function highestReadings(): Contest {
  const names = ['station', 'day', 'hour', 'state', 'level', ...[...'abcdefgh'].map((sensor) => `sensor_${sensor}`)];
  const input = table(`readings-${SIZE}.csv`, { bytes: SIZE }, names.join(';'), (index, random) => {
    const level = random(1000) === 0 ? 100_000 + ((index * 7919) % 99_999_989) : random(9000);
    const sensors = Array.from({ length: 8 }, (_, sensor) => random(sensor % 2 ? 100 : 10_000));
    return `st${random(500)};${1 + random(365)};${random(24)};${random(9) ? 'running' : 'idle'};${level};${sensors.join(';')}`;
  });
  const source = csv(input, names, ", delim = ';'", { level: 'INTEGER' });
  return {
    job: { job: 'top-n', input, by: 'level' },
    sql: `SELECT * FROM ${source} ORDER BY level DESC LIMIT 10`,
    delimiter: ';',
  };
}

/** Rows of 30 bytes, so that the work for each key counts for more than the work for each byte. */
function groupedPlays(): Contest {
  const names = ['listener', 'track', 'seconds', 'device'];
  const input = table(`plays-${SIZE}.csv`, { bytes: SIZE }, names.join(), (_, random) => {
    return `${1 + random(1e7)},${random(5e6)},${random(600)},${random(3) ? 'phone' : 'speaker'}`;
  });
  const keys = table(
    'listeners-100000.csv',
    { rows: 1e5 },
    'listener',
    (index) => `${1 + ((index * 6_700_417) % 1e7)}`,
  );
  const matching = `${csv(input, names)} AS plays SEMI JOIN ${csv(keys, ['listener'])} AS keys USING (listener)`;
  return {
    job: { job: 'semi-join', input, keys, on: 'listener', mode: 'group', value: 'track' },
    sql: `SET disabled_optimizers = 'build_side_probe_side'; SELECT listener, string_agg(track, ',') AS "values" FROM ${matching} GROUP BY listener ORDER BY listener`,
    normalize: ([key, values]) => [key, values.split(',').sort().join()],
  };
}

export const SHAPES: Shape[] = [
  ['top-10 of 17 columns with quoted text', 8, () => topTen(accounts(SIZE))],
  ['top-10 of 13 short columns, one read as a number', 8, highestReadings],
  ['semi-join, 100,000 keys, 1% match', 3, () => semiJoin(100_000)],
  ['the same, grouped', 2.5, () => semiJoin(100_000, 'ascii', true)],
  ['semi-join grouped, 1% of short rows match', 2.5, groupedPlays],
  ['semi-join, 2 million keys, 20% match', 2, () => semiJoin(2_000_000)],
  ['top-20 by count, 100,000 groups', 1.5, busiestPages],
  ['top-10, ascending values', 1, () => topTen(accounts(SIZE, 'ascending'))],
  ['top-10, CRLF', 1, () => topTen(accounts(SIZE, 'crlf'), 'INTEGER', ", new_line = '\\r\\n'")],
  ['top-10, every cell quoted', 1, () => topTen(accounts(SIZE, 'all-quoted'))],
  ['top-10, a quoted line break in every row', 1, () => topTen(accounts(SIZE, 'line-breaks'))],
  [
    'top-10, decimal commas',
    1,
    () =>
      topTen(accounts(SIZE, 'decimal-commas'), 'DECIMAL(18, 2)', ", decimal_separator = ','", (text) =>
        text.replace(',', '.'),
      ),
  ],
  ['top-10, ISO dates', 1, () => topTen(accounts(SIZE, 'dates'), 'TIMESTAMP', '', (text) => text.replace(/\D/g, ''))],
  ['semi-join, 100,000 non-ASCII keys', 1, () => semiJoin(100_000, 'non-ascii')],
  ['top-10, gzip', undefined, async () => topTen(await gzipped(accounts(SIZE)))],
];
