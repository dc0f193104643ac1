/** Whether a command line or `NODE_OPTIONS` restricts Node. Node 20 then refuses to read the probe's file, and exits. */
export function restrictsPermissions(text: string): boolean {
  return /(?:^|[\s'"=])--(?:experimental-)?permission(?![\w-])/.test(text);
}
