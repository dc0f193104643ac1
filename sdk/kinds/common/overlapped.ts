const AT_ONCE = 16;

/** Maps with several requests in flight, and yields the results in order. */
export async function* overlapped<In, Out>(
  inputs: Iterable<In>,
  work: (input: In) => Promise<Out>,
  atOnce = AT_ONCE,
): AsyncIterable<Out> {
  const running: Promise<Out>[] = [];
  for (const input of inputs) {
    const result = work(input);
    result.catch(() => {}); // Awaited in its turn, unless an earlier one fails.
    if (running.push(result) >= atOnce) yield await (running.shift() as Promise<Out>);
  }
  for (const result of running) yield await result;
}
