import type { DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import type { S3ClientConfig } from '@aws-sdk/client-s3';
import type { AwsSettings } from '../settings.ts';
import { StoreError } from './store-error.ts';

const DEADLINE_MILLISECONDS = 15_000;

/** Spells out where to go and as whom, so that the SDK consults no provider chain and no metadata service. */
export function clientConfig({ region, endpoint, credentials }: AwsSettings): DynamoDBClientConfig & S3ClientConfig {
  return {
    region,
    endpoint,
    credentials,
    ignoreConfiguredEndpointUrls: true,
    defaultsMode: 'standard',
    retryMode: 'standard',
    maxAttempts: 3,
    useDualstackEndpoint: false,
    useFipsEndpoint: false,
  };
}

/** Runs one operation, with its retries, under a deadline. The SDK has none of its own. */
export async function callAws<Result>(
  store: string,
  operation: (options: { abortSignal: AbortSignal }) => Promise<Result>,
): Promise<Result> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), DEADLINE_MILLISECONDS);
  try {
    return await operation({ abortSignal: deadline.signal });
  } catch (error) {
    throw new StoreError(store, error);
  } finally {
    clearTimeout(timer);
  }
}

/** For `catch`: turns an error with one of these names into `undefined`, and rethrows any other. */
export function ifNamed(...names: string[]): (error: Error) => undefined {
  return (error) => {
    if (!names.includes(error.name)) throw error;
  };
}
