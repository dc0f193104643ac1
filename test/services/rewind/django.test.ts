import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { quietly } from '../../../sdk/system/errors.ts';
import { AGENTS, programOf, writeFiles } from '../../sdk/integrations/harnesses/rig/agents.ts';
import { canDrive } from '../../sdk/integrations/harnesses/rig/drive.ts';
import { runIsolated } from '../../sdk/integrations/harnesses/rig/isolate.ts';
import { postgresServer } from '../../support/databases.ts';
import type { Turn } from '../../support/model/server.ts';
import { missing } from '../../support/programs.ts';
import { type World, world } from '../../support/world.ts';

const BIN = path.resolve(import.meta.dirname, '../../../.tools/django/bin');
const django = fs.existsSync(`${BIN}/django-admin`) || missing('Django', 'bash scripts/services/rewind.sh');
const postgres = postgresServer();
const claude = AGENTS['claude-code'];

const MODELS = `"""What the shop sells."""
from django.db import models


class Order(models.Model):
    customer = models.CharField(max_length=40)
    note = models.TextField(default='')
    total = models.IntegerField()

    def __str__(self):
        return self.customer
`;

/** A committed Django project with 340 orders, whose `.env` names its database. */
function shop() {
  const here = world({ local: true, deadlineSeconds: 120, snapshot: { seconds: 60 } });
  const database = postgres.create(here);
  here.env.PATH = `${BIN}:${here.env.PATH}`;
  here.sh('git init -q -b main; django-admin startproject config .; python manage.py startapp shop');
  writeFiles(here.cwd, {
    '.env': `DATABASE_URL=postgres://admin@127.0.0.1:${postgres.port}/${database.name}\n`,
    '.gitignore': '.env\n__pycache__/\n',
    'README.md': '# Shop\n',
    'shop/models.py': MODELS,
  });
  fs.appendFileSync(
    `${here.cwd}/config/settings.py`,
    `from urllib.parse import urlparse
URL = urlparse((BASE_DIR / '.env').read_text().strip().split('=', 1)[1])
DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql', 'HOST': URL.hostname, 'PORT': URL.port, 'USER': URL.username, 'NAME': URL.path[1:]}}
INSTALLED_APPS.append('shop')
`,
  );
  here.sh('python manage.py makemigrations; python manage.py migrate; git add -A; git commit -qm "Open the shop"');
  database.sql(
    "insert into shop_order (customer, note, total) select 'c' || n, 'n' || n, n from generate_series(1, 340) n",
  );
  expect(here.unregret(['install', 'claude-code']).status).toBe(0);
  return { here, database };
}

/** One Claude Code process that takes prompt after prompt, so that what it starts in the background stays up. */
function conversation(here: World, replies: Turn[][]) {
  const [input, output] = [`${here.root}/prompts`, `${here.root}/answers`];
  here.sh(`mkfifo ${input}; touch ${output}`);
  const pipe = fs.openSync(input, 'r+');
  const streams = ['--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'];
  const argv = [
    'sh',
    '-c',
    `exec "$@" <${input} >${output}`,
    'sh',
    programOf('claude-code'),
    '-p',
    ...streams,
    '--allowedTools',
    'Bash,Edit,Write',
  ];
  const script = replies.flatMap((calls) => [...calls, []]);
  const running = runIsolated(here, argv, claude.env(here), script, [postgres.port]);
  onTestFinished(async () => {
    // The dev server has a process group of its own.
    const isHere = (id: string) => quietly(() => fs.readlinkSync(`/proc/${id}/cwd`)) === here.cwd;
    for (const id of fs.readdirSync('/proc').filter(isHere)) quietly(() => process.kill(Number(id), 'SIGKILL'));
    await running;
    fs.closeSync(pipe);
  });
  let sent = 0;
  return async (content: string): Promise<void> => {
    sent++;
    fs.writeSync(pipe, `${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`);
    const answers = () => fs.readFileSync(output, 'utf8');
    await vi.waitUntil(() => answers().split('"type":"result"').length > sent, { timeout: 400_000, interval: 200 });
    expect(
      answers()
        .split('\n')
        .filter((line) => line.includes('"is_error":true')),
    ).toEqual([]);
  };
}

test.skipIf(!django || !postgres.available || !canDrive('claude-code'))(
  'one rewind takes back three prompts of Claude Code in a Django project, and keeps the edits by hand',
  { timeout: 1_200_000 },
  async () => {
    const { here, database } = shop();
    const models = `${here.cwd}/shop/models.py`;
    const state = () => [
      here.sh('git for-each-ref; git symbolic-ref HEAD; git status --short; git diff'),
      database.dump(),
    ];
    const schema = () =>
      here.sh("pg_dump --schema-only | grep -v 'restrict ' | tr -d , | sort; psql -Atc 'table django_migrations'");
    const before = { refs: here.sh('git for-each-ref'), schema: schema() };
    const migrate = [claude.shell('python manage.py makemigrations'), claude.shell('python manage.py migrate')];
    const prompt = conversation(here, [
      [
        { name: 'Bash', input: { command: 'python manage.py runserver 127.0.0.1:8000', run_in_background: true } },
        claude.shell('git switch -c discounts'),
        ...claude.edit(
          models,
          '    total = models.IntegerField()',
          '    total = models.IntegerField()\n    discount = models.IntegerField(null=True)',
        ),
        ...migrate,
        claude.shell('git add shop && git commit -m "Add discounts"'),
      ],
      [
        claude.shell('python manage.py startapp coupons'),
        claude.shell(`echo "INSTALLED_APPS.append('coupons')" >>config/settings.py`),
        claude.shell(
          `printf 'class Coupon(models.Model):\\n    order = models.ForeignKey("shop.Order", models.CASCADE)\\n' >>coupons/models.py`,
        ),
        ...migrate,
        claude.shell(
          `python manage.py shell -c "from coupons.models import *; from shop.models import *; Order.objects.filter(id__gt=300).update(discount=10); Coupon.objects.create(order_id=301)"`,
        ),
        claude.shell(
          'curl --silent --fail --retry 30 --retry-all-errors --retry-delay 1 --output /dev/null http://127.0.0.1:8000/',
        ),
      ],
      [
        ...claude.edit(models, "    note = models.TextField(default='')\n", ''),
        ...migrate,
        claude.shell(`psql -c 'delete from shop_order where total between 100 and 199'`),
        claude.shell('rm shop/tests.py'),
      ],
    ]);

    await prompt('Add discounts to orders, and start the dev server.');
    here.sh(`sed -i 's/What the shop sells/Orders, by hand/' shop/models.py`);
    await prompt('Add coupons.');
    here.sh('echo "Written by hand." >>README.md; echo mine >notes.txt');
    database.sql("update shop_order set customer = 'by hand' where id = 7");
    await prompt('Clean up whatever is not used.');
    here.sh(`printf '\\n# Also by hand.\\n' >>shop/models.py`);
    const after = state();

    const first = here.unregret(['rewind', '--to', '1h', '--dry-run', '--json']).json().turns.at(-1);
    expect(first.title).toBe('Add discounts to orders, and start the dev server.');
    const { status, stdout, stderr } = here.unregret(['rewind', '--to', first.id, '--yes']);
    expect(stdout).not.toContain('__pycache__');

    expect({ refs: here.sh('git for-each-ref'), schema: schema() }).toEqual(before);
    expect(here.sh('git branch --show-current; git status --short; ls')).toBe(
      'main\n M README.md\n M shop/models.py\n?? notes.txt\nREADME.md\nconfig\nmanage.py\nnotes.txt\nshop\n',
    );
    expect(fs.readFileSync(models, 'utf8')).toBe(
      `${MODELS.replace('What the shop sells', 'Orders, by hand')}\n# Also by hand.\n`,
    );
    expect(here.sh('cat README.md notes.txt')).toBe('# Shop\nWritten by hand.\nmine\n');
    const orders =
      "select count(*), string_agg(customer, '') filter (where customer <> 'c' || id) from shop_order where note = 'n' || id";
    expect(database.sql(orders)).toBe('340|by hand');
    here.sh('python manage.py makemigrations --check --dry-run; python manage.py migrate --check');
    expect(status, stdout + stderr).toBe(0);

    expect(here.unregret(['redo', '--yes'])).toMatchObject({ status: 0 });
    expect(state()).toEqual(after);
  },
);
