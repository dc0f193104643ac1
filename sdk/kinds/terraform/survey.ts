export interface Backend {
  type: string;
  hosts: string[];
  digest: string;
  /** The backend's login may come from a program, or from a settings file that can name one. */
  runsPrograms: boolean;
}

/** What a configuration's folder tells without running anything. */
export interface Survey {
  /** The backend that `init` set up. */
  backend: Backend | undefined;
  /** The configuration names a backend, whether or not that is set up. */
  hasBackend: boolean;
  /** Planning would run a program that the configuration names. */
  plansRunPrograms: boolean;
  /** Even reading the state would run a program. */
  keysRunPrograms: boolean;
  /** Applying may run a program, through a provisioner. */
  provisions: boolean;
  /** Whether some argument of this name is just that variable, and not an expression around it. */
  passes(argument: string, variable: string): boolean;
}
