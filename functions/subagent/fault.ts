import type { PendingPlan } from '../../shared/protocol/planning/plan.ts';

/** The model gave no usable answer. The message is the service's own, and never holds what an endpoint sent. */
export class ModelFault extends Error {
  override readonly name = 'ModelFault';

  /** `billed` says that the endpoint may have done the work, and so may charge for it. */
  constructor(
    message: string,
    readonly billed = false,
  ) {
    super(message);
  }
}

export function unlessFault(error: unknown): undefined {
  if (!(error instanceof ModelFault)) throw error;
}

/** The work cannot go on until the client has answered this. */
export class ClientNeeded extends Error {
  constructor(readonly asked: Pick<PendingPlan, 'questions' | 'prompt'>) {
    super('the client must answer first');
  }
}
