import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Visit } from '../../../shared/protocol/access/ticket.ts';
import { Audit } from './pages/audit.tsx';
import { Holds } from './pages/holds.tsx';
import { Members } from './pages/members.tsx';
import { Rules } from './pages/rules.tsx';
import { Usage } from './pages/usage.tsx';
import { href, place, returnTo } from './place.ts';
import { PolicyPage } from './policy/page.tsx';
import { SignInForm } from './session/form.tsx';
import { signOut } from './session/sign-in.ts';
import { session } from './session/state.ts';
import { useStore } from './store.ts';
import { BackupAt } from './timeline/short-id.tsx';
import { Timeline } from './timeline/timeline.tsx';
import { TurnPage } from './timeline/turn.tsx';
import { Dialog } from './ui/dialog.tsx';
import { Icon, type IconName } from './ui/icon.tsx';
import { Empty, Notice, Page } from './ui/layout.tsx';
import { ThemeChoice } from './ui/theme.tsx';
import { Toast } from './ui/toast.tsx';

/** The console's sections. All but the first are for admins. */
const SECTIONS: { path: string; name: string; icon: IconName; View: () => JSX.Element }[] = [
  { path: '', name: 'Timeline', icon: 'timeline', View: Timeline },
  { path: 'usage', name: 'Usage', icon: 'chart', View: Usage },
  { path: 'policy', name: 'Policy', icon: 'sliders', View: PolicyPage },
  { path: 'members', name: 'Members', icon: 'people', View: Members },
  { path: 'holds', name: 'Pins and holds', icon: 'pin', View: Holds },
  { path: 'rules', name: 'Rules', icon: 'rules', View: Rules },
  { path: 'audit', name: 'Audit log', icon: 'list', View: Audit },
];

export function App(): JSX.Element {
  const { visit, ended } = useStore(session);
  if (!visit) {
    return (
      <main class="gate card stack">
        <Brand />
        <h1>Sign in</h1>
        {ended && <Notice tone="bad">{ended}</Notice>}
        <SignInForm />
      </main>
    );
  }
  return (
    <>
      <Shell key={`${visit.org} ${visit.member} ${visit.role}`} visit={visit} />
      {ended && (
        <Dialog title="Sign in again">
          <Notice tone="warn">{ended} What you typed is still here.</Notice>
          <SignInForm />
        </Dialog>
      )}
    </>
  );
}

function Shell({ visit }: { visit: Visit }): JSX.Element {
  const { path, kept } = useStore(place);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(kept);
  useLayoutEffect(() => {
    if (shown.current === kept) return;
    shown.current = kept;
    return returnTo(kept, main.current as HTMLElement);
  }, [kept]);

  const sections = visit.role === 'admin' ? SECTIONS : SECTIONS.slice(0, 1);
  const [, folder, id] = /^(backups|turns)\/([^/]+)\/?$/.exec(path) ?? [];
  const Detail = folder === 'turns' ? TurnPage : BackupAt;
  const current = sections.find((section) => section.path === (id ? '' : path));
  const View = current?.View ?? Missing;
  return (
    <div class="shell">
      <header class="side">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <Brand />
        <nav aria-label="Sections">
          {sections.map((section) => (
            <a key={section.path} href={href(section.path)} aria-current={section === current ? 'page' : undefined}>
              <Icon name={section.icon} />
              {section.name}
            </a>
          ))}
        </nav>
        <div class="viewer">
          <div>
            <strong>{visit.member}</strong>
            <div class="quiet small">
              {visit.machine ? 'Backups on this machine' : `${visit.role} in ${visit.orgName}`}
            </div>
          </div>
          <div class="row">
            <ThemeChoice />
            <button type="button" onClick={signOut}>
              Sign out
            </button>
          </div>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {id ? <Detail key={id} given={id} /> : <View />}
        <Toast />
      </main>
    </div>
  );
}

function Brand(): JSX.Element {
  return (
    <div class="brand">
      <Icon name="undo" />
      unregret
    </div>
  );
}

function Missing(): JSX.Element {
  return (
    <Page title="No such page">
      <div class="card">
        <Empty icon="lock" title="It does not exist, or is only for admins">
          <a href={href('')}>Go to the timeline</a>
        </Empty>
      </div>
    </Page>
  );
}
