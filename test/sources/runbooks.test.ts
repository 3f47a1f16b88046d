import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { beforeAll, expect, test } from '@jest/globals';
import { plainTextOf } from '../../src/executors/sources/runbooks/text.js';
import { runPipeline } from '../../src/index.js';
import { scratch } from '../support/scratch.js';
import { startTarget } from '../support/target.js';
import { use } from '../support/use.js';

const HTML = `<html><head><title>Wiki</title><script>track()</script></head><body><nav>Home</nav><main>
<h1>Disks</h1><h2>Disk full</h2><p>Run <code>du</code> &amp; delete&nbsp;logs.</p><h2>Disk slow</h2><p>Wait.</p></main></body></html>`;

let wiki, elsewhere, dir;
const asked = [];

beforeAll(async () => {
  elsewhere = await use(startTarget());
  const pages = {
    '/runbooks/disks': [200, { 'content-type': 'text/html' }, HTML],
    '/runbooks/latin': [200, { 'content-type': 'text/plain; charset=iso-8859-1' }, Buffer.from('café', 'latin1')],
    '/runbooks/moved': [301, { location: 'disks' }],
    '/runbooks/away': [302, { location: `${elsewhere.url}/runbooks/disks` }],
    '/runbooks/up': [302, { location: '/admin' }],
    '/runbooks/round': [302, { location: 'round' }],
    '/runbooks/pdf': [200, { 'content-type': 'application/pdf' }, '%PDF'],
    '/runbooks/huge': [200, { 'content-encoding': 'gzip' }, gzipSync('x'.repeat(5_000_000))],
    '/runbooks/deep': [200, { 'content-type': 'text/html' }, `Top${'<div>'.repeat(9000)}`],
    '/runbooks/deeper': [200, { 'content-type': 'text/html' }, '<div>'.repeat(500_000)],
  };
  const server = createServer(({ url, headers }, response) => {
    asked.push({ url, headers });
    const [status, more, body] = pages[url] ?? [404];
    response.writeHead(status, more).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await use({ close: () => server.close().closeAllConnections() });
  wiki = `http://127.0.0.1:${server.address().port}`;
  const folder = await use(
    scratch({
      'books/DiskFull.md': '\uFEFF# Disk full\r\nDelete logs.\r\n',
      'books/db/DiskFull.md': Buffer.from('\uFEFFVacuum.', 'utf16le'),
      'books/net/index.html': '<p>Check <b>DNS</b>.</p>',
      'books/all.md': '# All\n## Alert: "One"\n```\n# not a heading\n```\nFirst.\n## Two\nSecond.',
      'books/sender.token': 'not for reading',
      'private.md': 'not for reading',
    }),
  );
  dir = `${folder.dir}/books`;
  symlinkSync(`${folder.dir}/private.md`, `${dir}/linked.md`);
});

async function read(runbooks, url, more = {}) {
  const executor_config = { tool: 'runbooks/read', input: { url: '{{ annotations.runbook_url }}' }, ...more };
  const { steps } = await runPipeline(
    { steps: [{ name: 'read', executor: 'tool', executor_config }] },
    { alert: { annotations: { runbook_url: url } }, sources: { runbooks } },
  );
  return steps[0].output?.text ?? steps[0].error ?? steps[0].status;
}
const fetched = (path) => read({ allow: [`${wiki}/runbooks`] }, wiki + path);

test('a page comes as text, and a fragment picks its section', async () => {
  expect(await fetched('/runbooks/moved')).toBe(
    '# Disks\n\n## Disk full\n\nRun du & delete\u00A0logs.\n\n## Disk slow\n\nWait.',
  );
  expect(await fetched('/runbooks/disks#disk-slow')).toBe('## Disk slow\n\nWait.');
  expect(await fetched('/runbooks/latin')).toBe('café');
  expect(await fetched('/runbooks/deep')).toContain('Top');
});

test.each([
  ['/runbooks/round', 'redirects more than 5 times'],
  ['/runbooks/pdf', 'is application/pdf, not text'],
  ['/runbooks/huge', 'is larger than'],
  ['/runbooks/deeper', 'tags open'],
  ['/runbooks/missing', 'answered 404'],
])('%s is refused with its cause', async (path, cause) => expect(await fetched(path)).toContain(cause));

test('no link and no redirect leads outside the prefix', async () => {
  asked.length = 0;
  const paths = ['/admin', '/runbooks-old/x', '/runbooks/../admin', '/runbooks/%2e%2e/admin', '/runbooks/..%2fadmin'];
  paths.push('/runbooks/%252e%252e%252fadmin', '/runbooks/..;/admin', '/runbooks\\..\\admin', '/runbooks/..%5cadmin');
  const links = [
    ...paths.map((path) => wiki + path),
    `${elsewhere.url}/runbooks/disks`,
    `${wiki}@${new URL(elsewhere.url).host}/runbooks/disks`,
    `file://${dir}/DiskFull.md`,
  ];
  for (const link of links)
    expect(await read({ allow: `${wiki}/runbooks` }, link)).toContain('outside sources.runbooks.allow');
  for (const path of ['/runbooks/away', '/runbooks/up']) expect(await fetched(path)).toContain('outside `allow`');
  expect([asked.map(({ url }) => url), elsewhere.requests]).toEqual([['/runbooks/away', '/runbooks/up'], []]);
});

test("a prefix's login is sent with its pages", async () => {
  await read({ allow: wiki.replace('//', '//ann:made-up-login@') }, `${wiki}/runbooks/latin`);
  expect(asked.at(-1).headers.authorization).toBe(`Basic ${btoa('ann:made-up-login')}`);
});

test.each([
  ['https://wiki.example.com/runbooks/diskfull', '# Disk full\nDelete logs.'],
  ['https://git.example.com/blob/main/db/DiskFull.md?plain=1', 'Vacuum.'],
  ['net/', 'Check DNS.'],
  ['all.md#alert-one', '## Alert: "One"\n```\n# not a heading\n```\nFirst.'],
  ['../private.md', expect.stringContaining('has no such file')],
  ['https://wiki.example.com/..%2fprivate.md', expect.stringContaining('has no such file')],
  ['sender.token', expect.stringContaining('has no such file')],
  ['linked', expect.stringContaining('leads out of')],
])('in a folder, %s', async (url, text) => expect(await read({ dir }, url)).toEqual(text));

test('an optional step is skipped for a runbook that is not ours, and not for one that fails', async () => {
  const optional = (url) => read({ dir, allow: `${wiki}/runbooks/` }, url, { optional: true });
  expect(await optional(`${elsewhere.url}/other`)).toBe('skipped');
  expect(await optional(`${wiki}/runbooks/missing`)).toContain('answered 404');
});

test.each([
  ['<h2 id="Ops-Cpu">Load</h2>x', 'Ops-Cpu', '## Load\n\nx'],
  ['<section id="cpu"> <span id="old"></span><h2>Load</h2>x</section>', 'cpu', '## Load\n\nx'],
  ['<a name="cpu"></a> <h2>Load</h2>x', 'cpu', '## Load\n\nx'],
  ['<h2><span id="cpu">Load</span></h2>x', 'cpu', '## Load\n\nx'],
  ['<h2>Load</h2><pre># look\ntop\n</pre>x', 'load', '## Load\n\n```\n# look\ntop\n```\n\nx'],
  ['<h2>Load</h2><del>Reboot.</del> Over 10<sup>6</sup>', 'load', '## Load\n\n~~Reboot.~~ Over 10^6'],
])('the section of %j is found and keeps its meaning', (html, fragment, section) => {
  const text = `<h2>Before</h2><p>a</p>${html}<h2>After</h2>`;
  expect(plainTextOf({ text, isHtml: true }, fragment).text).toBe(section);
});

test.each([
  ['## Load {#cpu}\nx', 'cpu', '## Load\nx'],
  ['<a name="cpu"></a>\n\n## Load\nx', 'cpu', '## Load\nx'],
  ['## [Load](https://example.com/a)\nx', 'load', '## [Load](https://example.com/a)\nx'],
  ['Load\n----\nx', 'load', 'Load\n----\nx'],
  ['## Before\nx', 'before-1', '## Before\nx'],
])('the section of %j is found', (markdown, fragment, section) => {
  const text = `## Before\na\n\n${markdown}\n## After`;
  expect(plainTextOf({ text, isHtml: false }, fragment).text).toBe(section);
});

test('a link to a section that is gone says so', async () => {
  expect(await fetched('/runbooks/disks#gone')).toMatch(/^The runbook has no section #gone, so .*\n\n# Disks/);
});
