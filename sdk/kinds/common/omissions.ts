import { escapePattern, matcher } from '../../../shared/pattern.ts';
import { LITERAL_START, pathPatterns } from '../../../shared/privacy/never.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { physical } from '../../system/disk/paths.ts';
import { folded, ignoresSpelling } from '../../system/disk/spelling.ts';
import type { Limits } from '../driver.ts';

/** What a scope leaves out by policy or for its size, and the gap that names it. */
export class Omissions {
  readonly #never: ((path: string) => boolean)[];
  readonly #neverFolded: ((path: string) => boolean)[];

  constructor(private readonly scope: { never: string[]; maxItemBytes?: number }) {
    const patterns = pathPatterns(scope.never);
    this.#never = patterns.map((pattern) => matcher(pattern));
    this.#neverFolded = patterns.map((pattern) => matcher(folded(pattern)));
  }

  /** Where the disk ignores case or Unicode form, so do the patterns. */
  excluded(path: string, folds = ignoresSpelling): Gap | undefined {
    const inOtherSpelling = (): boolean => this.#neverFolded.some((matches) => matches(folded(path))) && folds(path);
    if (!this.#never.some((matches) => matches(path)) && !inOtherSpelling()) return undefined;
    return { code: 'excluded', message: `${path} is never captured, by policy`, blocking: true };
  }

  tooLarge(path: string, size: number): Gap | undefined {
    if (size <= (this.scope.maxItemBytes ?? size)) return undefined;
    const message = `${path} (${size} bytes) is larger than the setting snapshot.fileMegabytes`;
    return { code: 'too-large', message, blocking: true };
  }
}

/** Keys contain no links, so a pattern that starts with a path also applies to that path's link target. */
export function neverCaptured({ never }: Limits, home: string, follow = physical): string[] {
  return never.paths.flatMap((written) => {
    const pattern = written.replace(/^~(?=\/|$)/, () => escapePattern(home));
    const [start] = LITERAL_START.exec(pattern) ?? [];
    if (start === undefined) return pattern;
    const followed = escapePattern(follow(start.replace(/\\(.)/gs, '$1'))) + pattern.slice(start.length);
    return [...new Set([pattern, followed])];
  });
}
