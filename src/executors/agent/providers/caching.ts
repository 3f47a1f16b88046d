import type { ModelRequest, Target } from './request.js';

/** Writing to a cache costs extra, and without tools no second request would read it. */
export function isWorthCaching({ tools = [] }: ModelRequest, { workarounds }: Target): boolean {
  return tools.length > 0 && !workarounds.has('noCaching');
}

/**
 * The messages after which the prompt is cached: the instructions, which all of an agent's calls share; the end, for
 * the next turn; and the previous turn's end, since a provider looks only 20 blocks back for it.
 */
export function cachePoints<Message extends { role?: unknown }>(messages: Message[]): Set<Message> {
  const turnEnds = messages.filter((_, at) => (messages[at + 1]?.role ?? 'assistant') === 'assistant');
  return new Set([...messages.slice(0, 1).filter(({ role }) => role === 'system'), ...turnEnds.slice(-2)]);
}

/** For providers that cache only what is marked. */
export function markedForCaching(
  params: ModelRequest,
  target: Target,
  mark: ModelRequest['providerOptions'],
): ModelRequest {
  if (!isWorthCaching(params, target)) return params;
  const points = cachePoints(params.prompt);
  return {
    ...params,
    prompt: params.prompt.map((each) => (points.has(each) ? { ...each, providerOptions: mark } : each)),
  };
}
