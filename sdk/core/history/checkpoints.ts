import { backupTime } from '../../../shared/protocol/ids.ts';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import { folderId } from '../capture/folder-id.ts';
import { nextMoment } from '../capture/moment.ts';
import type { Context } from '../context.ts';
import { SealedNotes } from './sealed-notes.ts';
import { timeOf } from './time.ts';

const LONGEST_NAME = 200;

/** A name for a moment in one workspace. It stores no state: the backups of the later calls hold that. */
export interface Checkpoint {
  /** Sorts after the ids of all earlier backups, and before the others. */
  id: string;
  name: string;
  at: string;
}

interface Note {
  name: string;
  workspace: string;
  /** Recognises the workspace after a rename. */
  folder?: string;
}

/** Names this moment. A name that is in use moves here, and `replaced` is where it was. */
export async function addCheckpoint(context: Context, given: string): Promise<Checkpoint & { replaced?: Checkpoint }> {
  const name = given.trim().normalize();
  if (name === '' || name.length > LONGEST_NAME || /\p{Cc}/u.test(name)) {
    throw new InvalidInput(`A checkpoint's name is one line of 1 to ${LONGEST_NAME} characters.`);
  }
  if (timeOf(name)) throw new InvalidInput(`"${name}" reads as a time. Choose another name, such as before-refactor.`);
  const { account, workspace } = context;
  const [notes, replaced] = [notesOf(context), await findCheckpoint(context, name)];
  const { id } = nextMoment(account.folder);
  await notes.write(id, { name, workspace: workspace.root, folder: folderId(workspace.root) });
  if (replaced) notes.remove(replaced.id);
  return { ...checkpointOf(id, name), replaced };
}

/** This workspace's checkpoints, newest first. */
export async function checkpointsOf(context: Context): Promise<Checkpoint[]> {
  const [notes, { root }] = [notesOf(context), context.workspace];
  const folder = folderId(root);
  const found: Checkpoint[] = [];
  for (const id of notes.ids().reverse()) {
    const note = await notes.read(id);
    if (note && (note.workspace === root || (folder && note.folder === folder)))
      found.push(checkpointOf(id, note.name));
  }
  return found;
}

export async function findCheckpoint(context: Context, given: string): Promise<Checkpoint | undefined> {
  const wanted = given.trim().normalize().toLowerCase();
  return (await checkpointsOf(context)).find(({ name }) => name.toLowerCase() === wanted);
}

function notesOf({ account }: Context): SealedNotes<Note> {
  return new SealedNotes(account, 'checkpoint');
}

function checkpointOf(id: string, name: string): Checkpoint {
  return { id, name, at: new Date(backupTime(id)).toISOString() };
}
