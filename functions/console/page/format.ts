export function number(value: number): string {
  return value.toLocaleString('en');
}

export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function size(bytes: number): string {
  let [value, unit] = [bytes, 'B'];
  for (const next of ['KiB', 'MiB', 'GiB', 'TiB']) if (value >= 1024) [value, unit] = [value / 1024, next];
  return `${Number(value.toFixed(unit === 'B' ? 0 : 1))} ${unit}`;
}

export function dollars(microdollars: number): string {
  return `$${(microdollars / 1e6).toFixed(microdollars > 0 && microdollars < 1e5 ? 4 : 2)}`;
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

const formatter = (options: Intl.DateTimeFormatOptions): ((time: string) => string) => {
  const format = new Intl.DateTimeFormat('en-GB', options);
  return (time) => format.format(new Date(time));
};

export const clock = formatter({ timeStyle: 'short' });
export const date = formatter({ dateStyle: 'medium' });
export const longDate = formatter({ dateStyle: 'full' });
export const moment = formatter({ dateStyle: 'medium', timeStyle: 'medium' });
export const utcDay = formatter({ day: 'numeric', month: 'short', timeZone: 'UTC' });

/** From the days that a person picks, in their own time zone, to the API's `since` and `until`. */
export function period({ from, to }: { from?: string; to?: string }): { since?: string; until?: string } {
  const at = (day: string | undefined, time: string): string | undefined =>
    /^\d{4}-\d\d-\d\d$/.test(day ?? '') ? (new Date(`${day}T${time}`).toJSON() ?? undefined) : undefined;
  return { since: at(from, '00:00:00'), until: at(to, '23:59:59.999') };
}
