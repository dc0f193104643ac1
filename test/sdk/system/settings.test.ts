import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readProjectSettings, readSettings } from '../../../sdk/system/settings/settings.ts';
import { world } from '../../support/world.ts';

function project(...texts: (string | Buffer)[]) {
  const here = world();
  return texts
    .map((text) => {
      fs.writeFileSync(`${here.cwd}/.unregret.json`, text);
      return readProjectSettings(here.cwd, here.env);
    })
    .at(-1);
}

describe('a settings file with a fault', () => {
  it('says nothing of $schema', () => {
    expect(project('{"$schema": "./schema.json", "protect": ["data"]}')).toEqual(project('{"protect": ["data"]}'));
  });

  it.each([
    ['{"later": true, "protect": ["../data"]}', 'there is no setting "later"'],
    ['{"protect": ["../data", 3]}', 'protect.1: '],
    ['{"protect": ["../data"]\n"project": "app"}', 'comma expected on line 2'],
  ])('%s still protects and undoes, and is named', async (text, fault) => {
    const here = world();
    fs.writeFileSync(`${here.cwd}/.unregret.json`, text);
    here.sh('mkdir ../data; echo kept >../data/a');
    const { action, coverage, gaps } = await here.call('eval "$(echo cm0gLi4vZGF0YS9h | base64 -d | cat)"');
    expect(['pass', 'warn']).toContain(action);
    expect(coverage).toBe('partial');
    expect(gaps).toContainEqual({ code: 'unreadable', message: expect.stringContaining(fault), blocking: false });
    expect(here.sh('ls ../data')).toBe('');
    await here.guard.undo();
    expect(here.sh('cat ../data/a')).toBe('kept\n');
  });

  it.each([
    '{"neverCaptur": {"paths": ["*.pem"]}, "protect": ["data"]}',
    '{"nevrCapture": {"paths": ["*.pem"]}, "protect": ["data"]}',
    '{"neverCapture": {"path": ["*.pem"]}, "protect": ["data"]}',
    '{"neverCapture": {"paths": "*.pem"}, "protect": ["data"]}',
    '{"neverCapture": {"paths": ".env, *.pem"}}',
    '{"neverCapture": ["*.pem"], "protect": ["data"]}',
    '{"neverCapture": "*.pem", "protect": ["data"]}',
    '{"neverCapture.paths": ["*.pem"], "protect": ["data"]}',
    '{"privacy": {"neverCapture": {"paths": ["*.pem"]}}, "protect": ["data"]}',
    '{"neverCapture": {"paths": ["*.pem"]}, "never_capture": {"paths": [".env"]}}',
    '{"neverCapture": {"paths": [".env" "*.pem"], "protect": ["data"]}',
    '{"neverCapture" {"paths" ["*.pem"]}}',
    "{neverCapture: {paths: ['*.pem']}, protect: ['data']}",
    '{“neverCapture”: {“paths”: [“*.pem”]}}',
    'neverCapture:\n  paths: [*.pem]\nprotect: [data]',
  ])('%s forbids what it meant to, and no more', (text) => {
    const { neverCapture, fault } = project(text);
    expect(fault).toContain('.unregret.json');
    expect(neverCapture.paths).toContain('*.pem');
    expect(neverCapture.paths).not.toContain('data');
  });

  it('keeps a pattern whose letters are not UTF-8', () => {
    const text = Buffer.from('{"neverCapture": {"paths": ["clés"]}}', 'latin1');
    expect(project(text).neverCapture.paths).toContain('cl*s');
  });

  it.each([
    '{"onGap": "denny", "planning": "locl"}',
    '{"onGapp": "deny", "planing": "local"}',
    "{onGap: 'deny', planning: 'local'",
  ])('%s is as strict as it may have meant to be', (text) =>
    expect(project(text)).toMatchObject({ onGap: 'deny', planning: 'local' }),
  );

  it('keeps its last good settings while it is broken, and only then', () => {
    const good = '{"onGap": "deny", "planning": "local", "protect": ["data"], "neverCapture": {"tables": ["users"]}}';
    expect(project(good, '{"onG')).toMatchObject(JSON.parse(good));
    expect(project(good, '')).toMatchObject(JSON.parse(good));
    expect(project(good, '[]')).toMatchObject(JSON.parse(good));
    expect(project(good, '{"later": 1}')).toMatchObject({ onGap: undefined, neverCapture: { tables: [] } });
  });

  it('never pairs a new token with the last URL', () => {
    const here = world({ url: 'http://127.0.0.1:1', token: 'first' });
    fs.writeFileSync(`${here.env.UNREGRET_HOME}/config.json`, '{"url": "elsewhere", "token": "second"}');
    expect(readSettings(here.env)).toMatchObject({ url: 'http://127.0.0.1:1', token: 'first' });
  });

  it('is named by doctor, does not keep undo from working, and is mended by config', async () => {
    const here = world();
    const file = `${here.env.UNREGRET_HOME}/config.json`;
    here.sh('echo kept >a');
    await here.call('rm a');
    fs.writeFileSync(file, '{"loc');
    expect(here.unregret(['doctor']).stdout).toMatch(/FIX +settings .*config\.json.*line 1/);
    expect(here.unregret(['undo', '--yes']).status).toBe(0);
    expect(here.unregret(['config', 'set', 'rewrite', 'true']).stderr).toContain(`${file}.broken`);
    expect(readSettings(here.env)).toMatchObject({ local: true, rewrite: true });
    expect(readSettings(here.env).fault).toBeUndefined();

    fs.writeFileSync(file, '{"local": true, "later": 1, "snapshot": 3}');
    expect(() => here.configure({ later: 2 })).toThrow('no setting "later"');
    here.configure({ 'snapshot.seconds': 4 }).configure({ later: undefined });
    expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toEqual({ local: true, snapshot: { seconds: 4 } });
  });
});
