/** The parts of Playwright that a watch uses. They are spelled out here, so that unregret does not depend on it. */

export interface WatchedContext {
  route(url: string, handler: RouteHandler): Promise<unknown>;
  unroute(url: string, handler: RouteHandler): Promise<unknown>;
  addInitScript(script: string): Promise<unknown>;
  exposeBinding(name: string, callback: (source: { frame: Frame }, value: unknown) => unknown): Promise<unknown>;
  once(event: 'close', listener: () => void): unknown;
  pages(): { frames(): Frame[] }[];
}

export type RouteHandler = (route: Route) => Promise<void>;

export interface Route {
  request(): Request;
  fallback(): Promise<void>;
  fulfill(answer: { status: number; contentType: string; body: string }): Promise<void>;
}

export interface Request {
  method(): string;
  url(): string;
  resourceType(): string;
  isNavigationRequest(): boolean;
  allHeaders(): Promise<Record<string, string>>;
  postDataBuffer(): Uint8Array | null;
  /** Throws for the request of a service worker, or the first of a new window. */
  frame(): Frame;
  response(): Promise<{ status(): number } | null>;
}

export interface Frame {
  url(): string;
  evaluate(script: string): Promise<unknown>;
}
