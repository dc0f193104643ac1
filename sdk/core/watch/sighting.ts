import type { SavedStep } from '../../../shared/format/record.ts';
import { parent } from '../../system/disk/paths.ts';
import type { Author, Sighting } from '../capture/sighting.ts';
import type { Touched } from './touched.ts';

/**
 * How much of what a call did to files the watch saw.
 *
 * | `all`    | The kernel reported every change                                              |
 * | `probed` | Every unknown program had a probe in it, and ran no native code               |
 * | `most`   | As either, but native code or a daemon on this machine may have written files |
 * | `some`   | A program that nothing watches may have done anything                         |
 */
export type Sight = 'all' | 'probed' | 'most' | 'some';

/** Who made a change that the call was not seen to make. With `some`, the usual signs decide. */
const UNSEEN: Record<Sight, Author | undefined> = { all: 'nobody', probed: 'outside', most: 'unseen', some: undefined };

export interface Seen {
  sight: Sight;
  /** The kernel watched, and so saw the programs that have a rule too. */
  kernel: boolean;
  touched: Touched;
  /** Paths that the call touched, and whose state only an earlier step may hold. */
  leftToEarlier: ReadonlySet<string>;
  /** The call reached a server, or started a program that may have. */
  reachedOut: boolean;
  /** The call listened for connections, and went on after its harness had reported it. */
  server: boolean;
}

export function sightingOf({ sight, kernel, touched, leftToEarlier, reachedOut, server }: Seen): Sighting {
  const isLocalFiles = ({ step }: SavedStep): boolean => step.kind === 'files' && !step.door?.length;
  const isLeftToEarlier = (key: string): boolean =>
    leftToEarlier.has(key) || (key !== '/' && leftToEarlier.size > 0 && isLeftToEarlier(parent(key)));
  return {
    isUntouched(saved, files) {
      if (sight !== 'all' || saved.watched) return false;
      if (isLocalFiles(saved)) return leftToEarlier.size === 0;
      return saved.step.precaution === true && !reachedOut && !files.some((file) => touched.authorOf(file));
    },
    seesLater: (saved) => sight === 'all' && !saved.watched && isLocalFiles(saved),
    authorOf(saved, key, removed) {
      // A server works for others too, between their calls. Undo finds what differs, as for any call that is ongoing.
      const served = server ? 'nobody' : undefined;
      if (!isLocalFiles(saved)) return served;
      if (!saved.watched && isLeftToEarlier(key)) return served;
      // People edit their files for as long as a dev server runs, so an edit that it was not seen to make is theirs.
      const unseen = sight === 'most' && server && !removed ? 'outside' : UNSEEN[sight];
      if (!saved.watched) return kernel || saved.step.precaution ? unseen : undefined;
      const author = touched.authorOf(key);
      if (author === undefined) return unseen;
      if (author === 'server' && server && !removed) return served;
      return author === 'contested' ? 'unseen' : 'call';
    },
  };
}
