import type { Invocation, Rule } from '../../shell/rules/rule.ts';
import { type AwsLine, readAwsLine } from './line.ts';
import { onlyExplains } from './parameters.ts';

/** The rule for one service of the `aws` command. */
export function awsRule(service: string, apply: (run: Invocation, line: AwsLine) => void): Rule {
  return {
    programs: ['aws'],
    claims: (args) => readAwsLine(args).service === service,
    apply(run) {
      const line = readAwsLine(run.args);
      if (line.operation === undefined) run.opaque(`what aws ${service} does is known only when it runs`);
      else if (line.operation !== 'help' && !onlyExplains(line.rest)) apply(run, line);
    },
  };
}
