/** Enough for most workspaces, and little enough for the memory budget. */
const MOST_ENTRIES = 25_000;

/** A map in front of something slower, for look-ups made once a file. It starts again when it is full. */
export class Memo<Value> extends Map<string, Value> {
  constructor(private readonly most = MOST_ENTRIES) {
    super();
  }

  override set(key: string, value: Value): this {
    if (this.size >= this.most && !this.has(key)) this.clear();
    return super.set(key, value);
  }
}
