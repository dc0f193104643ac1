import { PolicyDocument } from '../../shared/protocol/backups/policy.ts';
import { PolicyPreview } from '../../shared/protocol/backups/retention.ts';
import { PageQuery } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { policyTag, readPolicyDocument, writePolicy } from '../records/planning/policy.ts';
import { previewRetention } from '../retention/preview.ts';

const MAX_POLICY_BYTES = 256 << 10;

export const policy: Route[] = [
  route({
    name: 'policy.get',
    summary: "Returns the organisation's policy, with an ETag",
    method: 'get',
    path: '/v1/policy',
    access: 'writer',
    reply: PolicyDocument,
    async handle({ service, caller, headers }) {
      const current = await readPolicyDocument(service, caller.org);
      headers.set('etag', await policyTag(current));
      return current;
    },
  }),
  route({
    name: 'policy.set',
    summary: 'Replaces the policy; with If-Match, only if nobody changed it meanwhile',
    method: 'put',
    path: '/v1/policy',
    access: 'admin',
    body: PolicyDocument,
    maxBodyBytes: MAX_POLICY_BYTES,
    reply: PolicyDocument,
    async handle({ service, caller, body: { pending: _, ...wanted }, request, headers }) {
      const written = await writePolicy(service, caller, wanted, expectedTags(request.headers.get('if-match')));
      headers.set('etag', await policyTag(written));
      return written;
    },
  }),
  route({
    name: 'policy.preview',
    summary: 'A dry run: lists the backups that this policy would make expire sooner',
    method: 'post',
    path: '/v1/policy/preview',
    access: 'admin',
    query: PageQuery,
    body: PolicyDocument,
    maxBodyBytes: MAX_POLICY_BYTES,
    reply: PolicyPreview,
    handle: ({ service, caller, query, body }) => previewRetention(service, caller.org, body.retention, query),
  }),
];

/** A weak tag counts, because a proxy that compresses a reply weakens its ETag. */
function expectedTags(ifMatch: string | null): string[] | undefined {
  if (ifMatch === null || ifMatch === '*') return undefined;
  return ifMatch.split(',').map((tag) => tag.trim().replace(/^W\//, ''));
}
