import { once } from 'node:events';
import { classify } from '../../../../shared/planner/classify.ts';
import { command } from '../../command.ts';

export default command({
  usage: `classify
    Reads a shell command a line, and writes {"verdict":"read-only"|"known"|"opaque"} a line. Runs nothing.`,
  async run() {
    const decoder = new TextDecoder();
    const answer = (line: string): string => `${JSON.stringify({ verdict: classify(line.replace(/\r$/, '')) })}\n`;
    let rest = '';
    // Not readline, which also ends a line at a lone carriage return or a Unicode line separator.
    for await (const piece of process.stdin) {
      const [first = '', ...others] = decoder.decode(piece, { stream: true }).split('\n');
      const lines = [rest + first, ...others];
      rest = lines.pop() ?? '';
      if (!process.stdout.write(lines.map(answer).join(''))) await once(process.stdout, 'drain');
    }
    if (rest !== '') process.stdout.write(answer(rest));
  },
});
