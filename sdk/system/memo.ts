/** Default size limit: fits most workspaces, and stays within the memory budget. */
const MOST_ENTRIES = 25_000;

/** An in-memory cache for per-file lookups. Clears itself when full. */
export class Memo<Value> extends Map<string, Value> {
  constructor(private readonly most = MOST_ENTRIES) {
    super();
  }

  override set(key: string, value: Value): this {
    if (this.size >= this.most && !this.has(key)) this.clear();
    return super.set(key, value);
  }
}
