import { cutShort } from '../common/pages.ts';

/** A key or a marker of a page, which comes escaped if the server took `EncodingType`. */
export function keyIn({ EncodingType }: { EncodingType?: string }, spelled: string): string {
  return EncodingType === 'url' ? decodeURIComponent(spelled.replaceAll('+', ' ')) : spelled;
}

/** The cursor that leads on from a page, unless that is the last. */
export function ifTruncated<Cursor>({ IsTruncated }: { IsTruncated?: boolean }, cursor: Cursor): Cursor | undefined {
  if (IsTruncated && !cursor) throw cutShort();
  return IsTruncated ? cursor : undefined;
}
