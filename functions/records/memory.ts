import type { Service } from '../service.ts';

/** What each instance of the service remembers between requests, to save work. It may forget any of it at any time. */
export class Memory<Value> {
  readonly #byInstance = new WeakMap<Service, Map<string, Value>>();

  /** Past `most` values, an instance forgets the oldest. */
  constructor(private readonly most: number) {}

  get(service: Service, key: string): Value | undefined {
    return this.#byInstance.get(service)?.get(key);
  }

  set(service: Service, key: string, value: Value): void {
    const values = this.#byInstance.get(service) ?? new Map<string, Value>();
    this.#byInstance.set(service, values);
    values.delete(key);
    values.set(key, value);
    if (values.size > this.most) values.delete(values.keys().next().value as string);
  }

  forget(service: Service, key: string): void {
    this.#byInstance.get(service)?.delete(key);
  }
}
