import { describe, expect, it } from 'vitest';
import { KINDS } from '../../../shared/kinds/registry.ts';

function plan(request, env = {}) {
  const facts = Object.entries(env).map(([name, value]) => ({ kind: 'env', name, value }));
  const effect = { does: 'request', headers: {}, body: '', ...request };
  const [planned, ...others] = KINDS.flatMap((kind) => kind.reported?.(effect, { facts, steps: [] }) ?? []);
  expect(others).toEqual([]);
  return planned;
}

const signed = (service: string, more = {}) => ({
  authorization: `AWS4-HMAC-SHA256 Credential=AKID/20260101/eu-west-1/${service}/aws4_request, SignedHeaders=host, Signature=0`,
  ...more,
});

describe("a watched program's request", () => {
  it('may stop the program only if it removes something from another machine', () => {
    const precaution = (method: string, host: string) =>
      plan({ method, url: `https://${host}/a/1` }).steps[0].precaution;
    expect(precaution('DELETE', 'api.example.com')).toBeUndefined();
    expect(precaution('PUT', 'api.example.com')).toBe(true);
    expect(precaution('DELETE', 'localhost:3000')).toBe(true);
  });

  it('is an edit if it posts to a member of WordPress, alone or in a batch', () => {
    const site = 'https://example.com/wp-json';
    const body = JSON.stringify({ requests: [{ method: 'DELETE', path: '/wp/v2/posts/8' }] });
    expect(plan({ method: 'POST', url: `${site}/wp/v2/posts/7` }).steps).toMatchObject([
      { target: { method: 'PATCH' } },
    ]);
    expect(plan({ method: 'POST', url: `${site}/batch/v1`, body }).steps).toMatchObject([
      { target: { url: `${site}/wp/v2/posts/8` } },
    ]);
  });

  it.each([
    ['POST', 'https://hooks.example.com/services/secret-path', {}],
    ['PUT', 'https://hooks.example.com/upload?X-Goog-Signature=secret-path', {}],
    ['DELETE', 'https://hooks.example.com/functions/secret-path', signed('lambda')],
  ])('is a gap that names only the host, if nothing can save it: %s %s', (method, url, headers) => {
    const { steps, gaps } = plan({ method, url, headers });
    expect({ steps, gaps }).toMatchObject({ steps: [], gaps: [{ blocking: false }] });
    expect(gaps[0].message).toMatch(/ hooks\.example\.com /);
    expect(gaps[0].message).not.toContain('secret-path');
  });

  it("is never repeated to a cloud's metadata service", () => {
    expect(plan({ method: 'PUT', url: 'http://169.254.169.254/latest/api/token' })).toEqual({ steps: [], gaps: [] });
  });

  it('refers to the variable with its token, and to none that only happens to match', () => {
    const request = { method: 'PUT', url: 'https://example.com/a/1', headers: { 'x-site': 'key-of-root' } };
    const value = (env) => plan(request, env).steps[0].target.access.credentials[0].value;
    expect(value({ USER: 'root' })).toEqual(['key-of-root']);
    expect(value({ SITE_KEY: 'key-of-root' })).toEqual([{ variable: 'SITE_KEY' }]);
  });

  it("is saved by the program's own route", () => {
    const address = { host: '10.0.0.7', port: 8080 };
    const { steps } = plan(
      { method: 'PUT', url: 'http://app/a/1', address, rerouted: true },
      { http_proxy: 'http://proxy' },
    );
    expect(steps[0].target.access.transport).toEqual([
      { option: 'connect-to', value: '::10.0.0.7:8080' },
      { option: 'noproxy', value: '*' },
    ]);
  });

  it.each([
    [
      'https://my.assets.s3.eu-west-1.amazonaws.com/a/../b%20c',
      { bucket: 'my.assets', objects: [{ key: 'a/../b c' }] },
    ],
    ['https://s3.amazonaws.com/assets/a?versionId=7', { bucket: 'assets', objects: [{ key: 'a', version: '7' }] }],
    ['https://assets.s3.amazonaws.com/?publicAccessBlock', { bucket: 'assets', settings: ['public-access'] }],
    [
      'https://assets.store.example/a/b',
      { bucket: 'a', guessed: true, ifHosted: { bucket: 'assets', objects: [{ key: 'a/b' }] } },
    ],
    [
      'https://named.example/v1/s3/assets/a',
      { bucket: 'assets', connection: { endpoint: 'https://named.example/v1/s3' } },
    ],
  ])('to S3 names its bucket: %s', (url, target) => {
    const { steps } = plan(
      { method: 'DELETE', url, headers: signed('s3') },
      { S3_ENDPOINT: 'https://named.example/v1/s3' },
    );
    expect(steps).toMatchObject([{ kind: 's3', target }]);
  });

  it('to DynamoDB names each item of a transaction, and refers to the keys', () => {
    const write = (TableName: string) => ({ TableName, Key: { id: { S: '1' } } });
    const TransactItems = [{ Delete: write('a') }, { Update: write('b') }, { ConditionCheck: write('c') }];
    const headers = signed('dynamodb', { 'x-amz-target': 'DynamoDB_20120810.TransactWriteItems' });
    const url = 'https://dynamodb.eu-west-1.amazonaws.com/';
    const request = { method: 'POST', url, headers, body: JSON.stringify({ TransactItems }), awsSecret: 'the-secret' };
    const { steps } = plan(request, { DB_SECRET: 'the-secret' });
    expect(steps.map(({ target }) => [target.table, target.items])).toEqual(
      ['a', 'b'].map((name) => [name, [write(name).Key]]),
    );
    expect(JSON.stringify(steps)).not.toContain('the-secret');
  });
});
