import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { ENDPOINTS } from '../../../src/web/api/endpoints.js';
import { firing, group } from '../../support/alerts.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../../support/client.js';
import { startTocsin } from '../../support/tocsin.js';

describe('what is not understood', () => {
  let tocsin;
  beforeAll(async () => (tocsin = await startTocsin()));
  afterAll(() => tocsin.close());
  const call = (method, path, body?) => tocsin.request(method, path, { token: OPERATOR_TOKEN, body });
  const signIn = (fields) =>
    fetch(`${tocsin.url}/sign-in`, { method: 'POST', body: new URLSearchParams(fields), redirect: 'manual' });

  test.each(ENDPOINTS.map(({ route }) => route))('%s refuses an unknown key, wherever it stands', async (route) => {
    const [method, path] = route.replace(':id', 'x').split(' ');
    const answers = [await call(method, `${path}?minutes=5`), await call(method, `${path}?minutes`)];
    if (method === 'POST') answers.push(await call(method, path, { minutes: 5 }));

    expect(answers.filter(({ status }) => status !== 400)).toEqual([]);
    expect(answers.at(-1).body.error).toContain('unknown key "minutes"');
    expect((await tocsin.get('/api/status')).paused).toBeFalsy();
  });

  test('a slip is told what it may have meant, and a filter in the body of a GET is refused', async () => {
    expect((await call('GET', '/api/runs?staus=failed')).body.error).toContain('did you mean "status"?');
    const body = '{"status": "failed"}';
    const headers = { authorization: `Bearer ${OPERATOR_TOKEN}`, 'content-length': body.length };
    const response = await new Promise((done) => request(`${tocsin.url}/api/runs`, { headers }, done).end(body));
    expect(response.resume().statusCode).toBe(400);
    expect((await call('GET', '/api/runs?status=&limit=')).status).toBe(200);
  });

  test("the console refuses it too, but for a link's utm_ parameters", async () => {
    expect((await signIn({ token: OPERATOR_TOKEN, remember: 'yes' })).status).toBe(400);
    const [cookie] = (await signIn({ token: OPERATOR_TOKEN })).headers.get('set-cookie').split(';');
    const [{ id }] = await tocsin.send(group('g', [firing({ alertname: 'Stray' })]));
    for (const page of ['/', '/incidents', `/incidents/${id}`, '/runs', '/approvals', '/pipelines', '/status']) {
      const statusOf = async (query) => (await tocsin.request('GET', page + query, { headers: { cookie } })).status;
      expect([page, await statusOf('?state=open'), await statusOf('?utm_source=mail')]).toEqual([page, 400, 200]);
    }
  });

  test("a sender's unknown fields and parameters are never refused", async () => {
    const body = group('new', [firing({ alertname: 'New' }, { novelty: 1 })], { novelty: {} });
    const { status } = await tocsin.request('POST', '/webhook?novelty=1', { token: SENDER_TOKEN, body });
    expect(status).toBe(202);
  });
});
