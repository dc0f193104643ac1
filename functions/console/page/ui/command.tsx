import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';

/** Text with a copy button. If the browser denies clipboard access, the text is selected instead. */
export function Command({ text }: { text: string }): JSX.Element {
  const code = useRef<HTMLElement>(null);
  const [said, say] = useState('Copy');
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      say('Copied');
    } catch {
      getSelection()?.selectAllChildren(code.current as HTMLElement);
      say('Selected');
    }
  };
  return (
    <div class="command">
      <code ref={code}>{text}</code>
      <button type="button" aria-live="polite" onClick={copy} onBlur={() => say('Copy')}>
        {said}
      </button>
    </div>
  );
}
