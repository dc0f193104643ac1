/**
 * A line, made unique by how many equal ones come before it. A job runs with the settings (`PATH=…`, `MAILTO=…`) that
 * stand above it, so moving it can change what it does.
 */
interface Line {
  id: string;
  text: string;
  /** For a job, the settings in force. */
  settings?: string;
}
type Lines = Map<string, Line>;

const SETTING = /^\s*("[^"]*"|'[^']*'|[^\s#=]+)\s*=/;
const NO_JOB = /^\s*(#|$)/;

/** Applies the changes since `after` to `before`. `undefined` if a job might then not run as its author meant. */
export function mergeTables(beforeText: string, afterText: string, nowText: string): string | undefined {
  const [before, after, now] = [beforeText, afterText, nowText].map(linesOf) as [Lines, Lines, Lines];
  const only = (these: Lines, notIn: Lines): Line[] => [...these.values()].filter(({ id }) => !notIn.has(id));
  const [removedSince, addedSince] = [only(after, now), only(now, after)];

  // The call edited a line and someone edited it again: with the original back, the job would run twice.
  const matters = ({ text }: Line): boolean => !NO_JOB.test(text);
  const editedTwice = removedSince.some((line) => matters(line) && !before.has(line.id)) && addedSince.some(matters);
  if (editedTwice && only(before, after).some(matters)) return undefined;
  // Someone has already written a lost job again, with another schedule.
  const commands = new Set(only(before, now).flatMap((line) => (after.has(line.id) ? [] : commandOf(line))));
  if (addedSince.some((line) => !before.has(line.id) && commandOf(line).some((text) => commands.has(text)))) {
    return undefined;
  }

  // A line added later stays after its current predecessor, or else goes first, where no restored setting affects it.
  const followers = new Map<string | undefined, string[]>();
  let anchor: string | undefined;
  for (const { id, text } of now.values()) {
    if (before.has(id)) anchor = id;
    else if (!after.has(id) && !followers.get(anchor)?.push(text)) followers.set(anchor, [text]);
  }
  const kept = [...before.values()].filter(({ id }) => now.has(id) || !after.has(id));
  const texts = [followers.get(undefined) ?? [], ...kept.map(({ id, text }) => [text, ...(followers.get(id) ?? [])])];
  const merged = texts.flatMap((run) => run.map((text) => `${text}\n`)).join('');

  // A job gets back the settings that it had, unless it is later work or later work changed them.
  const safe = [...linesOf(merged).values()].every(({ id, settings }) => {
    const [was, left, is] = [before, after, now].map((lines) => lines.get(id)?.settings);
    if (was === undefined) return settings === is;
    return left === undefined || left === is ? settings === was : settings === is && was === left;
  });
  return safe ? merged : undefined;
}

function linesOf(table: string): Lines {
  const lines: Lines = new Map();
  const counts = new Map<string, number>();
  const inForce = new Map<string, string>();
  let settings = '';
  for (const text of table.match(/[^\n]*\n|[^\n]+/g)?.map((line) => line.replace(/\n$/, '')) ?? []) {
    counts.set(text, (counts.get(text) ?? 0) + 1);
    const id = `${counts.get(text)} ${text}`;
    const [, name] = SETTING.exec(text) ?? [];
    if (name !== undefined) settings = [...inForce.set(name, text).values()].sort().join('\n');
    lines.set(id, name !== undefined || NO_JOB.test(text) ? { id, text } : { id, text, settings });
  }
  return lines;
}

/** A job's command, without its schedule. Nothing for any other line. */
function commandOf({ text, settings }: Line): string[] {
  return settings === undefined ? [] : [text.replace(/^\s*(@\w+\s+|(\S+\s+){5})/, '')];
}
