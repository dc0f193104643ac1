/** The shell form of one kind of step. Both scripts are POSIX `sh`, and run beyond the step's door. */
export interface KindCommands<Target = never> {
  readonly kind: string;
  /** Writes the backup to standard output, and changes nothing. Undefined for a target with no shell form. */
  command(target: Target, precaution?: boolean): string | undefined;
  /** Reads that backup from standard input, and puts it back. */
  restore(target: Target): string | undefined;
  /** The message of a gap that only these scripts have. The driver's findings take its place. */
  shortfall?(target: Target): string;
}
