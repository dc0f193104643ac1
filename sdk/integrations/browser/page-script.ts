const MOST_CHARACTERS = 16 << 20;

/**
 * Runs in every frame, ahead of the page's own scripts. It defines `name()`, which gives the page and its fields, and
 * hands the same to the binding `nameLeaving` when a form is about to be sent.
 *
 * A field's original value is the one that it had when it first got the focus, for scripts fill in many forms. If it
 * never did, it is the one in the markup.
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
    // In a document with no window, a copy loads nothing and runs nothing.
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
    // A button may show a password later, by changing its field's type.
    if (target.matches(SECRETS)) secret.add(target);
  }

  Object.defineProperty(globalThis, '${name}', { value: snapshot });
  addEventListener('focusin', remember, true);
  addEventListener('formdata', () => globalThis.${name}Leaving?.(snapshot()).catch(() => {}), true);
})()`;
}
