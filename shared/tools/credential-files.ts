import { isWithin } from '../shell/paths.ts';

const FOLDERS =
  /\/(?:\.(?:ssh|aws|azure|gnupg|kube|docker|oci|password-store|terraform\.d|claude|codex|gemini|mozilla)|\.config\/(?:gcloud|gh|glab-cli|hub|op|rclone|doctl|hcloud|sops|google-chrome|chromium)|\.local\/share\/keyrings|Library\/(?:Keychains|Cookies)|AppData\/Roaming\/(?:gcloud|GitHub CLI|gnupg|rclone|postgresql)|\.?secrets?|etc\/(?:ssh|ssl\/private|kubernetes|wireguard))(?:\/|$)/i;
const NAMES =
  /^(?:[._]netrc|\.(?:pgpass|pg_service\.conf|my(?:login)?\.cnf|npmrc|yarnrc(?:\.yml)?|pypirc|s3cfg|boto|envrc|htpasswd|dev\.vars|claude\.json)|\.env(?!\.(?:example|sample|template)$)(?:\..*)?|auth\.(?:json|toml)|kubeconfig|g?shadow-?|id_(?:rsa|dsa|ecdsa|ed25519)\w*)$/i;
const ENDINGS = /(?:\.(?:env|pem|key|p12|pfx|jks|kdbx|keytab|tfstate|tfvars)|_history|\/\.git\/config)$/i;
const WORDS = /(?:^|[^a-z])(?:credentials?|secrets?|tokens?|passwords?|api[-_]?keys?)(?:[^a-z]|$)/i;

/** From a home folder, as patterns of `find`: credentials, and the records of harnesses, shells and browsers. */
export const PRIVATE_AT_HOME = /* @__PURE__ */ (() =>
  `.ssh .aws .azure .gnupg .kube .docker .oci .password-store .terraform.d .secret* .*netrc
  .pgpass .pg_service.conf .my*.cnf .npmrc .yarnrc* .pypirc .s3cfg .boto .env* .*history .*token .*credentials* .claude
  .claude.json* .codex .gemini .cursor .copilot .dsh .hermes .openclaw .openhands .qwen .mozilla .config/gcloud .config/gh
  .config/glab-cli .config/hub .config/op .config/rclone .config/doctl .config/hcloud .config/sops .config/opencode
  .config/google-chrome .config/chromium .local/share/keyrings .local/share/opencode .local/state/unregret Library/Keychains
  Library/Cookies`.split(/\s+/))();

/** Whether an absolute path is a usual place for credentials, judged by name alone. */
export function isCredential(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return FOLDERS.test(path) || NAMES.test(name) || ENDINGS.test(path) || WORDS.test(name);
}

/** Whether saving a folder whole would take a store of credentials with it. */
export function holdsCredentials(folder: string, home: string | undefined): boolean {
  const stores = home ? ['.ssh', '.config/gh', '.local/share/keyrings', 'Library/Keychains'] : [];
  return ['/etc/ssh', ...stores.map((store) => `${home}/${store}`)].some((store) => isWithin(store, folder));
}
