/* Hands on what was read of a span: its rows as a batch, its bad rows one by one, and a count of what was no row. */

import type { Batch } from '../../../../batch/batch.ts';
import type { Cause } from '../../../../values/cause.ts';
import type { NonRow } from '../../../table-sample.ts';
import { CAUSES, type StopReason } from '../faults.ts';
import type { TableFormat } from '../format.ts';
import { isHashLine, lineAt } from '../lines.ts';
import { cellsOfLine, RecordReader } from '../record-reader.ts';
import { lastLabelledRow } from '../totals.ts';
import type { BadRecord, BatchReader } from './batch-reader.ts';

export interface SpanSink {
  /** Gets each batch. The rows that it neither drops nor rejects count as kept. */
  consume(batch: Batch): Promise<void> | void;
  /** Gets bad rows in input order. `line` counts the line ends before the row in the span. False ends the scan. */
  reject(line: number, cause: Cause, text: Buffer): Promise<boolean> | boolean;
  /** Gets the comments among the rows, and a total that is no row. */
  takeNonRow?: ((text: NonRow) => void) | undefined;
  /** The line that the span starts on. */
  firstLine?: number;
  /** Gets the position in `source` as the scan goes. */
  progress?(position: number): void;
}

/** What ends a scan early. */
export interface Stop {
  reason: StopReason | 'bad-rows';
  line: number;
}

/** What a delivery finds out about its span. */
export interface Findings {
  /** Whether it held a repeat of the file's header or comments. */
  hasRepeats?: boolean;
  stop?: Stop;
}

export class Delivery {
  readonly #reader: BatchReader;
  readonly #format: TableFormat;
  readonly #sink: SpanSink;
  readonly #findings: Findings;

  constructor(reader: BatchReader, format: TableFormat, sink: SpanSink, findings: Findings) {
    this.#reader = reader;
    this.#format = format;
    this.#sink = sink;
    this.#findings = findings;
  }

  /** Takes what the reader has just read from `start` to `end`. `line` counts the span's line ends before that. */
  async deliver(start: number, end: number, line: number): Promise<void> {
    const { batch, setAside } = this.#reader;
    batch.tally.read += batch.count + setAside.malformed.length;
    this.countNonRows(setAside.repeats.length + setAside.comments.length);
    batch.lineOf = (row) => this.#lineAfter(line, start, this.#reader.originOf(row));
    if (this.#sink.takeNonRow) {
      const starts = [...setAside.repeats, ...setAside.comments].sort((a, b) => a - b);
      this.showNonRows('comment', starts, start, end, line);
    }
    if (setAside.repeats.length > 0) this.#noteRepeats(start);
    if (batch.count > 0) await this.#sink.consume(batch);
    batch.doubts.clear();
    const bad = this.#reader.takeBadRecords();
    if (bad.length > 0) await this.#reject(bad, start, end, line);
  }

  countNonRows(count: number): void {
    const { tally } = this.#reader.batch;
    tally.read += count;
    tally.dropped += count;
    tally.nonRows += count;
  }

  /** `starts` are where records lie between `start` and `end`, in order. A repeat of the header is not shown again. */
  showNonRows(kind: 'comment' | 'total', starts: number[], start: number, end: number, lineEnds: number): void {
    const { kernel } = this.#reader.batch;
    if (!this.#sink.takeNonRow || starts.length === 0) return;
    const record = new RecordReader(kernel.copyOut(start, end), {
      ...this.#format,
      hashLines: undefined,
    });
    let [counted, line] = [start, this.#lineAfter(lineEnds, start, start)];
    for (const address of starts) {
      line += kernel.call.countLineEnds(counted, address);
      counted = address;
      if (kind === 'comment' && !isHashLine(record.bytes, address - start)) continue;
      const cells = cellsOfLine(
        record,
        address - start,
        kind === 'comment' ? lineAt(record.bytes, address - start).end : end - start,
      );
      this.#sink.takeNonRow({ kind, line, cells });
    }
  }

  #lineAfter(lineEnds: number, start: number, address: number): number {
    return (this.#sink.firstLine ?? 0) + lineEnds + this.#reader.batch.kernel.call.countLineEnds(start, address);
  }

  #noteRepeats(start: number): void {
    this.#findings.hasRepeats = true;
    if (this.#format.totalsRow === false) return;
    // Where files that each end in a total were joined, such a total stands just above a repeat of the header.
    const { batch, setAside, originOf } = this.#reader;
    const totals = new Set(
      setAside.repeats.map((end) => lastLabelledRow(this.#reader.bytesRead(start, end), this.#format)),
    );
    for (const row of batch.selectedRows())
      if (totals.has(originOf(row) - start)) batch.doubts.set(row, CAUSES.innerTotals);
  }

  async #reject(records: BadRecord[], start: number, end: number, firstLine: number): Promise<void> {
    const { kernel, tally } = this.#reader.batch;
    const reader = new RecordReader(kernel.copyOut(start, end), this.#format);
    let line = firstLine;
    let counted = start;
    for (const { address, cause } of records) {
      line += kernel.call.countLineEnds(counted, address);
      counted = address;
      reader.read(address - start, end - start, true);
      tally.bad++;
      if (!(await this.#sink.reject(line, cause, reader.bytes.subarray(reader.start, reader.end)))) {
        this.#findings.stop = { reason: 'bad-rows', line };
        return;
      }
    }
  }
}
