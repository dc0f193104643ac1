import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { mongodb } from '../../../sdk/kinds/mongodb/index.ts';
import { rebuild } from '../../../sdk/kinds/mongodb/rebuild.ts';
import { openDoor } from '../../../sdk/system/doors/open.ts';
import { collected } from '../../../shared/lists.ts';
import { mongod, startMongo } from '../../support/mongodb.ts';
import { needs } from '../../support/programs.ts';
import { world } from '../../support/world.ts';
import { EVERY_TYPE, server, shop, useServer } from './shop.ts';

const mongosh = needs('mongosh', 'bash scripts/services/mongodb.sh');
let databases = 0;

async function start() {
  const here = world();
  const made = await shop(here);
  const call = async (command: string, options = {}) => {
    const protection = await here.call(command, options);
    expect(protection).toMatchObject({ action: 'pass', coverage: 'full' });
    expect(await made.state()).not.toEqual(made.before);
    return protection.id;
  };
  const inexact = async () => (await here.guard.undo()).items.filter(({ status }) => status !== 'exact');
  return { here, ...made, call, inexact };
}

describe.skipIf(!mongod || !mongosh)('MongoDB', () => {
  useServer();

  test('a dropped database comes back byte for byte, and so does its export', async () => {
    const { here, db, state, before, call, inexact } = await start();
    const id = await call(
      `mongosh --quiet --port ${server.port} <<'END'\nuse ${db.databaseName}\ndb.dropDatabase()\nEND`,
    );
    expect(await inexact()).toEqual([]);
    expect(await state()).toEqual(before);

    expect(here.unregret(['export', id, 'out']).status).toBe(0);
    await db.dropDatabase();
    here.sh('mongosh --quiet $SHOP out/mongodb-0/backup.js');
    expect(await db.collection('users').countDocuments()).toBe(32);
    expect(await db.collection('users').findOne({ _id: EVERY_TYPE.get('_id') }, { promoteLongs: false })).toMatchObject(
      {
        10: EVERY_TYPE.get('10'),
        decimal: EVERY_TYPE.get('decimal'),
      },
    );
    expect(await db.collection('users').indexes()).toHaveLength(3);
  });

  test('filters narrow a script to its documents, and what others write stays', async () => {
    const { here, users, state, before, call, inexact } = await start();
    fs.writeFileSync(
      `${here.cwd}/fix.js`,
      `const users = db.getCollection("users"); // it's all of them\r
      users.updateMany({ name: /^user [12]$/ }, { $set: { age: 99 } });\r
      users.deleteMany({ age: { $in: [23, NumberLong("24")] }, name: { $ne: \`\${Math.random()}\` } });\r
      users.updateOne({ name: 'USER 5' }, { $unset: { age: 1 } });\r
      users.updateOne({ _id: 'new' }, { $set: { name: 'new' } }, { upsert: true });\r
      users.deleteOne({ _id: ObjectId("65f000000000000000000001") });`,
    );
    const during = `echo '{"_id": "other", "age": 23}' | mongoimport --quiet $SHOP -c users`;
    const id = await call('mongosh --quiet "$SHOP" fix.js', { during });
    // Six documents, two indexes and the collection.
    expect(here.unregret(['show', id, '--json']).json().steps).toMatchObject([{ kind: 'mongodb', count: 9 }]);
    expect(here.unregret(['diff', id]).stdout).toContain('-"age": {"$numberInt":"99"}\n+"age": {"$numberInt":"21"}');

    await users.updateOne({ _id: 1 }, { $set: { note: 'later' } });
    expect(await inexact()).toEqual([]);
    expect(await users.findOne({ _id: 1 })).toEqual({ _id: 1, name: 'user 1', age: 21, note: 'later' });
    await users.updateOne({ _id: 1 }, { $unset: { note: 1 } });
    expect((await users.deleteOne({ _id: 'other' })).deletedCount).toBe(1);
    expect(await state()).toEqual(before);
  });

  test('a loop, a rename, $out, indexes, a validator and a capped collection', async () => {
    const { state, before, call, inexact } = await start();
    await call(`mongosh --quiet "$SHOP" --eval '
      db.users.find({ age: { $lt: 25 } }).sort({ age: -1 }).toArray().forEach((user) => db.users.updateOne({ _id: user._id }, { $set: { name: "moved " + user.age } }));
      db.users.dropIndex("name_1"); db.users.createIndex({ age: 1 });
      db.runCommand({ collMod: "users", validator: { age: { $gt: 0 } } });
      db.users.aggregate([{ $match: { age: 30 } }, { $out: "copy" }]);
      db["old/notes"].renameCollection("notes"); db.adults.drop();
      db.log.insertOne({ _id: "d" }); db.fresh.insertMany([{ a: 1 }, { a: 2 }])'`);
    expect(await inexact()).toEqual([]);
    const unordered = (lines: string[]) => lines.map((line) => line.replace(/^log \d/, 'log')).sort();
    expect(unordered(await state())).toEqual(unordered(before));
  });

  test.each([
    ['while it is copied', 'command', 'written'],
    ['as its copy takes its place', 'renameCollection', 'refused'],
  ])('a write to a collection %s is refused or kept, never lost', async (_, method, fate) => {
    const db = server.client.db(`rebuilt${++databases}`);
    const users = db.collection('users');
    await users.insertOne({ _id: 1, state: 'old' });
    let outcome: string | undefined;
    const racing = Object.create(db, {
      [method]: {
        async value(...args) {
          if (outcome === undefined && !args[0].create) {
            const write = users.updateOne({ _id: 1 }, { $set: { state: 'new' } });
            outcome = await write.then(
              () => 'written',
              () => 'refused',
            );
          }
          return db[method](...args);
        },
      },
    });
    const open = { validator: {}, validationLevel: 'strict', validationAction: 'error' };
    const rebuilt = await rebuild(racing, 'users', new Map([['collation', { locale: 'en' }]]), open).then(
      () => true,
      () => false,
    );
    expect([outcome, rebuilt]).toEqual([fate, fate === 'refused']);
    expect((await users.findOne())?.state).toBe(fate === 'written' ? 'new' : 'old');
    await users.insertOne({ _id: 2 });
  });

  test('a unique value that later work took is a conflict, and the rest comes back', async () => {
    const { users, call, inexact } = await start();
    await call(`mongosh --quiet "$SHOP" --eval 'db.users.deleteMany({ age: { $lt: 23 } })'`);
    await users.insertOne({ _id: 'later', name: 'user 1', age: 1 });
    expect(await inexact()).toMatchObject([{ label: expect.stringMatching(/users\/1$/), status: 'conflict' }]);
    expect(await users.countDocuments({ _id: { $in: [0, 1, 2, 'later'] } })).toBe(3);
  });

  test('mongorestore --drop with a login from the environment, which is not stored', async () => {
    const { here, db, users, state, inexact } = await start();
    const password = "p@ss: 'w0rd";
    await db.command({ createUser: 'app', pwd: password, roles: ['dbOwner'] });
    here.sh('mongodump --quiet $SHOP --archive=old.archive');
    await users.updateMany({}, { $set: { recent: true } });
    const recent = await state();
    const command = 'mongorestore --quiet --uri "$APP" --drop --archive=old.archive';
    here.env.APP = here.env.SHOP.replace('//', `//app:${encodeURIComponent(password)}@`);
    const wrong = `APP=${here.env.SHOP.replace('//', '//app:wrong@')}; ${command}`;
    expect((await here.call(wrong)).gaps).toMatchObject([{ code: 'unreachable', blocking: true }]);

    const { id } = await here.call(command);
    expect(await users.countDocuments({ recent: true })).toBe(0);
    const [{ target, command: plain }] = here.unregret(['show', id, '--json']).json().steps;
    expect([target.connection.login, target.connection.password]).toEqual([{ variable: 'APP' }, undefined]);
    expect(await inexact()).toEqual([]);
    expect(await state()).toEqual(recent);
    const [step] = here.unregret(['plan', '--json', '--', command]).json().steps;
    expect(plain).not.toContain('w0rd');
    expect(here.sh(`(${step.command}\n) | grep -ac recent`)).not.toBe('0\n');
  });
});

describe.skipIf(!mongod)('a collection that a precaution has no room for', () => {
  test('has a stamp that differs after a write, and one that cannot be read leaves the others saved', async () => {
    const own = await startMongo();
    onTestFinished(own.stop);
    const here = world();
    const db = own.client.db('shop');
    await db.collection('logs').insertMany(Array.from({ length: 300 }, (_, n) => ({ n, line: 'x'.repeat(2000) })));
    for (const name of ['secrets', 'users']) await db.collection(name).insertOne({ _id: 1 });
    const door = openDoor({ env: here.env, cwd: here.cwd });
    const limits = {
      never: { paths: [], tables: [], hosts: [] },
      ownFolder: '/none',
      home: here.home,
      maxItemBytes: 1 << 18,
    };
    const connection = { hosts: [`127.0.0.1:${own.port}`], options: {} };
    const scope = await mongodb.resolve(
      { connection, effects: [{ does: 'anything', database: 'shop' }] },
      door,
      limits,
    );
    const unread = async () => (await collected(mongodb.read(scope, door))).filter((item) => 'gap' in item);
    const [first] = await unread();
    expect(mongodb.describe?.(first.key, scope)).toBe('shop/logs');
    expect(await unread()).toEqual([first]);
    await db.collection('logs').updateOne({ n: 7 }, { $set: { n: 7.5 } });
    expect((await unread())[0].stamp).not.toBe(first.stamp);

    const data = { failCommands: ['find'], errorCode: 13, namespace: 'shop.secrets' };
    await own.client.db('admin').command({ configureFailPoint: 'failCommand', mode: 'alwaysOn', data });
    const items = await collected(mongodb.read(scope, door));
    expect(
      items.map((item) => `${mongodb.describe?.(item.key, scope)} ${'gap' in item ? item.gap.code : 'saved'}`).sort(),
    ).toEqual(['shop/logs too-large', 'shop/secrets unreadable', 'shop/users saved', 'shop/users/1 saved']);
  });
});
