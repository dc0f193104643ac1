/** A request of a page's that may change state, and has not left the browser. It stays on this machine. */
export interface PageRequest {
  method: string;
  url: string;
  /** By their names in lower case. */
  headers: Record<string, string>;
  /** The short fields of its form data, which is where a route may say what it is about. */
  fields: Record<string, string>;
  /** Its text, if it is JSON of a moderate size. */
  body?: string;
  /** The address of the page that made it. */
  page: string;
}
