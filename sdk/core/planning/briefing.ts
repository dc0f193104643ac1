import { MARKER } from '../../../shared/planner/subjects.ts';
import { type Context, policyOf } from '../context.ts';
import { Session } from '../session.ts';
import { hasModel } from './own-model.ts';
import { refreshGuidance } from './service-state.ts';

const BRIEFING = `unregret backs up state before your tool calls change it. If a shell command will delete or overwrite data through an uncommon tool or a remote API, end it with the comment \`# ${MARKER}\`, so that it gets a closer look first. Other calls need nothing.`;

/** What to tell an agent about the marker: once a session, and only where a model would act on it. */
export async function briefingFor(context: Context, session: string, harness?: string): Promise<string | undefined> {
  const { account } = context;
  if (!account.guidance.current) await refreshGuidance(account);
  const { planning, model } = policyOf(context).privacy;
  if (!hasModel(context, { harness }) || !model.calls || planning === 'local') return undefined;
  return new Session(context, session).untold([MARKER]).length > 0 ? BRIEFING : undefined;
}
