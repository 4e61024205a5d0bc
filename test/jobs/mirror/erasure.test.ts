import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { lines } from '../../support/lines.ts';
import { MemoryStorage } from '../../support/memory-storage.ts';
import { mirrorOf } from '../../support/mirror.ts';
import { parquetOf, queryParquet } from '../../support/parquet.ts';

const KEY = 'u-8f3a1c';
const erase = (lake, job = {}, keys: string | object = `${KEY}\n`) => mirrorOf(lake, { on: 'user_id', ...job }, keys);
const jsonLines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const PLAIN = `user_id,v\n${KEY},1\nal,2\n`;

describe.each([undefined, 13])('with splitBytes %s', (splitBytes) => {
  test('one lake of CSV, JSON and Parquet', async () => {
    const parquet = await parquetOf(`SELECT * FROM (VALUES ('${KEY}', 1), ('cy', 2)) AS rows(user_id, v)`);
    const lake = {
      'a.csv.gz': gzipSync('user_id\nal\n'),
      'b.csv': PLAIN,
      'c.json': jsonLines({ user_id: KEY }, { user_id: 'di' }),
      'd.parquet': parquet,
    };
    const { texts, bytes, actions, summary } = await erase(lake, { splitBytes, layout: 'changed' });
    expect(Object.keys(texts).sort()).toEqual(['b.csv', 'c.json', 'd.parquet']);
    expect(texts).toMatchObject({ 'b.csv': 'user_id,v\nal,2\n', 'c.json': '{"user_id":"di"}\n' });
    expect(await queryParquet({ file: bytes['d.parquet'] }, 'FROM $file')).toEqual([['cy', '2']]);
    expect(actions['a.csv.gz']).toBe('unchanged');
    expect(summary.files).toEqual({
      removedRows: 3,
      actions: { rewritten: 3, copied: 0, unchanged: 1, 'to delete': 0, 'passed over': 0 },
    });
  });

  test.each([
    ['camel case', `{"userId":"${KEY}"}`, ['userId']],
    ['a hyphen, beside another user', `{"user_id":"al","user-id" : "${KEY}"}`, ['user-id']],
    ['another letter case, beside another user', `{"USER_ID":"${KEY}","user_id":"al"}`, ['USER_ID']],
    ['an escape', `{"user\\u002did":"\\u0075${KEY.slice(1)}"}`, ['user-id']],
    ['an object', `{"user":{"id":"${KEY}"}}`, ['user.id']],
    ['a wrapper', `{"detail":{"user_id":"${KEY}"}}`, ['detail.user_id']],
    ['a list', `{"user_id":["cy","${KEY}"]}`, ['user_id[0]', 'user_id[1]']],
    ['a list under another spelling', `{"userId":["${KEY}"]}`, ['userId[0]']],
    ["MongoDB's form", `{"user_id":{"$oid":"${KEY}"}}`, ['user_id.$oid']],
  ])('a key in a member with %s is a question, whose fix reads it', async (_, record, columns) => {
    const others = jsonLines({ user_id: 'al' }, { userId: 'cy' }, { page: '/' });
    const asked = await erase({ 'a.csv': PLAIN, 'b.json': `${others}${record}\n` }, { splitBytes });
    expect([asked.error.message, asked.texts]).toEqual([expect.stringContaining('b.json, line 4: '), {}]);
    expect(asked.error.fixes[0]).toEqual({ on: null, onAny: ['user_id', ...columns] });
    expect((await asked.fixed()).texts).toEqual({ 'a.csv': 'user_id,v\nal,2\n', 'b.json': others });
  });

  test.each([
    `{"user_id":"${KEY}","user_id":"al"}`,
    `{"user_id":"al","user_id":"${KEY}"}`,
    `{"user_id":{"${KEY}":1}}`,
    `{"data":[{"user_id":"${KEY}"},{"user_id":"al"}]}`,
  ])('%s can only be mended or left out', async (record) => {
    const { error, fixed } = await erase({ 'a.csv': PLAIN, 'b.json': `{"user_id":"al"}\n${record}\n` }, { splitBytes });
    expect([error.message, error.fixes]).toEqual([
      expect.stringContaining('b.json, line 2: '),
      [{ exclude: ['/b.json'] }],
    ]);
    expect((await fixed()).actions).toEqual({ 'a.csv': 'rewritten', 'b.json': 'passed over' });
  });

  test('a key in another role is no question, nor is a lookalike that holds none', async () => {
    const kept = jsonLines(
      { user_id: 'al', invited_by: { user_id: KEY }, userId: 'al', note: `"userId":"${KEY}"` },
      { user_id: [] },
    );
    const lake = {
      'a.json': kept + jsonLines({ user_id: KEY, userId: KEY }),
      'b.csv': 'user_id,UserId\n[deleted],{al}\n',
    };
    expect((await erase(lake, { splitBytes })).texts).toEqual({ ...lake, 'a.json': kept });
  });

  test('one fix names the spellings of every file, and a file then needs only one of them', async () => {
    const parquet = await parquetOf(
      `SELECT * FROM (VALUES ('al', 'al'), ('cy', '${KEY}')) AS rows(user_id, "User-ID")`,
    );
    const lake = {
      'a.csv': `user_id,User ID\nal,al\n,${KEY}\n`,
      'b.parquet': parquet,
      'c.csv': 'user_id,note\nal,fine\n',
    };
    const { error, fixed } = await erase(lake, { splitBytes });
    expect(error.message).toContain('a.csv, line 3: "User ID" holds a key');
    expect(error.fixes[0].onAny).toEqual(['user_id', 'User ID', 'User-ID']);
    expect((await fixed()).summary.files.removedRows).toBe(2);
    const keyless = await erase({ ...lake, 'd.csv': 'uid,v\nal,1\n' }, { splitBytes, ...error.fixes[0] });
    expect(keyless.error.message).toContain('No record of lake/d.csv has "user_id" or');
  });

  test.each([
    ['a title', `${KEY},3,\nuser_id,v,w\nal,5,1\n`, {}, 1],
    ["a title's words", `Export for ${KEY}.\n\nuser_id,v,w\nal,5,1\n`, {}, 1],
    ['a skipped line', `x\n${KEY},3,1\nuser_id,v,w\nal,5,1\n`, { skipLines: 2 }, 2],
    ['a comment', `user_id,v,w\n${lines(30, () => 'al,5,1')}#${KEY},3,1\nal,5,1\n`, { comment: true }, 32],
    ['a file of nothing but comments', `# ${KEY}\n`, { comment: true }, 1],
    ['a total', `user_id,v,w\nal,5,1\ncy,5,1\n${KEY},3\n`, { totalsRow: true }, 4],
    ['the JSON around the records', `{"data":[{"user_id":"al"}],\n"userId":"${KEY}"}`, { records: 'data' }, 2],
  ])('a key in %s is a question', async (_, text, format, line) => {
    const { error } = await erase({ b: text, ...(format.comment && { c: PLAIN }) }, { splitBytes, format });
    expect(error?.message ?? '').toContain(`lake/b, line ${line}: `);
  });

  test('a file in which no record has the key is a question, though only one of its records need have it', async () => {
    const late = jsonLines({ page: '/' }, { page: '/a' }, { user_id: null });
    const { error, fixed } = await erase({ 'a.json': late, 'b.json': jsonLines({ uid: 'al' }) }, { splitBytes });
    expect(error.message).toContain('No record of lake/b.json has "user_id"');
    expect((await fixed()).actions).toEqual({ 'a.json': 'copied', 'b.json': 'copied' });
  });
});

test('a key list in a cell of text, and a list in Parquet, are questions', async () => {
  expect((await erase({ 'a.csv': `user_id,v\nal,1\n"['cy', '${KEY}']",2\n` })).error.message).toContain(
    'a.csv, line 3',
  );
  const { error, fixed } = await erase({
    'a.parquet': await parquetOf(`SELECT unnest([['al'], ['${KEY}']]) AS user_id`),
  });
  expect(error.message).toContain('a.parquet, row 1: "user_id" is a list');
  expect((await fixed()).summary.files.removedRows).toBe(1);
});

test("a lookalike among a Parquet struct's members is found", async () => {
  const file = await parquetOf(`SELECT {'user_id': 'al', 'userId': '${KEY}'} AS who`);
  const { error, fixed } = await erase({ 'a.parquet': file }, { on: 'who.user_id' });
  expect(error.fixes[0].onAny).toEqual(['who.user_id', 'who.userId']);
  expect((await fixed()).summary.files.removedRows).toBe(1);
});

test.each(['a', 'z'])(
  "a header's other spelling is read by onAny, which still asks about a file with none: %s",
  async (name) => {
    const lake = { 'b.csv': PLAIN, [`${name}.csv`]: `User ID,v\n${KEY},1\n`, 'zy.csv': 'userId,v\nal,1\n' };
    const { error, fixed } = await erase(lake);
    expect(error.fixes).toEqual([{ onAny: ['user_id', 'User ID'], on: null }]);
    const second = await fixed();
    expect(second.error.fixes[0]).toEqual({ onAny: ['user_id', 'User ID', 'userId'] });
    expect((await second.fixed()).summary.files.removedRows).toBe(2);
  },
);

test("missingColumns keeps no Parquet file that has the key in a struct's member of that name", async () => {
  const lake = { 'a.csv': PLAIN, 'b.parquet': await parquetOf(`SELECT {'user_id': '${KEY}'} AS detail`) };
  expect((await erase(lake, { missingColumns: 'empty' })).error.fixes[0].onAny).toEqual(['user_id', 'detail.user_id']);
});

test('with addresses, a lookalike counts only for those that it has', async () => {
  const erased = (other) =>
    erase(
      { 'a.csv': `Log of day one\nip,IP_\n10.0.0.1,x\n192.0.2.1,${other}\n` },
      { on: 'ip', match: 'ip' },
      '10.0.0.0/8\n',
    );
  expect((await erased('unknown')).summary.files.removedRows).toBe(1);
  expect((await erased('10.1.1.1')).error.fixes[0].onAny).toEqual(['ip', 'IP_']);
});

test('lookalikes count for a key of two columns, and for one that is derived', async () => {
  const pair = [{ on: ['shop', 'user_id'] }, { 'gone.txt': 'shop,user_id\n1,7\n' }] as const;
  const other = jsonLines({ shop: 1, user_id: 8 }, { shop: 2, userId: 7 });
  expect((await erase({ 'a.json': other }, ...pair)).error).toBeUndefined();
  expect((await erase({ 'a.json': other + jsonLines({ Shop: 1, userId: 7 }) }, ...pair)).error.message).toContain(
    'line 3',
  );
  expect((await erase({ 'a.csv': 'shop,user_id,userId\n2,,7\n1,,7\n' }, ...pair)).error.message).toContain('line 3');

  const lake = { 'a.json': jsonLines({ user_id: 'x/al' }, { userId: `x/${KEY}` }) };
  const derived = (source) => erase(lake, { on: 'id', derive: { id: `split_part(${source}, '/', 2)` } });
  expect((await derived('user_id')).error.message).toMatch(/line 2: "userId" may hold a key.*coalesce/);
  expect((await derived('coalesce(user_id, userId)')).summary.files.removedRows).toBe(1);
});

test('a first row that only looks like a header is a question if it holds a key', async () => {
  const ofKeys = await erase({ 'a.csv': 'u1,urgent\nu2,5\nu3,7\n' }, { on: 1 }, 'u1\nu9\n');
  expect(ofKeys.error.message).toContain('gone.txt, line 1: this was taken for a header');
  expect((await erase({ 'a.csv': PLAIN }, { on: 1 }, `user_id\n${KEY}\n`)).summary.files.removedRows).toBe(1);
  const { error, fixed } = await ofKeys.fixed();
  expect(error.message).toContain('a.csv, line 1: this line holds a key, but was taken for the header');
  expect((await fixed()).texts).toEqual({ 'a.csv': 'u2,5\nu3,7\n' });
});

describe.each([undefined, 13])('a joined-on header with other names, at splitBytes %s', (splitBytes) => {
  test.each([
    ['that has the key elsewhere', `user_id,name\nal,Al\nfull name,user_id\nBo,${KEY}\n`],
    ['that shares one name', `user_id,page,v\nal,/a,1\nurl,customer,v\n/b,${KEY},2\n`],
    ['that shares none', `user_id,page\nu-000001,/a\nurl,customer\n/b,${KEY}\n`],
    ['with an id', `user_id,name\nu-000001,Al\n"Customer","uid"\nBo,${KEY}\n`],
    ["with the key's name twice", `user_id,v\nu-000001,1\nuser_id,userId\n,${KEY}\n`],
    ['with a byte order mark', `user_id,page\nu-000001,/a\n\ufeffurl,customer\n/b,${KEY}\n`],
  ])('%s is a question', async (_, text) => {
    const asked = await erase({ 'a.csv': PLAIN, 'b.csv': text }, { splitBytes });
    expect(asked.error?.message).toContain('b.csv, line 3: this looks like the header of a joined-on file');
    expect(Object.keys((await asked.fixed()).texts)).toEqual(['a.csv']);
  });

  test.each([
    ['the key in its place', 'user_id,page\nu-000001,/a\nuserId,url\nal,/b\n'],
    ['a row with a word for a number', 'user_id,score\nal,1\ncy,absent\n'],
    ['a row with a word for a key', 'user_id,state\nu-000001,active\nguest,paid\n'],
    ["a row with a column's name", 'user_id,role\nal,admin\ncy,role\n'],
    ["a row with the key's name", 'user_id,field\nu-000001,name\nu-000002,user_id\n'],
  ])('%s is none', async (_, text) => {
    expect((await erase({ 'a.csv': PLAIN, 'b.csv': text }, { splitBytes })).texts['b.csv']).toBe(text);
  });

  test('a row that only looks like one is settled by format.header', async () => {
    const text = 'user_id,page\nu-000001,/a\nguest,home\n';
    const asked = await erase({ 'a.csv': text }, { splitBytes });
    expect((await asked.fixed(asked.error.fixes.length - 1)).texts['a.csv']).toBe(text);
  });

  test('one that names an id is not, but reading that column settles it', async () => {
    const lake = { 'a.csv': `user_id,day\nu-000001,1\ntime,user_id\n2,${KEY}\n` };
    const withUid = { 'a.csv': lake['a.csv'].replace('time,user_id', 'time,uid') };
    expect((await erase(withUid, { splitBytes, format: { header: true } })).error?.message).toContain('joined-on');
    const { texts } = await erase(lake, { splitBytes, on: null, onAny: ['user_id', 'day'] });
    expect(texts['a.csv']).toBe('user_id,day\nu-000001,1\ntime,user_id\n');
  });

  test('the parts of a key that trade places are a question', async () => {
    const lake = { 'a.csv': 'shop,user_id,v\n1,22,5\nuser_id,shop,amount\n7,3,5\n' };
    const { error } = await erase(lake, { splitBytes, on: ['shop', 'user_id'] }, 'shop,user_id\n3,7\n');
    expect(error?.message).toContain('joined-on');
  });

  test('in a key file is a question too', async () => {
    const { error } = await erase({ 'a.csv': PLAIN }, { splitBytes }, `user_id,day\nu-000001,1\nwhen,uid\n2,${KEY}\n`);
    expect(error?.message).toContain('gone.txt, line 3: this row looks like the header of a joined-on file');
  });
});

describe('a key that is looked up or derived', () => {
  const beside = { 'gone.txt': '42\n', 'users.csv': 'email,id\nann@x.org,42\nbo@x.org,43\n' };
  const job = { lookup: { user: { file: 'users.csv', on: 'email' } }, on: 'user.id' };
  const rows = 'email,v\nann@x.org,1\nbo@x.org,2\n';

  test.each([
    ['a title', `Export for WHO\n\n${rows}`],
    ['a comment', `# by WHO\n${rows}`],
    ['a row that is commented out', `#WHO,3\n${rows}`],
    ['a file of nothing but comments', '# nothing for WHO\n'],
  ])('is found in %s', async (_, text) => {
    const withTitle = (who: string) =>
      mirrorOf({ 'a.csv': rows, 'b.csv': text.replaceAll('WHO', who) }, { ...job, format: { comment: true } }, beside);
    for (const who of ['ann@x.org', 'Ann@x.org'])
      expect((await withTitle(who)).error?.message).toContain('b.csv, line 1: this line holds a key');
    expect((await withTitle('bo@x.org')).texts['a.csv']).toBe('email,v\nbo@x.org,2\n');
  });

  test("is found in Parquet's metadata", async () => {
    const parquet = await parquetOf("SELECT 'bo@x.org' AS email", "KV_METADATA {owner: 'ann@x.org'}");
    expect((await mirrorOf({ 'a.parquet': parquet }, job, beside)).bytes['a.parquet'].includes('ann@x.org')).toBe(
      false,
    );
  });

  test.each([
    ['that has no rows', { 'email=ann@x.org/a.csv': 'email,v\n' }],
    ['whose rows have the column', { 'email=ann@x.org/a.csv': 'email,v\nann@x.org,1\n' }],
    ['of JSON', { 'email=ann@x.org/a.json': '{"v":1}\n' }],
  ])('is found in the name of a folder %s', async (_, folder) => {
    const lake = { ...folder, 'email=bo@x.org/a.json': '{"v":2}\n' };
    const derived = { derive: { name: "split_part(email, '@', 1)" }, on: 'name' };
    for (const { texts, actions } of [await mirrorOf(lake, job, beside), await mirrorOf(lake, derived, 'ann\n')]) {
      expect(Object.keys(texts)).toEqual(['email=bo@x.org/a.json']);
      expect(actions[Object.keys(folder)[0]]).toBe('to delete');
    }
  });
});

test('a list in a key column of numbers is a question', async () => {
  const { error } = await erase({ 'a.csv': 'user_id,v\n1,a\n2,b\n"[3, 7]",c\n' }, {}, '7\n');
  expect(error.message).toContain('line 4: "user_id" is a list');
});

test("a title's numbers are no question, and a cell of it that may be chance is settled by skipLines", async () => {
  const table = 'user_id,v,w\n8,1,1\n';
  expect((await erase({ 'a.csv': `Page 7 of 9\n${table}` }, {}, '7\n')).error).toBeUndefined();
  const { fixed } = await erase({ 'a.csv': `Rows,7\n${table}` }, {}, '7\n');
  expect((await fixed()).actions).toEqual({ 'a.csv': 'copied' });
});

describe('a key that is not one cell, in a line that is no row', () => {
  const rows = 'tenant,user_id\n8,al\n9,bo\n';
  test.each([
    ['of two columns', { on: ['tenant', 'user_id'] }, `tenant,user_id\n7,${KEY}\n`],
    ['cut from a cell', { on: 'k', derive: { k: "split_part(user_id, '-', 2)" } }, '8f3a1c\n'],
    ['made of two cells', { on: 'k', derive: { k: "tenant || '+' || user_id" } }, `7+${KEY}\n`],
  ])('is a question: %s', async (_, job, keys) => {
    const { error } = await erase({ 'a.csv': `# Made for user=${KEY} of tenant 7.\n${rows}` }, job, keys);
    expect(error.message).toContain('line 1: this line holds a key');
    const other = await erase({ 'a.csv': `# Made for user=u-000001 of tenant 7.\n${rows}` }, job, keys);
    expect(other.actions).toEqual({ 'a.csv': 'copied' });
  });

  test("is taken out of a Parquet file's metadata", async () => {
    const file = await parquetOf("SELECT 8 AS tenant, 'al' AS user_id", `KV_METADATA {last: '${KEY} in 7'}`);
    const { bytes } = await erase({ 'a.parquet': file }, { on: ['tenant', 'user_id'] }, `tenant,user_id\n7,${KEY}\n`);
    expect([file, bytes['a.parquet']].map((each) => Buffer.from(each).includes(KEY))).toEqual([true, false]);
  });
});

test.each([
  ['another spelling', `MAP {'user_id': 'al', 'userId': '${KEY}'}`, { on: 'user.user_id' }, 'user.userId'],
  ['the rest of the name', `MAP {'id': '${KEY}'}, 'al' AS user_id`, {}, 'user.id'],
  ['a file with no key column', `MAP {'user_id': '${KEY}'}`, { missingColumns: 'empty' }, 'user.user_id'],
  ['a later item', `[{'id': 'al'}, {'id': '${KEY}'}]`, { on: 'user[0].id' }, 'user[1].id'],
])('a key inside a Parquet map or list is a question: %s', async (_, columns, job, path) => {
  const file = await parquetOf(`SELECT "user": ${columns}`);
  const { error, fixed } = await erase({ 'a.parquet': file }, job);
  expect(error.message).toContain(`row 1: "${path}" holds a key`);
  expect((await fixed()).summary.files.removedRows).toBe(1);
});

test('a list written as a string is a question that no path settles', async () => {
  const lake = { 'a.json': jsonLines({ tenant: 7, user_id: JSON.stringify([KEY]) }) };
  for (const [job, keys] of [
    [{}, undefined],
    [{ on: null, onAny: ['user_id', 'user_id[0]'] }, undefined],
    [{ on: ['tenant', 'user_id'] }, `tenant,user_id\n7,${KEY}\n`],
  ] as const) {
    const { error } = await erase(lake, job, keys);
    expect(error.message).toContain('"user_id" is a list or an object');
    expect(error.fixes).toBeUndefined();
  }
});

describe('a key that comes from a lookup is checked where the lookup reads it', () => {
  const job = { on: 'm.user_id', lookup: { m: { file: 'users.csv', column: 'mail', on: 'mail' } } };
  const beside = { 'gone.txt': KEY, 'users.csv': `mail,user_id\na@x.org,${KEY}\nb@x.org,bo\n` };
  const first = { 'a.json': jsonLines({ mail: 'a@x.org' }, { mail: 'b@x.org' }) };

  test.each([
    [[{ email: 'a@x.org' }], 'No record of lake/b.json has "mail"'],
    [[{ mail: 'b@x.org' }, { _mail: 'a@x.org' }], 'line 2: "_mail" may hold a key'],
    [[{ mail: ['a@x.org'] }], '"mail" is a list or an object'],
  ])('%j is a question', async (records, words) => {
    const { error } = await erase({ ...first, 'b.json': jsonLines(...records) }, job, beside);
    expect(error.message).toContain(words);
  });

  test('and plain files are none', async () => {
    const { texts } = await erase({ ...first, 'b.csv': 'mail,v\na@x.org,1\nc@x.org,2\n' }, job, beside);
    expect(texts).toEqual({ 'a.json': jsonLines({ mail: 'b@x.org' }), 'b.csv': 'mail,v\nc@x.org,2\n' });
  });
});

test('the fix for a misspelt key column is its name, though JSON comes first', async () => {
  const { error, fixed } = await erase({ 'a.json': jsonLines({ user_id: KEY }), 'b.csv': PLAIN }, { on: 'usr_id' });
  expect(error.fixes).toEqual([{ on: 'user_id' }]);
  expect((await fixed()).summary.files.removedRows).toBe(2);
});

test('a lake with no records is searched all the same', async () => {
  const job = { format: { comment: true } };
  const { error } = await erase({ 'a.csv': '', 'b.csv': `# made for ${KEY}\n` }, job);
  expect(error.message).toContain('lake/b.csv, line 1: this line holds a key');
  const { actions } = await erase({ 'a.csv': '# made for al\n', [`user_id=${KEY}/b.csv`]: '' }, job);
  expect(Object.values(actions)).toEqual(['copied', 'to delete']);
});

describe('files that are passed over', () => {
  const markers = { _SUCCESS: '{}', '.a.csv.crc': 'x', '_empty.csv': '', '_notes.txt': 'x' };

  test('one that looks like the inputs is a question, until it is named or excluded', async () => {
    const { error, fixed } = await erase({ 'a.csv': PLAIN, '_temporary/b.csv.gz': gzipSync(PLAIN), ...markers });
    expect(error.message).toMatch(
      /^lake\/_temporary\/b.csv.gz was passed over, as a name in its path starts with "_" or "."\. Any/,
    );
    expect((await fixed(0)).actions['_temporary/b.csv.gz']).toBe('rewritten');
    const { listed, summary } = await fixed(1);
    expect(listed).toContain('_temporary/b.csv.gz,,,passed over,"""exclude"" names it",lake/_temporary/b.csv.gz,');
    expect(summary.warnings.at(-1)).toContain('1 file, .a.csv.crc, will have the wrong checksum');
  });

  test.each([(day) => `_old/${day}.csv`, (day) => `day=${day}/_tmp/0/a.csv`, (day) => `${day}/.a.csv`])(
    'many are read or excluded by a short fix: %s',
    async (pathOf) => {
      const hidden = Array.from({ length: 12 }, (_, day) => [pathOf(day), PLAIN]);
      const { fixed } = await erase({ 'a.csv': PLAIN, ...Object.fromEntries(hidden) });
      expect([(await fixed(0)).summary.files.removedRows, (await fixed(1)).summary.files.removedRows]).toEqual([13, 1]);
    },
  );

  test('a key file is a question, and what writers leave beside keys is none', async () => {
    const keys = {
      'k/result.csv': 'al\n',
      'k/_SUCCESS': '{}',
      'k/.result.csv.crc': 'x',
      'k/_committed_1': '{}',
      'k/_b': '',
    };
    expect((await erase({ 'a.csv': PLAIN }, { keys: 'k' }, keys)).summary.files.removedRows).toBe(1);
    const { error, fixed } = await erase({ 'a.csv': PLAIN }, { keys: 'k' }, { ...keys, 'k/_b': KEY });
    expect(error.message).toContain('k/_b was passed over');
    expect([(await fixed(0)).summary.files.removedRows, (await fixed(1)).summary.files.removedRows]).toEqual([2, 1]);
  });
});

describe('a key file that could lose a key', () => {
  const withKeys = (text, keys = {}) => erase({ 'a.csv': PLAIN }, { keys: { file: 'k', ...keys } }, { k: text });

  test.each([
    ['another spelling', { userId: KEY }, 2],
    ['a null beside another spelling', { user_id: null, userId: KEY }, 2],
    ['an empty text beside another letter case', { user_id: '', User_ID: KEY }, 2],
    ['no such member', { reason: 'x' }, 1],
    ['a list', { user_id: [KEY] }, undefined],
  ])('a record with %s', async (_, record, removedRows) => {
    const { error, fixed } = await withKeys(jsonLines({ user_id: 'al' }, { user_id: null }, record));
    expect(error.message).toContain('k, line 3: ');
    expect(error.fixes && (await fixed()).summary.files.removedRows).toBe(removedRows);
  });

  test('an empty cell beside a column of another spelling', async () => {
    const { error, fixed } = await withKeys(`user_id,userId\nal,\n,${KEY}\n`);
    expect(error.message).toContain('k, line 3: this row lacks "user_id" and has "userId"');
    expect((await fixed()).summary.files.removedRows).toBe(2);
  });

  test("a later file's first row, unlike the first file's header", async () => {
    const keys = { 'k/a.csv': 'user_id,rank\ncy,1\n', 'k/b.csv': 'al,urgent\nbo,2\n' };
    const { fixed } = await erase({ 'a.csv': PLAIN }, { keys: { file: 'k/', column: 1 } }, keys);
    expect((await fixed()).texts).toEqual({ 'a.csv': `user_id,v\n${KEY},1\n` });
  });

  test('a key above the header', async () => {
    expect((await withKeys('Requests of 2025\nuser_id,rank\nal,5\n')).error).toBeUndefined();
    const { error, fixed } = await withKeys(`${KEY},\nuser_id,rank\nal,5\n`);
    expect(error.message).toContain('k, line 1: this was taken for a title');
    expect((await fixed()).summary.files.removedRows).toBe(1);
  });

  test('a record with the member twice', async () => {
    expect((await withKeys(`{"user_id":"${KEY}","user_id":"al"}\n`)).error.message).toContain('"user_id" twice');
  });

  test('a first row that looks like a header, unless it has a name that the job knows', async () => {
    const { error, fixed } = await withKeys(`${KEY},urgent\nal,5\ncy,7\n`, { column: 1 });
    expect(error.message).toContain('k, line 1: this was taken for a header by its looks alone');
    expect((await fixed()).summary.files.removedRows).toBe(2);
    expect((await withKeys('User ID,rank\nal,5\ncy,7\n', { column: 1 })).error).toBeUndefined();
  });
});

describe('a folder that is named for a key', () => {
  test.each(['mirror', 'changed'])('is left out of a %s, with all that it holds', async (layout) => {
    const theirs = { 'a.csv': 'page,v\n/,1\n', 'empty.csv': '', _SUCCESS: '' };
    const paths = Object.entries(theirs).map(([name, text]) => [`user_id=${KEY}/${name}`, text]);
    const lake = { ...Object.fromEntries(paths), 'user_id=al/a.csv': 'page,v\n/,2\n' };
    const { actions, texts, summary } = await erase(lake, { layout });
    expect(paths.map(([path]) => actions[path])).toEqual(['to delete', 'to delete', 'to delete']);
    expect(Object.keys(texts)).toEqual(layout === 'mirror' ? ['user_id=al/a.csv'] : []);
    expect(summary.warnings).toEqual([expect.stringContaining('delete 3 files')]);
  });

  test('also where its files have the column themselves, or the key is derived from the path', async () => {
    const own = await erase({ [`user_id=${KEY}/a.csv`]: `user_id,v\n${KEY},1\n` });
    const emptied = await erase({ [`user_id=${KEY}/a.json`]: '', 'user_id=al/a.json': '{}' });
    expect(Object.keys(emptied.texts)).toEqual(['user_id=al/a.json']);
    const derive = { id: "split_part(_file, '/', 2)" };
    const derived = await erase(
      { [`${KEY}/a.csv`]: 'page,v\n/,1\n', 'al/a.csv': 'page,v\n/,1\n' },
      { on: 'id', derive },
    );
    expect([own.texts, Object.keys(derived.texts)]).toEqual([{}, ['al/a.csv']]);
  });

  test.each([
    ['other rows', { 'user_id=al/a.csv': 'page,v\n/,2\n' }],
    ['no rows at all', { 'user_id=al/a.csv': '' }],
  ])('is to be deleted though it holds only markers, in a lake of %s', async (_, others) => {
    const markers = { [`user_id=${KEY}/_SUCCESS`]: '', [`user_id=${KEY}/x/.a.crc`]: 'crc', 'user_id=bo/.b.crc': 'crc' };
    const { actions } = await erase({ ...others, ...markers });
    expect(Object.keys(markers).map((path) => actions[path])).toEqual(['to delete', 'to delete', 'passed over']);
  });

  test('hides no column of the files in other folders, though it comes first', async () => {
    const { actions } = await erase({ [`a/user_id=${KEY}/a.csv`]: 'page,v\n/,1\n', 'b/b.csv': PLAIN });
    expect(Object.values(actions)).toEqual(['to delete', 'rewritten']);
    const { error } = await erase({ 'a/user_id=al/a.csv': 'page,v\n/,1\n', 'b/b.csv': `uid,v\n${KEY},1\n` });
    expect(error.message).toContain('No record of lake/b/b.csv has "user_id"');
  });

  test("is a question if it holds other users' rows", async () => {
    const { error, fixed } = await erase({ 'a.csv': PLAIN, [`userId=${KEY}/a.csv`]: 'user_id,v\nal,1\n' });
    expect(error.message).toContain('its folder "userId=…" is named for a key');
    expect((await fixed()).summary.files.actions).toMatchObject({ rewritten: 1, 'to delete': 1 });
  });
});

test('files that appear, change or go during the run are listed, with a warning', async () => {
  const { put } = MemoryStorage.prototype;
  const spy = vi.spyOn(MemoryStorage.prototype, 'put').mockImplementation(async function (location, content) {
    if (location.endsWith('receipt-0-guess')) {
      await Promise.all(['new.csv', 'b.csv'].map((name) => put.call(this, `/in/lake/${name}`, PLAIN)));
      await this.remove('/in/lake/c.csv');
    }
    return put.call(this, location, content);
  });
  onTestFinished(() => spy.mockRestore());
  const { listed, summary } = await erase(
    { 'a.csv': PLAIN, 'b.csv': 'user_id\nal\n', 'c.csv': '' },
    { layout: 'changed', splitBytes: 1e6 },
  );
  expect(listed).toMatch(
    /\nb.csv,1,1,unchanged,"it changed during.*\nc.csv,0,0,unchanged,it was deleted.*\nnew.csv,,,passed over,it appeared/,
  );
  expect(summary.warnings).toEqual([
    expect.stringContaining('1 file, new.csv, appeared during the run'),
    expect.stringContaining('2 files, such as b.csv, changed or went'),
  ]);
});

test.each([
  ['succeeds', PLAIN, {}],
  ['matches no row', 'user_id,v\nal,1\n', {}],
  ['meets a bad row', `${PLAIN}${KEY},1,2\n`, {}],
  ['meets a near miss', `${PLAIN}${KEY.toUpperCase()},1\n`, {}],
  ['cannot find the header', `${KEY},a\nb,c\n`, { on: 1 }],
  [
    'picks its key with a filter',
    PLAIN,
    { keys: { file: 'lake/a.csv', where: { user_id: KEY } }, input: 'lake/a.csv' },
  ],
])('the summary and the report of an erasure that %s hold no key', async (_, text, job) => {
  const { summary, report } = await erase({ 'a.csv': text }, job);
  expect(summary.job.layout).toBe('mirror');
  expect(`${JSON.stringify(summary)}${report}`.toLowerCase()).not.toContain(KEY);
});

test.each([
  ['what the key is derived from', { derive: { user_id: 'lower(mail)' }, where: { mail: KEY } }, `mail,n\n${KEY},1\n`],
  ['a position', { where: { 1: KEY } }, `user_id,n\n${KEY},1\n`],
  ['the only column', { where: { mail: KEY } }, `mail\n${KEY}\n`],
])('a filter on %s is withheld, and one on another column is not', async (_, keys, text) => {
  const { summary, report } = await erase({ 'a.csv': PLAIN }, { keys: { file: 'k', ...keys } }, { k: text });
  expect(summary.files.removedRows).toBe(1);
  expect(`${JSON.stringify(summary)}${report}`).not.toContain(KEY);
  const where = { state: 'approved' };
  const other = await erase({ 'a.csv': PLAIN }, { keys: { file: 'k', where } }, { k: 'user_id,state\nal,approved\n' });
  expect(other.summary.job.keys.where).toEqual(where);
});

test('with "match": "text", a near miss is no key in a folder or a lookalike either', async () => {
  const lake = { 'user_id=007/a.csv': 'v\n1\n', 'user_id=07/a.csv': '', 'z.json': '{"user_id":"1","userId":"007"}\n' };
  const { actions } = await erase(lake, { match: 'text' }, '7\n');
  expect(Object.values(actions)).toEqual(['copied', 'copied', 'copied']);
});

test('the report leads with the rows removed, and lists what changed and what was passed over', async () => {
  const { report } = await erase({ 'a.csv': `${PLAIN}${KEY},3\n`, 'b.csv': 'user_id\nal\n', '_<i>.txt': 'x' });
  const text = report.replace(/<style.*<\/style>/s, '').replace(/(<[^>]*>|\s)+/g, ' ');
  expect(text).toContain('2 rows removed of 4 in 2 files');
  expect(text).toContain('Files that change: 1 File Rows removed Rows before Note a.csv 2 3 ');
  expect(text).toContain('not searched: 1 File Reason _&lt;i&gt;.txt a name in its path starts with');
});

test('a mirror of "rows" asks none of this', async () => {
  const lake = { 'a.json': jsonLines({ user_id: KEY }, { userId: KEY }), 'b.json': '{}\n', '_c.json': '{}\n' };
  expect((await erase(lake, { mode: 'rows' })).texts).toEqual({ 'a.json': jsonLines({ user_id: KEY }), 'b.json': '' });
});

test('a mirror replaces one that has the three columns which _files.csv first had', async () => {
  const { workspace } = await import('../../support/command.ts');
  const earlier = { 'out/_files.csv': 'file,read,written\nold.csv,2,1\n', 'out/result/old.csv': 'user_id,v\nal,2\n' };
  const { run, read } = workspace({ 'lake/a.csv': PLAIN, 'k.txt': KEY, ...earlier });
  const command = 'semi-join lake --keys k.txt --on user_id --mode anti --layout changed -o out';
  expect((await run(command)).stderr).toContain('--overwrite');
  await run(`${command} --overwrite`);
  expect(read('out/result/a.csv')).toBe('user_id,v\nal,2\n');
  expect(() => read('out/result/old.csv')).toThrow('ENOENT');
});
