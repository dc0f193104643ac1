import type { FilePath } from '../protocol/file-path.ts';
import { Findings } from '../shell/findings.ts';
import type { Inquiry } from '../shell/inquiry.ts';
import { pathFrom, tidy } from '../shell/paths.ts';

/** The findings for a harness's own edit tool. */
export function editFindings(
  { paths: spelled, recursive }: { paths: readonly string[]; recursive?: boolean },
  cwd: string,
  inquiry: Inquiry,
): Findings {
  const findings = new Findings();
  const whole = (path: string): string => tidy(pathFrom(cwd, path));
  const paths = new Set(spelled.map(whole));
  // Some tools expand a tilde and some make a folder of that name, so both are saved.
  for (const path of spelled.filter((each) => each.startsWith('~/'))) {
    const home = inquiry.ask({ kind: 'env', name: 'HOME' });
    if (home) paths.add(whole(home + path.slice(1)));
    else findings.doubt(`the home folder in ${path} is not known`, false);
  }
  const target = {
    paths: [...paths].map((path): FilePath => ({ path, follow: true, ...(recursive && { recursive }) })),
  };
  findings.step({ kind: 'files', target, tier: 3, reason: 'the edit tool writes these files' });
  return findings;
}
