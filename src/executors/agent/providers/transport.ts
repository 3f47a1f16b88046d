// What every provider's requests go through, beneath its library.
import { tryParseJson } from '../../../base/json.js';
import { toList } from '../../../base/values.js';
import { fieldsOf, listOf, textOf } from '../../remote/frame.js';
import type { Provider } from '../directory.js';
import { agentFetch } from '../fetch.js';
import type { Json } from './request.js';

interface Changes {
  request?: (body: Json) => Json;
  reply?: (body: Json) => Json;
}

const KEY_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key'];

/** Never undefined, or the library would take a key from the environment. */
export function keyOfProvider({ api_key }: Provider): string {
  return api_key?.trim() ?? '';
}

/** `base_url` without its query, and without the endpoint that may have been pasted with it. */
export function baseOf(url: string): string {
  return url.replace(/[?#].*/, '').replace(/(\/chat\/completions|\/responses|(?<=\/v1)\/messages)?\/*$/, '');
}

/** Adds the provider's `headers`, and the query of its `base_url`. */
export function fetchFor(provider: Provider, changes: Changes = {}): ReturnType<typeof agentFetch> {
  return async (address, init) => {
    const url = new URL(address instanceof Request ? address.url : address);
    const query = provider.base_url ? new URL(provider.base_url).searchParams : [];
    for (const [name, value] of query) url.searchParams.set(name, value);

    const headers = new Headers(init?.headers);
    // The libraries send a key's header even when there is no key.
    for (const name of KEY_HEADERS) if (/^(Bearer)?$/.test(headers.get(name) ?? '')) headers.delete(name);
    for (const [name, value] of Object.entries(provider.headers)) headers.set(name, value);

    const body = changes.request
      ? JSON.stringify(changes.request(JSON.parse(init?.body as string) as Json))
      : init?.body;
    const response = await agentFetch(provider.network)(url, { ...init, headers: Object.fromEntries(headers), body });
    return response.status < 300 || response.status >= 400 ? readable(response, changes) : response;
  };
}

/** The response as the libraries can read it. */
async function readable(response: Response, { reply }: Changes): Promise<Response> {
  const { ok, status, headers } = response;
  const text = await response.text();
  // Gemini's compatible endpoint puts an error in a list.
  const body = fieldsOf(toList(tryParseJson(text))[0]);
  const error = errorIn(body);
  // Groq blames the request for a tool call that its model wrote badly, though asking again mends it.
  if (error && (ok || error.code === 'tool_use_failed')) {
    const message = `${textOf(error.message)} (sent as HTTP ${status})`;
    return Response.json({ error: { ...error, message } }, { status: statusOf(error), headers });
  }
  if (error) return Response.json({ ...body, error }, { status, headers });
  if (ok && reply && 'choices' in body) return Response.json(reply(body), { status, headers });
  return new Response(text || null, { status, headers });
}

/** A router that has sent its 200 already reports a failure in the body, or in the choice. */
function errorIn(body: Json): Json | undefined {
  const found = body.error ?? fieldsOf(listOf(body.choices)[0]).error ?? (body.object === 'error' ? body : undefined);
  const error = typeof found === 'string' ? { message: found } : fieldsOf(found);
  if (!textOf(error.message)) return undefined;
  // OpenRouter's own message is only "Provider returned error".
  const cause = textOf(fieldsOf(error.metadata).raw);
  return { ...error, message: [error.message, cause].filter(Boolean).join(': ') };
}

function statusOf({ code, type }: Json): number {
  if (/^[45]\d\d$/.test(String(code))) return Number(code);
  return /rate_limit/.test(`${textOf(code)} ${textOf(type)}`) ? 429 : 502;
}
