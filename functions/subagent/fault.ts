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
