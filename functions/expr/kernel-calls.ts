/* Chooses the kernel's opcode for a formula, and lays out in its memory what that needs: a pattern, a zone's table. */
import type Big from 'big.js';
import type { Kernel } from '../kernel/kernel.ts';
import * as codes from '../kernel/operations.ts';
import { FUNCTIONS, type KernelName, type Value } from '../schema/functions.ts';
import { DAY_MS } from '../values/dates.ts';
import type { CharacterSet } from '../values/pattern-syntax.ts';
import {
  isIn,
  likeParts,
  likePattern,
  type Pattern,
  patternFor,
  replacementFor,
  STEP_KINDS,
} from '../values/patterns.ts';
import { dateOf, TIME_UNITS, zoneDay } from '../values/time-functions.ts';
import { type Formula, PASSES } from './added-column.ts';

const OPCODES: Record<KernelName, number> = { ...codes };

export interface KernelCall {
  opcode: number;
  option: number;
  /** The places of the operands that the kernel takes. By default all. */
  places?: number[];
  /** Hears the operands of each row that was left to the twin. */
  learn?(operands: Value[]): void;
}

export class KernelCalls {
  readonly #kernel: Kernel;
  /** By what they are made from, since each file has formulas of its own and the kernel's memory is not reused. */
  readonly #made = new Map<string, KernelCall | undefined>();
  #patternWork = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  /** `constants` has the text of each operand that is the same in every row. Undefined if the twin must do every row. */
  for(formula: Formula, constants: (string | null | undefined)[]): KernelCall | undefined {
    const { operation, operands } = formula;
    const takesValues = typeof operands[0] === 'object';
    const passes = PASSES[operation];
    if (passes) return { opcode: takesValues ? codes.COMPARE_VALUES : codes.COMPARE_TEXTS, option: passes };
    const { kernel: name, takes, readsNullAsEmpty } = FUNCTIONS[operation];
    if (!name) return undefined;
    if (name === 'IS_EMPTY')
      return { opcode: takesValues ? codes.IS_MISSING : codes.IS_EMPTY, option: Number(operation === 'is missing') };
    if (!takes.includes('setting'))
      return { opcode: OPCODES[name], option: Number(name === 'ROUND' ? operands.length > 1 : !!readsNullAsEmpty) };
    const settings = takes[0] === 'setting' ? constants.slice(0, 1) : constants.slice(1);
    if (!settings.every((setting) => typeof setting === 'string')) return undefined;
    const key = JSON.stringify([name, settings]);
    if (!this.#made.has(key)) this.#made.set(key, this.#withSettings(OPCODES[name], settings));
    return this.#made.get(key);
  }

  #withSettings(opcode: number, [setting, more]: string[]): KernelCall | undefined {
    const ofPattern = (pattern: Pattern, result = 0, code = opcode): KernelCall => ({
      opcode: code,
      option: this.#storePattern(pattern, result),
      places: [0],
    });
    const unit = [...TIME_UNITS, 'millisecond'].indexOf(setting.toLowerCase());
    switch (opcode) {
      case codes.TRUNCATE_TIME:
        return { opcode, option: unit, places: [1] };
      case codes.TIME_DIFFERENCE:
        return unit === codes.UNIT_MONTH || unit === codes.UNIT_YEAR
          ? undefined
          : { opcode, option: unit, places: [1, 2] };
      case codes.ZONE_OFFSET:
        return this.#inZone(setting);
      case codes.LIKE: {
        const parts = likeParts(setting, more);
        const isSearch = parts.length > 1 && !parts.flat().includes(undefined);
        if (!isSearch) return ofPattern(likePattern(setting, more), 0, codes.PATTERN_TEST);
        return { opcode, option: this.#storeParts(parts.map((part) => part.join(''))), places: [0] };
      }
      case codes.PATTERN_REPLACE: {
        const pattern = patternFor(setting);
        // The kernel gives a result quotes only if an operand had one.
        return more?.includes('"')
          ? undefined
          : ofPattern(pattern, this.#storeParts(replacementFor(pattern, more ?? '')));
      }
      default: {
        const group = more ?? '0';
        const isGroup = /^\d+$/.test(group) && Number(group) < patternFor(setting).groupNames.length;
        return isGroup ? ofPattern(patternFor(setting), Number(group)) : undefined;
      }
    }
  }

  /** The kernel leaves the first rows of each day to the twin, and is then told about that day. */
  #inZone(zone: string): KernelCall {
    const days = new Float64Array((codes.ZONE_DAYS * codes.ZONE_DAY_BYTES) / 8).fill(Number.NaN);
    const table = this.#kernel.store(new Uint8Array(days.buffer));
    const learn = ([time]: Value[]): void => {
      const day = Math.floor(dateOf(time as Big).getTime() / DAY_MS);
      const { change, before, after } = zoneDay(day, zone);
      const entry = table + (day & (codes.ZONE_DAYS - 1)) * codes.ZONE_DAY_BYTES;
      for (const [place, field] of [day, change, before, after].entries())
        this.#kernel.view.setFloat64(entry + 8 * place, field, true);
    };
    return { opcode: codes.ZONE_OFFSET, option: table, places: [0], learn };
  }

  /** Texts, and the numbers of groups. */
  #storeParts(parts: (string | number)[]): number {
    const word = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
    const written = parts.flatMap((part) =>
      typeof part === 'number' ? word(codes.GROUP_PART + part) : [word(Buffer.byteLength(part)), Buffer.from(part)],
    );
    return this.#kernel.store(Buffer.concat([...written, word(codes.END_OF_PARTS)]));
  }

  #storePattern({ steps, sets, forks, groupNames }: Pattern, result: number): number {
    const kernel = this.#kernel;
    this.#patternWork ||= kernel.allocate(3 * codes.PATTERN_WORK_BYTES);
    const setAddresses = sets.map((set) => kernel.store(setBytes(set)));
    const program = kernel.allocate(codes.PATTERN_STEPS + steps.length * codes.PATTERN_STEP_BYTES);
    const stepAt = (step: number): number => program + codes.PATTERN_STEPS + step * codes.PATTERN_STEP_BYTES;
    const fields = steps.flatMap(({ kind, operand, other, fork }) => {
      const target = kind === 'fork' || kind === 'jump' ? stepAt(operand) : operand;
      return [
        STEP_KINDS.indexOf(kind),
        kind === 'take' || kind === 'run' ? setAddresses[operand] : target,
        stepAt(other),
        fork,
      ];
    });
    kernel.words.set([forks, groupNames.length, this.#patternWork, result].concat(fields), program / 4);
    return program;
  }
}

function setBytes(set: CharacterSet): Uint8Array {
  const hasAllOthers = set.at(-1) === 0x10ffff && (set.at(-2) as number) <= 0x80;
  const pastAscii = hasAllOthers ? codes.INSIDE_SET : (set.at(-1) ?? 0) < 0x80 ? codes.OUTSIDE_SET : codes.SEE_RANGES;
  const tables = new Uint8Array(codes.SET_RANGES).fill(pastAscii, 0x80, codes.SET_ASCII_BITS);
  for (let code = 0; code < 0x80; code++) {
    if (!isIn(set, code)) continue;
    tables[code] = codes.INSIDE_SET;
    tables[codes.SET_ASCII_BITS + (code & 15)] |= 1 << (code >> 4);
  }
  return Buffer.concat([tables, new Uint8Array(Uint32Array.from([...set, 0xffffffff, 0xffffffff]).buffer)]);
}
