import { hostOf } from '../common/aws/endpoint.ts';
import { type Driver, sameItem } from '../driver.ts';
import { apply } from './apply.ts';
import { type Meta, read } from './read.ts';
import { resolve } from './resolve.ts';
import { covers, narrow, type Scope } from './scope.ts';

/** A bucket, its settings, and its objects with their metadata, tags and grants. */
export const s3: Driver<unknown, Scope, Meta> = {
  kind: 's3',
  ordered: true,
  same: sameItem,
  resolve,
  narrow,
  covers,
  read,
  apply,
  hosts: ({ endpoint }) => (endpoint ? [hostOf(endpoint, 's3')] : []),
};
