/* Derived columns, tests on text, and address ranges. */
import { type Contest, csv, type Shape, SIZE } from '../contest.ts';
import { EVENT_COLUMNS, events, table } from '../data.ts';
import { deliveries, orders } from './parquet.ts';

const SALE_COLUMNS = ['order_id', 'day', 'customer', 'product', 'price', 'quantity', 'channel'];
const FLOW_COLUMNS = ['start', 'interface', 'source', 'target', 'port', 'bytes', 'action'];

/** About 60 bytes a row, with 2,000 products. */
function sales(): string {
  return table(`sales-${SIZE}.csv`, { bytes: SIZE }, SALE_COLUMNS.join(','), (index, random) => {
    const order = `${100_000_000 + index},2025-0${1 + random(9)}-${10 + random(19)},u${1_000_000 + random(9_000_000)}`;
    return `${order},sku-${10_000 + random(2000)},${random(500)}.${10 + random(90)},${1 + random(12)},${random(2) ? 'online' : 'branch'}`;
  });
}

function countsByHour(): Contest {
  const input = events(SIZE);
  const source = csv(input, EVENT_COLUMNS, '', { time: 'TIMESTAMP' });
  const hour = "date_trunc('hour', time)";
  return {
    job: { job: 'top-n', input, derive: { hour }, groupBy: 'hour', n: 20 },
    sql: `SELECT ${hour} AS hour, count(*) AS count FROM ${source} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20`,
    normalize: ([start, count]) => [start.replace('T', ' ').replace('Z', ''), count],
  };
}

function revenue(): Contest {
  const input = sales();
  const source = csv(input, SALE_COLUMNS, '', { price: 'DECIMAL(9, 2)', quantity: 'INTEGER' });
  return {
    job: { job: 'top-n', input, derive: { revenue: 'price * quantity' }, groupBy: 'product', by: 'revenue', n: 20 },
    sql: `SELECT product, sum(price * quantity) AS sum_revenue FROM ${source} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20`,
    polars: { price: 'cents', quantity: 'integer' },
    normalize: ([product, sum]) => [product, sum.replace(/\.0*$|(?<=\.\d)0$/, '')],
  };
}

function partsOfPaths(): Contest {
  const input = events(SIZE);
  const item = "split_part(page, '/', 4)";
  return {
    job: { job: 'top-n', input, derive: { item }, where: { page: { contains: '/7' } }, groupBy: 'item', n: 20 },
    sql: `SELECT ${item} AS item, count(*) AS count FROM ${csv(input, EVENT_COLUMNS)}
      WHERE contains(page, '/7') GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20`,
  };
}

function routes(): Contest {
  const input = events(SIZE);
  const where = "(kind <> 'view' or amount between 10 and 20) and page not like '%/1%'";
  const route = (flags = '') => `regexp_replace(page, '[0-9]{3}$', ':id'${flags})`;
  return {
    job: { job: 'top-n', input, derive: { route: route() }, where, groupBy: 'route', n: 20 },
    sql: `SELECT ${route(", 'g'")} AS route, count(*) AS count FROM ${csv(input, EVENT_COLUMNS, '', { amount: 'DECIMAL(9, 2)' })}
      WHERE ${where} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20`,
  };
}

/** DuckDB adds doubles up as floats, so the sums are compared by their first digits. */
function sumOf(expression: string, group: string, table: () => Promise<string>) {
  return async (): Promise<Contest> => {
    const input = await table();
    const total = `sum(${expression})`;
    return {
      job: { job: 'top-n', input, groupBy: group, totals: { total }, n: 20, outputFormat: 'csv' },
      sql: `SELECT ${group}, ${total} AS total FROM read_parquet('${input}') GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20`,
      normalize: ([key, sum]) => [key, Number(sum).toPrecision(9)],
    };
  };
}

/** The ranges are of one size only so that plain SQL can match them by equality. */
function addressRanges(): Contest {
  const input = table(`flows-${SIZE}.csv`, { bytes: SIZE }, FLOW_COLUMNS.join(','), (index, random) => {
    const ends = `10.0.${random(256)}.${random(256)},${random(256)}.${random(256)}.${random(256)}.${random(256)}`;
    return `${1_700_000_000 + index},eni-0a1b2c3d4e5f${1000 + random(50)},${ends},${random(65_536)},${random(90_000)},ACCEPT`;
  });
  const keys = table('ranges-1000000.csv', { rows: 1_000_000 }, 'cidr', (index) => {
    const block = (index * 6_700_417) % 2 ** 24;
    return `${block >> 16}.${(block >> 8) & 255}.${block & 255}.0/24`;
  });
  return {
    job: { job: 'top-n', input, keys, on: 'target', match: 'ip', groupBy: 'interface', n: 20 },
    sql: `SET disabled_optimizers = 'build_side_probe_side';
      SELECT interface, count(*) AS count FROM ${csv(input, FLOW_COLUMNS)} AS flows SEMI JOIN ${csv(keys, ['cidr'])} AS ranges
      ON rtrim(target, '0123456789') = cidr[:-5] GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20`,
  };
}

export const SHAPES: Shape[] = [
  ['count by date_trunc of the hour', 1, countsByHour],
  ['sum of price * quantity, 2,000 groups', 1, revenue],
  ['count by split_part, where a path contains a text', undefined, partsOfPaths],
  ['count by regexp_replace, where a condition holds', undefined, routes],
  [
    'Parquet: sum of four steps of arithmetic, 2,000 groups',
    0.7,
    sumOf('amount * quantity * (1 - 0.1) + 2', 'page', orders),
  ],
  ['Parquet, zstd: sum of a product of doubles', undefined, sumOf('kilometres * kilograms', 'depot', deliveries)],
  ['count of the addresses in a million ranges', undefined, addressRanges],
];
