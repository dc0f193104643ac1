/** A page's request that may change state, held before it leaves the browser. It is kept on this machine. */
export interface PageRequest {
  method: string;
  url: string;
  /** Headers, by lower-case name. */
  headers: Record<string, string>;
  /** The short fields of the form data, which may identify the object of a route. */
  fields: Record<string, string>;
  /** The body's text, if it is JSON of a moderate size. */
  body?: string;
  /** The URL of the page that made the request. */
  page: string;
}
