import * as oidc from 'openid-client';
import type { Provider } from '../../../../shared/protocol/access/login.ts';
import { isSecureUrl } from '../../../../shared/protocol/access/trust.ts';
import { ServiceError } from '../../../client/index.ts';
import type { Env } from '../../doors/door.ts';
import { errorCode, messageOf } from '../../errors.ts';
import { fetchFor } from '../proxy.ts';

const TIMEOUT_SECONDS = 10;

/** The tokens that a person's OIDC provider issued. */
export interface Grant {
  idToken?: string;
  refreshToken?: string;
}

interface Invitation {
  url: string;
  code: string;
}

/** The device flow (RFC 8628). It resolves once the person has agreed in a browser, on any machine. */
export async function askPerson(
  provider: Provider,
  invite: (invitation: Invitation) => void,
  env: Env,
): Promise<Grant> {
  try {
    const configuration = await discover(provider, env);
    const started = await oidc.initiateDeviceAuthorization(configuration, { scope: provider.scope });
    invite({ url: started.verification_uri_complete ?? started.verification_uri, code: started.user_code });
    return grantIn(await oidc.pollDeviceAuthorizationGrant(configuration, started));
  } catch (cause) {
    const next = 'Nothing was changed. Run `unregret login` again.';
    throw new Error(`Signing in at ${provider.issuer} failed: ${reasonOf(cause)}. ${next}`, { cause });
  }
}

/** A refresh token may be single-use. The caller must hold the lock, and save the new token first. */
export async function refresh(provider: Provider, refreshToken: string, env: Env): Promise<Grant> {
  try {
    return grantIn(await oidc.refreshTokenGrant(await discover(provider, env), refreshToken));
  } catch (cause) {
    if (cause instanceof oidc.ResponseBodyError && cause.error === 'invalid_grant') return {};
    const message = `The sign-in could not be renewed at ${provider.issuer}: ${reasonOf(cause)}.`;
    throw new ServiceError(0, 'unreachable', message, { cause });
  }
}

function discover({ issuer, clientId }: Provider, env: Env): Promise<oidc.Configuration> {
  const execute = issuer.startsWith('http:') && isSecureUrl(issuer) ? [oidc.allowInsecureRequests] : [];
  return oidc.discovery(new URL(issuer), clientId, undefined, oidc.None(), {
    execute,
    timeout: TIMEOUT_SECONDS,
    [oidc.customFetch]: fetchFor(env),
  });
}

function grantIn(tokens: oidc.TokenEndpointResponse): Grant {
  return { idToken: tokens.id_token, refreshToken: tokens.refresh_token };
}

function reasonOf(error: unknown): string {
  if (error instanceof oidc.ResponseBodyError) return error.error_description ?? error.error;
  if (error instanceof Error && error.cause instanceof Response) {
    return `${error.cause.url || 'it'} answered ${error.cause.status}`;
  }
  const code = error instanceof TypeError ? errorCode(error.cause) : undefined;
  return code ?? messageOf(error);
}
