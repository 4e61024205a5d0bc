/* Work that is bound by the sort and the merge. */
import { type Contest, csv, type Shape, SIZE } from '../contest.ts';
import { table } from '../data.ts';

const cents = (random: (below: number) => number): string => `${random(1000)}.${String(random(100)).padStart(2, '0')}`;
const asNumber = (row: string[]): string[] => row.with(-1, String(Number(row.at(-1))));

/** Three rows for each customer, far apart. */
function purchases(rows: number): string {
  return table(`purchases-${rows}.csv`, { rows }, 'customer,amount', (index, random) => {
    return `c${(index * 6_700_417) % Math.ceil(rows / 3)},${cents(random)}`;
  });
}

export function topCustomers(rows: number): Contest {
  const input = purchases(rows);
  const source = csv(input, ['customer', 'amount'], '', { amount: 'DECIMAL(18, 2)' });
  return {
    job: { job: 'top-n', input, groupBy: 'customer', by: 'amount' },
    sql: `SELECT customer, sum(amount) AS sum_amount FROM ${source} GROUP BY customer ORDER BY 2 DESC, 1 LIMIT 10`,
    polars: { amount: 'cents' },
    normalize: asNumber,
  };
}

const REQUEST_COLUMNS = ['time', 'client', 'path', 'status', 'seconds', 'bytes'];

function slowestPaths(): Contest {
  const input = table(`requests-${SIZE}.csv`, { bytes: SIZE }, REQUEST_COLUMNS.join(), (index, random) => {
    const time = new Date(1.7e12 + index * 10).toISOString();
    const seconds = (random(1000) * random(1000) * (1 + random(30))) / 1e6;
    return `${time},10.${random(256)}.${random(256)}.${random(256)},/api/v1/items/${random(2000)},200,${seconds.toFixed(6)},${random(90_000)}`;
  });
  const source = csv(input, REQUEST_COLUMNS, '', { seconds: 'DECIMAL(18, 6)' });
  return {
    job: { job: 'top-n', input, groupBy: 'path', by: 'seconds', aggregate: 'p99' },
    sql: `SELECT path, quantile_disc(seconds, 0.99) AS p99_seconds FROM ${source} GROUP BY path ORDER BY 2 DESC, 1 LIMIT 10`,
    normalize: asNumber,
  };
}

const ORDER_COLUMNS = ['id', 'customer', 'day', 'product', 'quantity', 'amount'];

/** A tenth of the rows match. */
function ordersOfMembers(): Contest {
  const customer = (number: number): string => `c${String(number).padStart(7, '0')}`;
  const input = table('orders-5000000.csv', { rows: 5e6 }, ORDER_COLUMNS.join(), (index, random) => {
    return `${index},${customer(random(1e6))},2024-0${1 + random(9)}-${10 + random(19)},p${random(5000)},${1 + random(9)},${cents(random)}`;
  });
  const keys = table('members-100000.csv', { rows: 1e5 }, 'customer', (index) => customer((index * 6_700_417) % 1e6));
  const matching = `${csv(input, ORDER_COLUMNS)} AS orders SEMI JOIN ${csv(keys, ['customer'])} AS keys USING (customer)`;
  return {
    job: { job: 'semi-join', input, keys, on: 'customer', mode: 'group', value: 'amount' },
    sql: `SET disabled_optimizers = 'build_side_probe_side'; SELECT customer, string_agg(amount, ',') AS "values" FROM ${matching} GROUP BY customer ORDER BY customer`,
    normalize: ([key, values]) => [key, values.split(',').sort().join()],
  };
}

export const SHAPES: Shape[] = [
  ['top-10 sums, 5 million groups in 15 million rows', 1, () => topCustomers(15e6)],
  ['top-10 by p99, 2,000 groups', 0.5, slowestPaths],
  ['semi-join grouped, 100,000 keys, 5 million rows of 6 columns', 2.5, ordersOfMembers],
];
