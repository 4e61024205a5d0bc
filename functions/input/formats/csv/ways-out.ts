/* The fixes to offer for a bad row. Only a run that meets one loads this. */
import type { Fix } from '../../../errors.ts';
import { type FormatPatch, formatFixes } from '../../format-question.ts';
import type { FormatRequest } from '../../format-request.ts';
import type { RejectedRow } from '../../input-format.ts';
import { fitsTable, quotePatches, recordOf, type SumCause, swallowsRows } from './faults.ts';
import type { TableFormat } from './format.ts';
import { isHashLine } from './lines.ts';
import { totalsLabelColumn } from './totals.ts';

export function waysOut(
  cause: SumCause,
  text: Buffer,
  format: TableFormat,
  request: FormatRequest,
): Pick<RejectedRow, 'fixes' | 'isInDoubt'> {
  const fixesFor = (...patches: FormatPatch[]): Fix[] => formatFixes(request, patches);
  const dropping = (column: number | undefined): Fix[] => dropByLabel(text, column, format, request);
  const startsWithHash = request.options.comment === undefined && isHashLine(text, 0);
  const asComment = startsWithHash ? [{ comment: true }] : [];
  switch (cause.code) {
    case 'text-after-quote':
      return { fixes: fixesFor(...asComment, ...quotePatches(text)) };
    case 'stray-quotes':
      return { fixes: fixesFor({ quote: false }, { quote: true }), isInDoubt: true };
    case 'late-delimiter':
      return { fixes: fixesFor({ delimiter: false }), isInDoubt: true };
    case 'comment':
      return { fixes: fixesFor({ comment: true }, { comment: false }), isInDoubt: true };
    case 'last-total':
      return {
        fixes: [...fixesFor({ totalsRow: true }, { totalsRow: false }), ...dropping(cause.labelColumn)],
        isInDoubt: true,
      };
    case 'inner-total':
      return { fixes: [...dropping(undefined), ...fixesFor({ totalsRow: false })], isInDoubt: true };
    case 'first-total': {
      const fixes = dropping(cause.labelColumn);
      return { fixes: [...fixes, ...fixesFor({ totalsRow: false })], isInDoubt: fixes.length > 0 };
    }
  }
  const record = recordOf(text, format);
  if (fitsTable(record.cellCount, format)) {
    // A row whose first cell is "#1" is no comment.
    if (startsWithHash && /^\ufeff?#+\s/.test(record.text(0))) return { fixes: fixesFor(...asComment) };
    return swallowsRows(text, format) ? { fixes: fixesFor(...quotePatches(text)) } : {};
  }
  if (startsWithHash) return { fixes: fixesFor(...asComment) };
  const hasEscape = text.includes(`\\${format.delimiter}`) || text.at(-1) === '\\'.charCodeAt(0);
  const dialects: FormatPatch[] = [
    ...(hasEscape ? [{ quote: false, escape: '\\' } as const] : []),
    ...(format.quote && /[\r\n]/.test(text.toString('latin1')) ? quotePatches(text) : []),
  ];
  // A line of prose, such as a footer, is no row that stops short.
  const mayBeRow = record.cellCount > 1 || /^[\p{L}\p{N}][^\s:(]*$/u.test(record.text(0).trim());
  const padding =
    record.cellCount < Math.max(...format.cellCounts) && mayBeRow && !record.hasQuotedLineEnd ? [{ pad: true }] : [];
  return { fixes: fixesFor(...dialects, ...(format.rivals ?? []), ...padding) };
}

/** The `where` that drops a totals row, by its label or else by its cell in `column`. */
function dropByLabel(
  text: Buffer,
  column: number | undefined,
  format: TableFormat,
  { options, keyNames }: FormatRequest,
): Fix[] {
  const record = recordOf(text, format);
  const labelled = totalsLabelColumn(record) ?? column;
  if (labelled === undefined || labelled >= format.width) return [];
  const names = (options.columns ?? format.top?.names ?? []).map((name) => name.trim());
  const name = names[labelled];
  const ref = name && names.indexOf(name) === names.lastIndexOf(name) ? name : labelled + 1;
  const where = { [ref]: { not: record.text(labelled).trim() } };
  return [keyNames ? { keys: { where } } : { where }];
}
