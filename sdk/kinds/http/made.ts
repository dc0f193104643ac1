import { isDeepStrictEqual } from 'node:util';
import { quietly } from '../../system/errors.ts';
import { object, parseJson, text } from '../common/json.ts';
import type { Posted, SavedItem } from '../driver.ts';
import type { HttpMeta } from './resource.ts';

const CREATED = /^(?:date_?)?created(?:_?(?:at|on|time|date))?$/i;
/** Servers round a time down to the second, and their clocks differ a little from this machine's. */
const SLACK_MILLISECONDS = 2000;

/** Whether a POST made this resource: it is in that collection, is no older than the request, and has all that was sent. */
export function madeBy({ key, meta }: SavedItem<HttpMeta>, { url, body, time }: Posted): boolean {
  const withoutEnding = (address: string): string => address.replace(/\/?(?:\?.*)?$/, '');
  if (withoutEnding(key).replace(/\/[^/]*$/, '') !== withoutEnding(url)) return false;
  const record = object(meta.record);
  const sent = Object.entries(object(quietly(() => parseJson(body))));
  const [, created] = Object.entries(record).find(([name]) => CREATED.test(name)) ?? [];
  return (
    Date.parse(text(created)) >= time - SLACK_MILLISECONDS &&
    sent.length > 0 &&
    sent.every(([name, value]) => isDeepStrictEqual(record[name], value))
  );
}
