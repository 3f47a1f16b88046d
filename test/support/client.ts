import { until } from './until.js';

export const SENDER_TOKEN = 'test-sender-token';
export const OPERATOR_TOKEN = 'test-operator-token';

const ENDED = ['completed', 'stopped', 'escalated', 'aborted', 'failed', 'cancelled'];

/** Talks to a tocsin as its senders and operators do. `base` gives its present URL. */
export function clientOf(base) {
  const request = async (method, path, { token, body, headers } = {}) => {
    const response = await fetch(base() + path, {
      method,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      body: body === undefined || typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  };
  const expectOk = ({ status, body }) => {
    if (status >= 300) throw new Error(`tocsin answered ${status}: ${JSON.stringify(body)}`);
    return body;
  };
  const get = async (path) => expectOk(await request('GET', path, { token: OPERATOR_TOKEN }));
  return {
    request,
    get,
    /** Resolves to `{status, body}`, whatever the status. */
    post: (path, body = undefined, token = OPERATOR_TOKEN) => request('POST', path, { token, body }),
    /** Sends a webhook body, and resolves to its receipts. */
    send: async (body) => expectOk(await request('POST', '/webhook', { token: SENDER_TOKEN, body })).incidents,
    /** Every item of a list, through all its pages. */
    async all(list, filter = '') {
      const items = [];
      for (let cursor = ''; cursor !== null;) {
        const page = await get(`/api/${list}?limit=500&cursor=${cursor}&${filter}`);
        items.push(...page.items);
        cursor = page.next;
      }
      return items;
    },
    ended: (runId) =>
      until(`run ${runId} to end`, async () => {
        const run = await get(`/api/runs/${runId}`);
        return ENDED.includes(run.status) && run;
      }),
    pendingApprovals: (count = 1) =>
      until(`${count} pending approvals`, async () => {
        const { items } = await get('/api/approvals?status=pending&limit=500');
        return items.length >= count && items;
      }),
  };
}
