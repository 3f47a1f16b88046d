// How each provider's API spells a request, a reply and an error. `blocks` is the prompt in the order that it is cached.

/** What a reasoning model signs its turn with, and wants back. */
export const SIGNATURE = 'c2lnbmVk';

let ids = 0;
const textIn = (content) =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
const bearer = ({ authorization }) => authorization?.replace('Bearer ', '');
const keyOfOpenAi = ({ url, headers }) => (url.includes('/openai/') && headers['api-key']) || bearer(headers);
const openAiError = ({ code = 'server_error', message = 'it went wrong' }) => ({
  error: { message, type: code, param: null, code },
});
const total = ({ plain, read, written }) => plain + read + written;

const anthropic = {
  path: /\/v1\/messages$/,
  read({ system, messages, tools = [] }, { headers }) {
    const all = messages.flatMap(({ content }) => content);
    const blocks = (type) => all.filter((block) => block.type === type);
    return {
      protocol: 'anthropic',
      key: headers['x-api-key'] ?? bearer(headers),
      system: textIn(system),
      prompt: textIn(messages[0].content),
      tools: tools.map(({ name }) => name),
      schemas: tools.map(({ input_schema }) => input_schema),
      asked: blocks('tool_use').length,
      results: blocks('tool_result').map(({ content }) => textIn(content)),
      blocks: [...tools, ...(system ?? []), ...all],
    };
  },
  reply: ({ text, tools = [], finish }, { model }, { plain, read, written }) => ({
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
    usage: {
      input_tokens: plain,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
      output_tokens: 20,
    },
  }),
  error: ({ code = 'api_error', message = 'it went wrong' }) => ({ type: 'error', error: { type: code, message } }),
};

const chat = {
  path: /(\/v1|\/openai\/deployments\/[^/]+)\/chat\/completions$/,
  read({ messages, tools = [] }, incoming) {
    const from = (role) => messages.filter((message) => message.role === role).map(({ content }) => textIn(content));
    const partsOf = (content) => (Array.isArray(content) ? content : [{ type: 'text', text: content }]);
    return {
      protocol: 'openai_compatible',
      key: keyOfOpenAi(incoming),
      system: from('system').join(''),
      prompt: from('user')[0],
      tools: tools.map((tool) => tool.function.name),
      schemas: tools.map((tool) => tool.function.parameters),
      asked: messages.flatMap((message) => message.tool_calls ?? []).length,
      results: from('tool'),
      blocks: [...tools, ...messages.flatMap(({ content, tool_calls = [] }) => [...partsOf(content), ...tool_calls])],
    };
  },
  reply: ({ text = null, tools, finish }, { model }, bill) => ({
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
    usage: {
      prompt_tokens: total(bill),
      prompt_tokens_details: { cached_tokens: bill.read, cache_write_tokens: bill.written },
      completion_tokens: 20,
    },
  }),
  error: openAiError,
};

const responses = {
  path: /\/v1\/responses$/,
  read({ input, tools = [] }, incoming) {
    const from = (...roles) => input.filter(({ role }) => roles.includes(role)).map(({ content }) => textIn(content));
    return {
      protocol: incoming.url.includes('/openai/') ? 'azure' : 'openai',
      key: keyOfOpenAi(incoming),
      system: from('system', 'developer').join(''),
      prompt: from('user')[0],
      tools: tools.map(({ name }) => name),
      schemas: tools.map(({ parameters }) => parameters),
      asked: input.filter(({ type }) => type === 'function_call').length,
      results: input.filter(({ type }) => type === 'function_call_output').map(({ output }) => textIn(output)),
      blocks: [...tools, ...input],
    };
  },
  reply({ text, tools = [], finish }, { model, body }, bill) {
    const encrypted_content = body.include?.includes('reasoning.encrypted_content') ? SIGNATURE : undefined;
    const content = [{ type: 'output_text', text, annotations: [] }];
    const reason = { length: 'max_output_tokens', filter: 'content_filter' }[finish] ?? finish;
    return {
      id: `resp_${++ids}`,
      created_at: 1_800_000_000,
      model,
      status: reason ? 'incomplete' : 'completed',
      error: null,
      incomplete_details: reason ? { reason } : null,
      output: [
        ...(model.includes('plain') ? [] : [{ type: 'reasoning', id: `rs_${++ids}`, summary: [], encrypted_content }]),
        ...(text ? [{ type: 'message', role: 'assistant', id: `msg_${++ids}`, content }] : []),
        ...tools.map(({ name, input }) => ({
          type: 'function_call',
          id: `fc_${++ids}`,
          call_id: `call_${ids}`,
          name,
          arguments: JSON.stringify(input),
        })),
      ],
      usage: {
        input_tokens: total(bill),
        input_tokens_details: { cached_tokens: bill.read, cache_write_tokens: bill.written },
        output_tokens: 20,
      },
    };
  },
  error: openAiError,
};

const google = {
  path: /\/v1(beta)?\/models\/[^/]+:generateContent$/,
  read({ systemInstruction, contents, tools = [] }, { url, headers }) {
    const declared = tools.flatMap(({ functionDeclarations }) => functionDeclarations);
    const parts = contents.flatMap((content) => content.parts);
    return {
      protocol: 'google',
      key: headers['x-goog-api-key'],
      model: /models\/([^:]+)/.exec(url)[1],
      system: textIn(systemInstruction?.parts),
      prompt: textIn(contents[0].parts),
      tools: declared.map(({ name }) => name),
      schemas: declared.flatMap(({ parameters }) => parameters ?? []),
      asked: parts.filter((part) => part.functionCall).length,
      results: parts.flatMap((part) => part.functionResponse?.response.content ?? []),
      blocks: [...declared, ...(systemInstruction?.parts ?? []), ...parts],
    };
  },
  reply: ({ text, tools = [], finish = 'STOP' }, _request, bill) => ({
    candidates: [
      {
        content: {
          role: 'model',
          parts: [
            ...(text ? [{ text }] : []),
            ...tools.map(({ name, input: args }, at) => ({
              functionCall: { name, args },
              thoughtSignature: at === 0 ? SIGNATURE : undefined,
            })),
          ],
        },
        finishReason: { length: 'MAX_TOKENS', filter: 'SAFETY' }[finish] ?? finish,
      },
    ],
    usageMetadata: { promptTokenCount: total(bill), cachedContentTokenCount: bill.read, candidatesTokenCount: 20 },
  }),
  error: ({ status, code = 'INTERNAL', message = 'it went wrong' }) => ({
    error: { code: status, message, status: code },
  }),
};

const bedrock = {
  path: /\/model\/[^/]+\/converse$/,
  read({ system = [], messages, toolConfig }, { url, headers }) {
    const specs = toolConfig?.tools.map(({ toolSpec }) => toolSpec) ?? [];
    const all = messages.flatMap(({ content }) => content);
    const blocks = [...specs, ...system, ...all];
    return {
      protocol: 'bedrock',
      key: /^AWS4-HMAC-SHA256 Credential=(\w+)/.exec(headers.authorization)?.[1] ?? bearer(headers),
      model: decodeURIComponent(/model\/([^/]+)/.exec(url)[1]),
      system: textIn(system),
      prompt: textIn(messages[0].content),
      tools: specs.map(({ name }) => name),
      schemas: specs.map(({ inputSchema }) => inputSchema.json),
      asked: all.filter((block) => block.toolUse).length,
      results: all.flatMap(({ toolResult }) => (toolResult ? [textIn(toolResult.content)] : [])),
      blocks: blocks.flatMap((block, at) =>
        block.cachePoint ? [] : [{ ...block, cache_control: blocks[at + 1]?.cachePoint }],
      ),
    };
  },
  reply: ({ text, tools = [], finish }, _request, bill) => ({
    output: {
      message: {
        role: 'assistant',
        content: [
          ...(text ? [{ text }] : []),
          ...tools.map(({ name, input }) => ({ toolUse: { toolUseId: `tooluse_${++ids}`, name, input } })),
        ],
      },
    },
    stopReason:
      { length: 'max_tokens', filter: 'guardrail_intervened' }[finish] ??
      finish ??
      (tools.length ? 'tool_use' : 'end_turn'),
    usage: {
      inputTokens: bill.plain,
      cacheReadInputTokens: bill.read,
      cacheWriteInputTokens: bill.written,
      outputTokens: 20,
      totalTokens: total(bill) + 20,
    },
  }),
  error: ({ message = 'it went wrong' }) => ({ message }),
};

export function protocolAt(url) {
  return [anthropic, chat, responses, google, bedrock].find(({ path }) => path.test(url.split('?')[0]));
}
