/* The numbers that parquet.thrift gives to the members of its enums and the fields of its structs. */

import { type ErrorName, RowsiftError } from '../errors.ts';

export const MAGIC = 'PAR1';

export const PHYSICAL = { boolean: 0, int32: 1, int64: 2, int96: 3, float: 4, double: 5, byteArray: 6, fixedBytes: 7 };
export const REPETITION = { required: 0, optional: 1, repeated: 2 };
export const PAGE = { data: 0, dictionary: 2, dataV2: 3 };
export const CODECS = ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'LZO', 'BROTLI', 'LZ4', 'ZSTD', 'LZ4_RAW'] as const;
/** The codecs that rowsift reads. */
export type PageCodecName = Exclude<(typeof CODECS)[number], 'LZO'>;
export const ENCODINGS = [
  'PLAIN',
  'GROUP_VAR_INT',
  'PLAIN_DICTIONARY',
  'RLE',
  'BIT_PACKED',
  'DELTA_BINARY_PACKED',
  'DELTA_LENGTH_BYTE_ARRAY',
  'DELTA_BYTE_ARRAY',
  'RLE_DICTIONARY',
  'BYTE_STREAM_SPLIT',
  'ALP',
] as const;

/** The older annotations. */
export const CONVERTED = {
  utf8: 0,
  map: 1,
  mapKeyValue: 2,
  list: 3,
  decimal: 5,
  date: 6,
  timeMillis: 7,
  timeMicros: 8,
  timestampMillis: 9,
  timestampMicros: 10,
  uint8: 11,
  int8: 15,
  int64: 18,
  json: 19,
  bson: 20,
  interval: 21,
};

/** The newer annotations, as fields of a union. */
export const LOGICAL = {
  string: 1,
  map: 2,
  list: 3,
  enum: 4,
  decimal: 5,
  date: 6,
  time: 7,
  timestamp: 8,
  integer: 10,
  null: 11,
  json: 12,
  bson: 13,
  uuid: 14,
  float16: 15,
  variant: 16,
  geometry: 17,
  geography: 18,
};
export const DECIMAL_TYPE = { scale: 1, precision: 2 };
export const TIME_TYPE = { isUtc: 1, unit: 2 };
export const INTEGER_TYPE = { bits: 1, isSigned: 2 };

export const FILE = { version: 1, schema: 2, rows: 3, rowGroups: 4, keyValues: 5, writer: 6, orders: 7, encryption: 8 };
export const KEY_VALUE = { key: 1, value: 2 };
export const ELEMENT = {
  physical: 1,
  length: 2,
  repetition: 3,
  name: 4,
  children: 5,
  converted: 6,
  scale: 7,
  precision: 8,
  logical: 10,
};
export const ROW_GROUP = { chunks: 1, unpackedBytes: 2, rows: 3, sorting: 4, start: 5, storedBytes: 6 };
export const CHUNK = { otherFile: 1, offset: 2, metadata: 3, indexStart: 6, indexBytes: 7, encryption: 8 };
export const CHUNK_METADATA = {
  physical: 1,
  encodings: 2,
  path: 3,
  codec: 4,
  entries: 5,
  unpackedBytes: 6,
  storedBytes: 7,
  dataStart: 9,
  dictionaryStart: 11,
  statistics: 12,
  bloomStart: 14,
  bloomBytes: 15,
};
export const BLOOM_HEADER = { bytes: 1, algorithm: 2, hash: 3, compression: 4 };
export const COLUMN_INDEX = { least: 2, most: 3 };
/** The member of the union for a column's order which says that its statistics follow its type. */
export const TYPE_ORDER = 1;
export const STATISTICS = { signedMost: 1, signedLeast: 2, nulls: 3, most: 5, least: 6 };
export const PAGE_HEADER = { type: 1, unpackedBytes: 2, storedBytes: 3, crc: 4, data: 5, dictionary: 7, dataV2: 8 };
/** A dictionary page's header has the first two. */
export const DATA_PAGE = { entries: 1, encoding: 2, definitionEncoding: 3, repetitionEncoding: 4, statistics: 5 };
export const DATA_PAGE_V2 = {
  entries: 1,
  encoding: 4,
  definitionBytes: 5,
  repetitionBytes: 6,
  isCompressed: 7,
  statistics: 8,
};

/** What is wrong with a part of a file, as the end of a sentence about that part. */
export class ParquetFault extends Error {
  readonly errorName: ErrorName;

  constructor(problem: string, errorName: ErrorName = 'BadInput') {
    super(problem);
    this.errorName = errorName;
  }
}

export function damaged(detail: string): ParquetFault {
  return new ParquetFault(`is damaged: ${detail}. Write the file again, or leave it out with "exclude".`);
}

export class NotRead extends ParquetFault {
  /** Such as "has the type BSON". */
  readonly what: string;

  constructor(what: string) {
    super(`${what}, which rowsift does not read. Leave the column out: "select" names those to write.`);
    this.what = what;
  }
}

/** Makes a fault into a sentence that starts with `subject`. Any other error comes back as it is. */
export function about(subject: string, error: unknown): unknown {
  return error instanceof ParquetFault
    ? new RowsiftError(error.errorName, `${subject} ${error.message}`, { cause: error })
    : error;
}

/** For a look at a file's start, which leaves what is wrong there for the scan to report. */
export function ignoreDataFault(error: unknown): void {
  if (!(error instanceof RowsiftError && (error.name === 'BadInput' || error.name === 'LimitPassed'))) throw error;
}
