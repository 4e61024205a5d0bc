/* How a column of one file writes its numbers or dates. */
export type ValueStyle = NumberStyle | DateStyle;

export interface NumberStyle {
  type: 'number';
  /** Undefined where nothing shows it: then only values that read one way are accepted. */
  decimal: '.' | ',' | undefined;
  /** Set where nothing showed the mark. It is `in-doubt` if the file may hold a value such as `1.200`. */
  fallback?: 'harmless' | 'in-doubt';
  /** Set for a format's own numbers, whose point says nothing of how other files write theirs. */
  isTyped?: boolean;
  /** Set where the mark is the first file's, and this file may hold a value that needs it. */
  isBorrowed?: boolean;
  /** Set where the job gives the mark, and the file's first values show it too. */
  bearsOutJob?: boolean;
  /** The column's currency sign or `%`, if the sample has one. */
  unit: string | undefined;
}

export interface DateStyle {
  type: 'date';
  /** Undefined where nothing shows it: then only values that read one way are accepted. */
  dateOrder: 'dmy' | 'mdy' | undefined;
  /** Whether the file itself shows the order, or may hold a date that needs the first file's. */
  source?: 'shown' | 'borrowed';
  /** Set where the job gives the order, and the file's first values show it too. */
  bearsOutJob?: boolean;
  /** Two-digit years run from this one. Without it they are not read. */
  firstYear?: number;
}
