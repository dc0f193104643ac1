const MOST_CHARACTERS = 16 << 20;

/**
 * A script for every frame, to run ahead of the page's own. It defines `name()`, which returns the page and its
 * fields, and passes the same to the binding `nameLeaving` when a form is about to be sent.
 *
 * A field's original value is its value when it first got the focus, since scripts fill in many forms. For a field
 * that was never focused, the markup's value is used.
 */
export function pageScript(name: string): string {
  return `(() => {
  if (globalThis.${name}) return;
  const FIELDS = 'input, textarea, select, [contenteditable]:not([contenteditable=false])';
  const SECRETS = 'input[type=password], [autocomplete*=password], [autocomplete*=cc-], [autocomplete=one-time-code]';
  const NO_VALUE = /^(?:hidden|file|submit|button|reset|image)$/;
  const first = new WeakMap();
  const secret = new WeakSet();

  function valueOf(field, inMarkup) {
    if (field.localName === 'select') {
      return [...field.options].filter((one) => (inMarkup ? one.defaultSelected : one.selected)).map((one) => one.value);
    }
    if (field.type === 'checkbox' || field.type === 'radio') return inMarkup ? field.defaultChecked : field.checked;
    return 'defaultValue' in field ? (inMarkup ? field.defaultValue : field.value) : field.innerHTML;
  }

  function describe(field) {
    const form = field.form?.getAttribute('id') || field.form?.getAttribute('action') || undefined;
    const name = field.name || field.id || field.getAttribute('aria-label') || field.localName;
    const option = field.type === 'checkbox' || field.type === 'radio' ? field.value : undefined;
    const original = first.has(field) ? first.get(field) : valueOf(field, true);
    return { form, name, option, original, now: valueOf(field, false) };
  }

  function snapshot() {
    const isSecret = (field) => secret.has(field) || field.matches(SECRETS);
    // Copy the page into a document with no window, so that the copy loads no images and runs no scripts.
    const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
    const [fields, copies] = [document, copy].map((root) => [...root.querySelectorAll(FIELDS)]);
    fields.forEach((field, at) => isSecret(field) && copies[at]?.removeAttribute('value'));
    const kept = fields.filter((field) => !isSecret(field) && !NO_VALUE.test(field.type));
    const saved = { html: copy.outerHTML, fields: JSON.stringify(kept.map(describe), null, 2) };
    const fits = saved.html.length + saved.fields.length <= ${MOST_CHARACTERS};
    return fits ? saved : { problem: 'it has over ${MOST_CHARACTERS} characters' };
  }

  function remember({ target }) {
    if (!target.matches?.(FIELDS) || first.has(target)) return;
    first.set(target, valueOf(target, false));
    // Mark the field as secret now, since a "show password" button may change its type later.
    if (target.matches(SECRETS)) secret.add(target);
  }

  Object.defineProperty(globalThis, '${name}', { value: snapshot });
  addEventListener('focusin', remember, true);
  addEventListener('formdata', () => globalThis.${name}Leaving?.(snapshot()).catch(() => {}), true);
})()`;
}
