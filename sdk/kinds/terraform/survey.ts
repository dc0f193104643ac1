export interface Backend {
  type: string;
  hosts: string[];
  digest: string;
  /** Its login may come from a program, or from a file of settings that can name one. */
  runsPrograms: boolean;
}

/** What a configuration's folder tells without running anything. */
export interface Survey {
  /** The backend that `init` set up. */
  backend: Backend | undefined;
  /** It names a backend, whether or not that is set up. */
  hasBackend: boolean;
  /** Planning would run a program that the configuration names. */
  plansRunPrograms: boolean;
  /** Even reading the state would. */
  keysRunPrograms: boolean;
  /** Applying may. */
  provisions: boolean;
  /** Whether some argument of this name is just that variable, and not an expression around it. */
  passes(argument: string, variable: string): boolean;
}
