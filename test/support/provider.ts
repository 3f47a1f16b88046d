import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** A reply in which the model gives a valid answer. */
export function answer(confidence = 0.9, summary = 'The last deploy broke it.', fields = {}) {
  return { text: JSON.stringify({ confidence, summary, ...fields }) };
}

/** A reply in which the model calls one tool. */
export function useTool(name, input = {}) {
  return { tools: [{ name, input }] };
}

/**
 * A stand-in for a model provider on loopback. It speaks Anthropic's Messages API and OpenAI's Chat Completions, both
 * under `url`, and like them refuses bad tool names and tool calls that got no result.
 *
 * `script(request)`, which may be async and may be replaced, gets `{ protocol, model, system, prompt, tools, results,
 * headers, body }`, where `tools` are the names offered and `results` the texts of the tool results so far. It returns:
 *
 *     { text, tools: [{ name, input }], finish }   a reply; `finish` is 'length', 'filter' or a raw reason
 *     { status, code, message, headers }           an error
 *     'hang' or 'drop'                             no reply, or a broken connection
 */
export async function startProvider(script = () => answer(), { key } = {}) {
  const provider = { script, requests: [], cancelled: 0, mostAtOnce: 0 };
  let atOnce = 0;

  async function decide(request) {
    const given = request.headers['x-api-key'] ?? request.headers.authorization?.replace('Bearer ', '');
    if (key && given !== key) return { status: 401, code: 'authentication_error', message: `invalid key ${given}` };
    const fault = faultIn(request);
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
    const protocol = PROTOCOLS[incoming.url];
    if (!protocol) return response.writeHead(404).end('404 page not found');
    const body = await json(incoming).catch(() => null);
    if (!body) return response.destroy();
    const reply = await decide({ ...protocol.read(body), model: body.model, headers: incoming.headers, body });
    if (reply === 'drop') return response.destroy();
    if (reply === 'hang') return response.on('close', () => provider.cancelled++);
    response.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers });
    response.end(JSON.stringify(reply.status ? protocol.error(reply) : protocol.reply(reply, body.model)));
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

function faultIn({ tools, asked, results }) {
  const badName = tools.find((name, at) => !/^[a-zA-Z0-9_-]{1,64}$/.test(name) || tools.indexOf(name) !== at);
  if (badName) return `tool name ${badName} is invalid or not unique`;
  return asked === results.length ? null : 'a tool call has no result';
}

let ids = 0;
const textIn = (content) =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');

const PROTOCOLS = {
  '/v1/messages': {
    read({ system, messages, tools = [] }) {
      const blocks = (type) => messages.flatMap(({ content }) => content).filter((block) => block.type === type);
      return {
        protocol: 'anthropic',
        system: textIn(system),
        prompt: textIn(messages[0].content),
        tools: tools.map(({ name }) => name),
        asked: blocks('tool_use').length,
        results: blocks('tool_result').map(({ content }) => textIn(content)),
      };
    },
    reply: ({ text, tools = [], finish }, model) => ({
      id: `msg_${++ids}`,
      type: 'message',
      role: 'assistant',
      model,
      content: [
        ...(text ? [{ type: 'text', text }] : []),
        ...tools.map(({ name, input }) => ({ type: 'tool_use', id: `toolu_${++ids}`, name, input })),
      ],
      stop_reason:
        { length: 'max_tokens', filter: 'refusal' }[finish] ?? finish ?? (tools.length ? 'tool_use' : 'end_turn'),
      stop_sequence: null,
      usage: { input_tokens: 100, output_tokens: 20 },
    }),
    error: ({ code = 'api_error', message = 'it went wrong' }) => ({ type: 'error', error: { type: code, message } }),
  },
  '/v1/chat/completions': {
    read({ messages, tools = [] }) {
      const from = (role) => messages.filter((message) => message.role === role).map(({ content }) => textIn(content));
      return {
        protocol: 'openai_compatible',
        system: from('system').join(''),
        prompt: from('user')[0],
        tools: tools.map((tool) => tool.function.name),
        asked: messages.flatMap((message) => message.tool_calls ?? []).length,
        results: from('tool'),
      };
    },
    reply: ({ text = null, tools, finish }, model) => ({
      id: `chatcmpl-${++ids}`,
      object: 'chat.completion',
      created: 1_800_000_000,
      model,
      choices: [
        {
          index: 0,
          message: {
            role: 'assistant',
            content: text,
            tool_calls: tools?.map(({ name, input }) => ({
              id: `call_${++ids}`,
              type: 'function',
              function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
            })),
          },
          finish_reason: { filter: 'content_filter' }[finish] ?? finish ?? (tools ? 'tool_calls' : 'stop'),
        },
      ],
      usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
    }),
    error: ({ code = 'server_error', message = 'it went wrong' }) => ({
      error: { message, type: code, param: null, code },
    }),
  },
};
