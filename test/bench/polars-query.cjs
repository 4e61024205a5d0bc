// Polars' whole process, on one thread. Like DuckDB, it is told the types of the columns that it computes with.
process.env.POLARS_MAX_THREADS = '1';
const { library, engine, input, names, groupBy, factors, n, result } = JSON.parse(process.argv[2]);
const pl = require(library);

const types = { cents: pl.Decimal(18, 2), integer: pl.Int32 };
const schema = Object.fromEntries(names.map((name) => [name, types[factors[name]] ?? pl.String]));
const columns = Object.keys(factors).map((name) => pl.col(name));
const total = columns.length === 0 ? pl.len().cast(pl.Int64) : columns.reduce((a, b) => a.mul(b)).sum();
pl.scanCSV(input, { schema, rechunk: false })
  .groupBy(groupBy, { maintainOrder: false })
  .agg(total.alias('total'))
  // This package takes one direction for all of a sort's columns.
  .sort([pl.col('total').mul(-1), pl.col(groupBy)])
  .head(n)
  .collectSync({ engine })
  .writeCSV(result);
