import { expect, test } from 'vitest';
import { quote } from '../../../../shared/shell/quote.ts';
import { planOn } from '../../../support/planner.ts';

function planned(command: string, machine = {}) {
  const { verdict, steps, gaps } = planOn(command, machine);
  const targets = steps.filter(({ kind }) => kind === 'mongodb').map(({ target }) => target);
  const effects = targets.flatMap((target) =>
    target.effects.map(({ does, database = '*', collection = '*', filter }) =>
      [does, `${database}.${collection}`, ...(filter?.fields.map(([name]) => name) ?? [])].join(' '),
    ),
  );
  return { verdict, effects, connection: targets[0]?.connection, gaps };
}

test.each([
  ['show dbs\ndb.users.find({ a: /"/ }).sort({ a: 1 }).forEach(printjson)', 'read-only', []],
  ['print(`${db.users.countDocuments()} db.users.drop()`); db.adminCommand("ping")', 'read-only', []],
  ['db.a.aggregate([{ $group: { _id: "$b" } }])', 'read-only', []],
  ['print(`${db.users.drop()}`)', 'known', ['anything shop.users']],
  ['db.a.b.deleteMany({ x: 1, at: { $lt: new Date() }, $where: "1" })', 'known', ['delete shop.a.b x']],
  ['db.a.deleteMany({ x: 1, ...more })', 'known', ['delete shop.a']],
  ['db.a.deleteMany({ x: 1 + 1 })', 'known', ['delete shop.a']],
  ['db.a.deleteMany({ x: "a" }, { collation: { locale: "en" } })', 'known', ['delete shop.a']],
  ['db.a.updateOne({ x: 1 }, { $inc: { x: 1 } }, { upsert: true })', 'known', ['update shop.a x', 'insert shop.a']],
  ['db.a.update({ x: 1 }, {}, true)', 'known', ['update shop.a', 'insert shop.a']],
  ['db.a.bulkWrite([{ deleteOne: { filter: { x: 1 } } }, more])', 'known', ['delete shop.a x', 'anything shop.a']],
  ['db.a.createIndex(keys, { unique: true })', 'known', ['index shop.a']],
  ['db.a.createIndex({ at: 1 }, { expireAfterSeconds: 60 })', 'known', ['anything shop.a']],
  ['db.a.createIndex({ at: 1 }, options)', 'known', ['anything shop.a']],
  ['db.runCommand({ collMod: "a", index: { name: "at", expireAfterSeconds: 1 } })', 'known', ['anything shop.a']],
  ['db.runCommand({ collMod: "a", cappedMax: 1 })', 'known', ['anything shop.a']],
  ['if (x) /"/.test(y); db.a.drop(); if (x) /"/.test(y)', 'opaque', ['anything shop.a', 'anything shop.*']],
  ['n = i++ / 2; db.a.drop(); n = i++ / 2', 'known', ['anything shop.a']],
  ['use other\ndb.a.drop()', 'known', ['anything other.a']],
  ['db = db.getSiblingDB("other"); db.a.drop()', 'known', ['anything other.a']],
  ['if (x) use("other"); db.a.drop()', 'known', ['anything shop.a', 'anything other.a']],
  ['const c = db.a; function wipe() { c.drop() } wipe()', 'known', ['anything shop.a']],
  ['function wipe() { c.drop() } const c = db.a; wipe()', 'opaque', ['anything shop.a', 'anything shop.*']],
  ['db.getCollectionNames().forEach((name) => db[name].drop())', 'known', ['anything shop.*']],
  ['db.getSiblingDB(name).dropDatabase()', 'known', ['anything *.*']],
  ['db.a.aggregate([{ $merge: { into: { db: "b", coll: "c" } } }])', 'known', ['anything b.c']],
  ['db.a.aggregate(stages)', 'opaque', ['anything shop.*']],
  ['[db.a].forEach((c) => c.drop())', 'opaque', ['anything shop.*']],
  ['db.a["drop"]()', 'opaque', ['anything shop.*']],
  ['db.a.find().forEach(eval)', 'opaque', ['anything shop.*', 'anything *.*']],
  ['db.dropUser("app")', 'opaque', ['anything shop.*']],
  ['db.a.find({ x: "', 'opaque', ['anything *.*']],
])('%j is %s', (script, verdict, effects) => {
  expect(planned(`mongosh shop --eval ${quote(script)}`)).toMatchObject({ verdict, effects });
});

test.each([
  ['mongorestore --drop dump/', ['anything *.*']],
  ['mongorestore --drop --nsInclude "a.*" --nsFrom "a.*" --nsTo "b.*" --archive=x', ['anything a.*', 'anything b.*']],
  ['mongorestore -d a -c b b.bson', ['insert a.b']],
  ['mongorestore --drop --dryRun dump/', []],
  ['mongoimport --drop data/users.json', ['anything test.users']],
  ['mongoimport mongodb://db/a --mode=upsert -c b --file b.json', ['anything a.b']],
  ['touch a; mongo a --eval "db.b.remove({ x: 1 })"', ['delete a.b']],
  ['mongosh a wipe.js', ['anything a.b']],
])('`%s` saves %j', (command, effects) => {
  expect(planned(command, { files: { 'wipe.js': '\ufeffdb.b.drop()\r\n' } }).effects).toEqual(effects);
});

test.each([
  ['db.example/a', { hosts: ['db.example:27017'], options: {} }],
  ['--port 1 -u me -p pw a', { hosts: ['127.0.0.1:1'], user: 'me', password: 'pw', options: { authSource: 'a' } }],
  ['--host rs/a:1,b --tls', { hosts: ['a:1', 'b:27017'], options: { replicaSet: 'rs', tls: 'true' } }],
  ['"$URL"', { hosts: ['c.example'], srv: true, user: 'me', login: { variable: 'URL' }, options: {} }],
])('mongosh %s connects as it should', (words, connection) => {
  const env = { URL: 'mongodb+srv://me:p%40w@c.example/a?w=majority' };
  expect(planned(`mongosh ${words} --eval 'db.a.drop()'`, { env }).connection).toEqual(connection);
});

test('a server that is not known is a gap that stops the call', () => {
  expect(planned(`mongosh "$(vault-url)" --eval 'db.a.drop()'`).gaps).toContainEqual(
    expect.objectContaining({ code: 'unresolved', blocking: true }),
  );
});
