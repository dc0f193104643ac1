import { expect, it } from 'vitest';
import { classify } from '../../shared/planner/classify.ts';
import { Redactor } from '../../shared/privacy/redact.ts';
import { ReadyPlan } from '../../shared/protocol/planning/plan.ts';
import { quote } from '../../shared/shell/quote.ts';
import { type Machine, planOn } from '../support/planner.ts';
import { fuzz } from './rig/fuzz.ts';

// Commands are only planned, on a made-up machine. Nothing here is run.

const FILES = { 'a.txt': 'a\nb\n', 'src/b.txt': '', 'data.db': '', '.git/HEAD': 'ref: refs/heads/main\n' };

function check(command: string, { files }: Machine = {}): void {
  classify(command);
  const { asked: _, rounds, request: __, ...plan } = planOn(command, { files: { ...FILES, ...files } });
  expect(rounds).toBeLessThan(100);
  ReadyPlan.parse(plan);
}

const COMMANDS = {
  shell: [
    'for f in src/*.{txt,md} {1..3}; do [ -f "$f" ] && mv -- "$f" "${f%.*}.bak" || rm "${f/a/b}"; done 2>&1 >>log',
    'd=$(dirname "$HOME/x"); n=$((1 + 2 ** 3 % (4 << 1))); case $n in 1|[2-9]) rm -rf "$d/${n:-x}" ;; *) exit ;; esac',
    'f() { local a=(x y); rm "${a[@]:1}" "$@"; }; while read -r l; do f "$l"; done <a.txt; cat <<EOF >out\n$(pwd)\nEOF',
    String.raw`printf '%5s\n%q' a $'b\x41' | xargs -I{} sh -c 'rm {}'; find . -name '*.txt' \( -type f -o -empty \) -exec rm {} +`,
    '(cd src && eval "rm b.txt"); [[ a =~ ^a && -d src ]] && for ((i=0;i<2;i++)); do echo -e "\\t$i" | tee $(seq 2); done',
    'sudo -u app env A=1 timeout 5 ssh -p 22 me@host "rm -r /srv/a"; rsync -a --delete src/ host:dst; tar -xzf a.tgz -C src',
    `${'ssh host '.repeat(30)}rm a`,
  ],
  'sed and awk': [
    String.raw`sed -i.bak -e '1,/x[/]y/{s|a\|b|c|gw out' -e 'y/ab/cd/;$!d};2a\text' a.txt`,
    String.raw`awk -F: -v n=1 'BEGIN { x = 4 / 2 } /a\/b/ && $1 > n { printf "%s\n", $2 > "out" } # c' a.txt`,
  ],
  'other tools': [
    'git -C . push --force-with-lease=main:abc origin +HEAD:refs/heads/main :old; git reset --hard HEAD~1; git stash drop stash@{1}',
    `curl -X DELETE -u me:pw -H 'Authorization: Bearer x' --url 'https://api.example/v1/items/[1-3]/{a,b}?x=%20' -d @a.txt`,
    `curl imaps://me:pw@mail.example/INBOX%20a -X 'UID STORE 1:3,7 +FLAGS (\\Deleted)'; himalaya message delete -f INBOX 1 2`,
    `gh api -X PATCH repos/o/r/issues/1 -f title=x; gh repo delete o/r --yes; http PUT example.test/a b:=1; wget --method=DELETE http://h.example/a`,
    `aws dynamodb delete-item --table-name t --key '{"id":{"S":"a"}}'; aws s3api delete-objects --bucket b --delete 'Objects=[{Key=a},{Key=b}]'`,
    `aws s3 rm s3://b/p --recursive --exclude '*.x'; rclone sync src ':s3,endpoint="http://h":b/p'; vault kv delete -versions=1,2 secret/a`,
    `kubectl -n a delete deploy/web,svc -l 'app in (a,b)'; helm uninstall web; docker run -v d:/d:rw --mount type=bind,src=/a,dst=/b i rm /d/x`,
    `redis-cli -u redis://:pw@h:6379/2 del a b; pip install 'a[b]>=1' -U; npm rm -g @a/b; terraform destroy -target='a.b["c"]' -auto-approve`,
    `psql 'host=h port=5 dbname=d' -c 'truncate t'; psql postgres://u:p%40@[::1]:5/d?sslmode=require -c 'drop table t'; mongosh mongodb://a:1,b/d?x=1 --eval 'db.c.drop()'`,
  ],
};

it.each(Object.entries(COMMANDS))('command lines: %s', (_, samples) =>
  fuzz({ samples, rounds: 150 * samples.length, read: (input) => check(String(input)) }),
);

const SQL = [
  `BEGIN; WITH old AS (SELECT id FROM a WHERE x < '1''2') DELETE FROM "s"."t" AS u USING old WHERE u.id IN (1, 2) RETURNING *; COMMIT`,
  'UPDATE t JOIN `u` ON t.a = u.a SET t.b = f(1) /* c */ WHERE c LIKE "x" ORDER BY a LIMIT 1; -- d\nREPLACE INTO t VALUES (1)',
  'ALTER TABLE t DROP COLUMN c, RENAME TO u; DROP TABLE IF EXISTS a, b CASCADE; INSERT INTO t (a) VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 2',
  `DO $x$ BEGIN DELETE FROM t; END $x$; CREATE TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM u; END;\n\\set a 1\n\\c other\nDELIMITER //\n.read a.txt\nTRUNCATE :a`,
];

/** The command that gets the text as `$1`, and samples of it. */
const ARGUMENTS: [string, string[]][] = [
  ['psql -d app -c $1', SQL],
  ['echo $1 | psql -d app', SQL],
  ['mysql app -e $1', SQL],
  ['echo $1 | sqlite3 data.db', SQL],
  [
    'mongosh app --eval $1',
    [
      `const c = db.getSiblingDB("x").getCollection('c'); c.deleteMany({ _id: ObjectId("0123456789abcdef01234567"), n: { $in: [1, -2.5e3, /a\\/b/i] } })`,
      'use other\n// c\ndb.c.updateOne({ at: new Date("2026-01-01"), s: `\\u{41}` }, { $set: { a: NumberLong("1") } }); db.c.aggregate([{ $out: "d" }])',
    ],
  ],
  [
    'python3 -c $1',
    [
      `import os, shutil as s\nfrom pathlib import Path\np = Path("src") / f"{'a'}.txt"\ns.rmtree(os.path.join('a', r"b\\c")); open(p, "w")  # c`,
    ],
  ],
  [
    'node -e $1',
    [
      'const { rmSync } = require("fs"), p = path.join(`a${1}`, \'\\x62\'); /* c */ rmSync(p + ".x", { recursive: true })',
    ],
  ],
];

it.each(ARGUMENTS)('scripts in arguments: %s', (command, samples) =>
  fuzz({ samples, rounds: 500, read: (input) => check(command.replace('$1', () => quote(String(input)))) }),
);

/** A command, the file that it reads, and a sample of that. */
const READ: [string, string, string][] = [
  [
    'make clean',
    'Makefile',
    'D ?= src\nF := $(patsubst %.txt,%.o,$(wildcard $(D)/*.txt)) \\\n  x\nF += ${D:c=d}\ndefine R\nrm $(1)\nendef\nifeq ($(D),src)\n-include a.txt\nendif\n.PHONY: clean\nclean: a.o | b\n\t@-$(RM) -r $(F) $@ $$HOME/x\n\t$(call R,y)\n%.o: %.txt ; cp $< $@\nb:\n',
  ],
  [
    'npm run clean',
    'package.json',
    '{"scripts":{"preclean":"rm a.txt","clean":"rimraf src && npm run x -- y","x":"rm"},"workspaces":["p/*"]}',
  ],
  [
    'curl -K config',
    'config',
    '# c\nurl = "https://h.example/a\\tb"\n-X DELETE\nheader: "A: b"\n--next\noutput a.txt\n',
  ],
  ['curl -X DELETE https://h.example/a', '~/.curlrc', 'user = "me:pw"\n--proxy h:1\nlocation\n'],
  [
    'curl -n -X DELETE https://h.example/a',
    '~/.netrc',
    'machine h.example login me password "p w"\ndefault login a password b\n',
  ],
  ['gh issue delete 1', '.git/config', '[core]\n\tbare = false\n[remote "origin"]\n\turl = git@github.com:o/r.git\n'],
  ['source .env; psql "$URL" -c "truncate t"', '.env', 'export U=me # c\nURL="postgres://${U}:p@h/d"\n'],
  [
    'patch -p1 <fix.diff',
    'fix.diff',
    'diff --git a/a.txt b/c.txt\nrename from a.txt\n--- "a/a\\303.txt"\t2026\n+++ b/c.txt\n@@ -1,2 +1 @@\n-a\n b\n',
  ],
  [
    'kubectl delete -f app.yaml',
    'app.yaml',
    'apiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: Pod, metadata: {name: a}}\n- *a\n---\nkind: Secret\n',
  ],
  [
    'aws dynamodb batch-write-item --request-items file://items.json',
    'items.json',
    '{"t":[{"DeleteRequest":{"Key":{"id":{"S":"a"}}}},{"PutRequest":{"Item":{"id":{"N":"1"}}}}]}',
  ],
  ['redis-cli <commands', 'commands', 'SELECT 1\nDEL "a\\x41" \'b c\'\nRENAME a b\n'],
];

it.each(READ)('files that a call reads: %s', (command, file, sample) =>
  fuzz({ samples: [sample], rounds: 500, read: (input) => check(command, { files: { [file]: String(input) } }) }),
);

it('redaction gives back what it hid', () =>
  fuzz({
    samples: Object.values(COMMANDS).flat(),
    rounds: 2000,
    read(input) {
      const redactor = new Redactor({ API_TOKEN: 'a-secret-value' });
      expect(redactor.reveal(redactor.hide(String(input)))).toBe(String(input));
    },
  }));
