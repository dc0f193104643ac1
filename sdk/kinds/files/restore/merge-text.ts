import vm from 'node:vm';
import { diff3Merge } from 'node-diff3';
import { errorCode } from '../../../system/errors.ts';

/** Comparing is near linear for ordinary edits, but quadratic for a few distinct lines in a shuffled order. */
const TIMEOUT_MILLISECONDS = 5000;

/**
 * Takes the change from `before` to `after` out of `now`, by lines. `undefined` if a version is binary, or if that
 * change and a later one overlap or touch.
 */
export function mergeText(before: Buffer, after: Buffer, now: Buffer): Buffer | undefined {
  if ([before, after, now].some((bytes) => bytes.includes(0))) return undefined;
  // Latin-1 maps each byte to one character and back, whatever the text's real encoding is.
  const work = (): string | undefined =>
    revert(before.toString('latin1'), after.toString('latin1'), now.toString('latin1'));
  try {
    const merged: string | undefined = vm.runInNewContext('work()', { work }, { timeout: TIMEOUT_MILLISECONDS });
    return merged === undefined ? undefined : Buffer.from(merged, 'latin1');
  } catch (error) {
    if (errorCode(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  }
}

function revert(before: string, after: string, now: string): string | undefined {
  const merged = merge(after, before, now);
  if (merged === undefined || merged === now) return merged;
  // Among repeated lines, a change that is already taken back can align elsewhere, and would be taken back twice.
  const redone = merge(before, after, now) ?? now;
  return redone === now || redone === merge(before, after, merged) ? merged : undefined;
}

function merge(base: string, one: string, other: string): string | undefined {
  const regions = diff3Merge(linesOf(one), linesOf(base), linesOf(other));
  return regions.some(({ conflict }) => conflict) ? undefined : regions.flatMap(({ ok }) => ok).join('');
}

/** Each line keeps its own ending. */
function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}
