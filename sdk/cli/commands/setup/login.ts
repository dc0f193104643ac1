import type { Login } from '../../../client/index.ts';
import type { Env } from '../../../system/doors/door.ts';
import { ownFolder } from '../../../system/home.ts';
import { fetchFor } from '../../../system/service/proxy.ts';
import { actionsJob, chosenOrg, givenJob } from '../../../system/service/sign-in/job.ts';
import { askPerson } from '../../../system/service/sign-in/provider.ts';
import { signInJob, strangerAt, whileLocked } from '../../../system/service/sign-in/renewal.ts';
import { fromLogin, save, signInFile } from '../../../system/service/sign-in/saved.ts';
import { changeSettings } from '../../../system/settings/settings.ts';
import { command, UsageError } from '../../command.ts';
import { type Output, when } from '../../output.ts';
import { serviceUrl } from '../../service-url.ts';

export default command({
  usage: `login [--url URL] [--org ID] [--job]
    Signs in with your organisation's OIDC provider, in a browser on any machine. The sign-in then renews itself.
    --url URL  the service, or UNREGRET_URL
    --org ID   the organisation, or UNREGRET_ORG; needed if the service has several
    --job      sign a CI job in with its own OIDC token: UNREGRET_OIDC_TOKEN, UNREGRET_OIDC_TOKEN_FILE or GitHub's`,
  options: { url: { type: 'string' }, org: { type: 'string' }, job: { type: 'boolean' } },
  async run({ env: given, flags, output }) {
    const url = serviceUrl(given, flags.url);
    const env = { ...given, UNREGRET_ORG: flags.org ?? given.UNREGRET_ORG };
    const { id, org, member, role, token, expiresAt } = await (flags.job
      ? asJob(url, env)
      : asPerson(url, env, output));
    // A job's later steps need only the token, and so need not be able to get an OIDC one.
    changeSettings(env, { local: undefined, url, token: flags.job ? token : undefined });
    output.result({ url, org, member, role, id, expiresAt }, [
      `Signed in to ${url} as ${member} (${role})${flags.job ? `, until ${when(expiresAt)}` : ''}.`,
      'If this machine has no hooks yet, `unregret init` installs them.',
    ]);
    if (given.UNREGRET_TOKEN) output.warn('UNREGRET_TOKEN is set, and wins over this sign-in wherever it is.');
  },
});

function asJob(url: string, env: Env): Promise<Login> {
  const job = givenJob(env) ?? actionsJob(env);
  if (job) return signInJob(url, job, env);
  throw new UsageError(
    'There is no OIDC token here. Set UNREGRET_OIDC_TOKEN, or on GitHub give the job `permissions: id-token: write`.',
  );
}

async function asPerson(url: string, env: Env, output: Output): Promise<Login> {
  const service = strangerAt(url, fetchFor(env));
  const provider = await service.login.provider(chosenOrg(env));
  const { idToken, refreshToken } = await askPerson(
    provider,
    (invitation) =>
      output.warn(
        `Open ${invitation.url}\nand check that it shows the code ${invitation.code}. Waiting for you there.`,
      ),
    env,
  );
  if (!idToken) throw new Error(`${provider.issuer} gave no ID token. The trust rule's scope must include openid.`);
  const login = await service.login.exchange({ org: provider.org, idToken });
  const file = signInFile(ownFolder(env), url);
  await whileLocked(file, async () => save(file, fromLogin(login, { provider, refreshToken })));
  if (!refreshToken) {
    output.warn(`The provider gave no refresh token, so this sign-in ends at ${when(login.expiresAt)}. Tell an admin.`);
  }
  return login;
}
