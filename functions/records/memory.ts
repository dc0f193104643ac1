/** An in-memory cache shared between requests. Each owner has its own entries, which are collected with it. */
export class Memory<Owner extends object, Value> {
  readonly #byOwner = new WeakMap<Owner, Map<string, Value>>();

  /** Past `most` entries, an owner's oldest is evicted. */
  constructor(private readonly most: number) {}

  get(owner: Owner, key: string): Value | undefined {
    return this.#byOwner.get(owner)?.get(key);
  }

  set(owner: Owner, key: string, value: Value): void {
    const values = this.#byOwner.get(owner) ?? new Map<string, Value>();
    this.#byOwner.set(owner, values);
    values.delete(key);
    values.set(key, value);
    if (values.size > this.most) values.delete(values.keys().next().value as string);
  }

  forget(owner: Owner, key: string): void {
    this.#byOwner.get(owner)?.delete(key);
  }
}
