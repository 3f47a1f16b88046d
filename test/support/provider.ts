import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { promptCache } from './prompt-cache.js';
import { protocolAt } from './provider-protocols.js';
import { faultIn } from './provider-rules.js';

/** A reply in which the model gives a valid answer. */
export function answer(confidence = 0.9, summary = 'The last deploy broke it.', fields = {}) {
  return { text: JSON.stringify({ confidence, summary, ...fields }) };
}

/** A reply in which the model calls one tool. */
export function useTool(name, input = {}) {
  return { tools: [{ name, input }] };
}

/**
 * A stand-in for a model provider on loopback. It speaks every provider type's protocol under `url`, and refuses what
 * provider-rules.ts lists; `refused` has those messages. Each reply costs 100 tokens in and 20 out, or with `caches`
 * what prompt-cache.ts counts, which is kept in `bills`.
 *
 * `script(request)`, which may be async and may be replaced, gets `{ protocol, model, system, prompt, tools, results,
 * url, headers, body }`, where `tools` are the names offered and `results` the texts of the tool results so far. It returns:
 *
 *     { text, tools: [{ name, input }], finish }   a reply; `finish` is 'length', 'filter' or a raw reason
 *     { status, code, message, headers }           an error
 *     { raw, status }                              this body, whatever the protocol
 *     'hang' or 'drop'                             no reply, or a broken connection
 */
export async function startProvider(script = () => answer(), { key, caches } = {}) {
  const provider = { script, requests: [], refused: [], bills: [], cancelled: 0, mostAtOnce: 0 };
  let atOnce = 0;
  const bill = caches ? promptCache() : () => ({ plain: 100, read: 0, written: 0 });

  async function decide(request) {
    const given = request.key;
    if (key && given !== key) return { status: 401, code: 'authentication_error', message: `invalid key ${given}` };
    const fault = faultIn(request);
    if (fault) provider.refused.push(fault);
    if (fault) return { status: 400, code: 'invalid_request_error', message: fault };
    provider.requests.push(request);
    provider.mostAtOnce = Math.max(provider.mostAtOnce, ++atOnce);
    try {
      return await provider.script(request);
    } finally {
      atOnce--;
    }
  }

  const server = createServer(async (incoming, response) => {
    const protocol = protocolAt(incoming.url);
    if (!protocol) return response.writeHead(404).end('404 page not found');
    const body = await json(incoming).catch(() => null);
    if (!body) return response.destroy();
    const { url, headers } = incoming;
    const request = { model: body.model, ...protocol.read(body, incoming), url, headers, body };
    const reply = await decide(request);
    if (reply === 'drop') return response.destroy();
    if (reply === 'hang') return response.on('close', () => provider.cancelled++);
    response.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers });
    if (reply.raw || reply.status) return response.end(JSON.stringify(reply.raw ?? protocol.error(reply)));
    provider.bills.push(bill(request));
    response.end(JSON.stringify(protocol.reply(reply, request, provider.bills.at(-1))));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return Object.assign(provider, {
    url,
    /** Makes it the model of the starters' agent. */
    config: {
      providers: { main: { type: 'anthropic', api_key: key ?? 'stand-in-key', base_url: url } },
      agents: { triage: { model: 'main/scripted' } },
    },
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  });
}
