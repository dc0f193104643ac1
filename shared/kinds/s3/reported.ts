import { decoded } from '../../protocol/address.ts';
import type { Effect, RequestEffect } from '../../protocol/planning/effect.ts';
import { signatureOf, signedConnection, variableSets } from '../aws/signed.ts';
import { planRequest } from '../common/findings.ts';
import type { Planned, WatchedCall } from '../kind.ts';
import { ALL_SETTINGS } from './bucket-settings.ts';
import type { Stake } from './rules/buckets.ts';
import { listed } from './rules/s3api.ts';
import type { BucketSetting } from './target.ts';

/** AWS's own hosts, with the bucket if it is a part of the name. */
const AT_AWS = /^(?:(.+)\.)?s3(?:[.-][a-z\d-]+){0,3}\.amazonaws\.com(?:\.cn)?$/;
const OTHER_NAMES: Record<string, BucketSetting> = {
  ownershipControls: 'ownership',
  publicAccessBlock: 'public-access',
  requestPayment: 'request-payment',
};
/** Parameters that choose no part of a bucket or an object. */
const INCIDENTAL = /^(?:x-|versionId$)/i;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** One way to read a URL. */
interface Reading {
  endpoint: string | undefined;
  virtualHosts?: boolean;
  bucket: string;
  key: string;
}

/** A watched program's signed request, judged as `aws s3api` would be. */
export function reported(effect: Effect, call: WatchedCall): Planned | undefined {
  const signature = effect.does === 'request' ? signatureOf(effect) : undefined;
  if (effect.does !== 'request' || signature?.service !== 's3') return undefined;
  const { searchParams } = new URL(effect.url);
  const parts = [...searchParams.keys()].filter((name) => !INCIDENTAL.test(name));
  const inUpload = parts.includes('uploads') || (parts.includes('uploadId') && effect.method !== 'POST');
  const removes = effect.method === 'DELETE' || parts.includes('delete');

  return planRequest(effect, removes, (findings) => {
    if (inUpload || /^(?:GET|HEAD|OPTIONS)$/.test(effect.method) || parts.includes('select')) return;
    const [target, ifHosted] = readingsOf(effect.url, call).flatMap(({ endpoint, virtualHosts, bucket, key }) => {
      const version = searchParams.get('versionId') ?? undefined;
      const stake = key === '' ? ofBucket(effect, parts) : ofObject(key, version, parts);
      const connection = { ...signedConnection(effect, signature, endpoint, call), virtualHosts };
      return stake ? { connection, bucket, ...stake } : [];
    });
    if (!target) return findings.opaque('no rule knows this request');
    if (parts.includes('lifecycle') && !removes && /Expiration|^$/.test(effect.body ?? ''))
      findings.gap(
        'unsupported',
        `the objects that new lifecycle rules of ${target.bucket} delete later are not saved`,
        false,
      );
    // An endpoint may have a path of its own, which would be taken for the bucket.
    const guessed =
      target.connection.endpoint !== undefined && ('objects' in target || (removes && ifHosted !== undefined));
    const reason = `a program ${removes ? 'removes from' : 'changes'} a bucket at ${new URL(effect.url).host}`;
    findings.step({ kind: 's3', target: { ...target, ifHosted, guessed }, reason });
  });
}

/** A URL does not tell whether its bucket is in its host or in its path. The reading by path is first. */
function readingsOf(url: string, { facts }: WatchedCall): Reading[] {
  const { origin, protocol, host, hostname } = new URL(url);
  // `URL` would resolve the `..` of a key.
  const path = /^\w+:\/\/[^/?]*([^?]*)/.exec(url)?.[1] ?? '';
  const byPath = (endpoint: string | undefined, rest: string): Reading[] => {
    const [, bucket, key = ''] = /^\/([^/]+)\/?(.*)$/s.exec(rest) ?? [];
    return bucket === undefined ? [] : [{ endpoint, bucket, key: decoded(key) }];
  };
  const byHost = (endpoint: string | undefined, bucket: string): Reading[] => [
    { endpoint, virtualHosts: true, bucket, key: decoded(path.slice(1)) },
  ];

  const [atAws, hosted] = AT_AWS.exec(host) ?? [];
  if (atAws) return hosted === undefined ? byPath(undefined, path) : byHost(undefined, hosted);
  const named = variableSets(facts)
    .flatMap((set) => [...set].flatMap(([name, value]) => (/endpoint/i.test(name) ? value.replace(/\/$/, '') : [])))
    .find((value) => value.startsWith(origin) && `${origin}${path}`.startsWith(`${value}/`));
  if (named) return byPath(named, path.slice(named.length - origin.length));
  const [, first, rest] = (/[a-z]$/.test(hostname) && /^([a-z\d][a-z\d-]{2,62})\.(.+)$/.exec(host)) || [];
  return [...byPath(origin, path), ...(first === undefined ? [] : byHost(`${protocol}//${rest}`, first))];
}

function ofObject(key: string, version: string | undefined, parts: string[]): Stake | undefined {
  const known = parts.every((name) => /^(?:tagging|acl|uploadId)$/.test(name));
  return known ? { objects: [{ key, version }] } : undefined;
}

function ofBucket({ method, body }: RequestEffect, [part]: string[]): Stake | undefined {
  if (part === 'delete') return listed(body === undefined ? undefined : objectsIn(body));
  if (part === undefined) return method === 'POST' ? undefined : method === 'DELETE' ? { settings: ALL_SETTINGS } : {};
  const setting = ALL_SETTINGS.find((name) => name === (OTHER_NAMES[part] ?? part));
  return setting && { settings: [setting] };
}

/** The `Objects` of a request to delete many. */
function objectsIn(xml: string): { Key?: string; VersionId?: string }[] | undefined {
  const text = (object: string, name: string): string | undefined =>
    new RegExp(`<${name}>([^<]*)</${name}>`)
      .exec(object)?.[1]
      ?.replace(/&(#x?)?(\w+);/g, (_, numeric: string | undefined, word: string) =>
        numeric ? String.fromCodePoint(Number.parseInt(word, numeric === '#x' ? 16 : 10)) : (ENTITIES[word] ?? ''),
      );
  const objects = xml.split('<Object>').slice(1);
  return objects.length > 0
    ? objects.map((each) => ({ Key: text(each, 'Key'), VersionId: text(each, 'VersionId') }))
    : undefined;
}
