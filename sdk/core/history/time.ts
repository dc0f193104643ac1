const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const AGO =
  /^(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?$/i;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/** Parses an ISO date, in local time unless it says otherwise, or a time ago. Rejects ambiguous formats. */
export function timeOf(given: string, now = Date.now()): Date | undefined {
  const text = given
    .trim()
    .replace(/^yesterday$/i, '1d')
    .replace(/^now$/i, '0s');
  const [, amount, unit] = AGO.exec(text) ?? [];
  const then = now - Number(amount) * (SECONDS[unit?.charAt(0).toLowerCase() ?? ''] ?? 0) * 1000;
  if (!Number.isNaN(new Date(then).getTime())) return new Date(then);
  const [, day, time = '00:00', zone = ''] = DATE.exec(text) ?? [];
  const date = new Date(`${day}T${time}${zone.toUpperCase()}`);
  // Reject an invalid day: JavaScript rolls 30 February over into March.
  if (!Number.isNaN(date.getTime()) && new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`)) return date;
  return undefined;
}
