import { CallError, type Work } from '../../engine/executor.js';
import { fieldsOf, listOf, textOf, type Frame } from './frame.js';

// Neither gateway gives a model provider's error a code, so errors are told apart by their text.
const RATE_LIMIT = /(?:^|\b(?:HTTP|status|code|error)\W{1,3})429\b|rate[ _-]?limit|too many requests/i;
const PERMANENT_ERROR = /unknown model|thinking level|rejected the request|authentication failed|HTTP 40[0-4]\b/i;

/** The gateway took the call and reported that it failed. */
export class AgentFailure extends CallError {
  readonly isRateLimit: boolean;

  constructor(label: string, reason: string, work: Work) {
    const isRateLimit = RATE_LIMIT.test(reason);
    const isRetryable = isRateLimit || !PERMANENT_ERROR.test(reason);
    super(`${label} reported: ${reason}`, { ...work, isRetryable, notSent: false });
    this.isRateLimit = isRateLimit;
  }
}

/** All that the agent said in a result, without the gateway's own notices. Undefined if there is no text at all. */
export function answerOf(result: Frame): string | undefined {
  const said = listOf(result.payloads)
    .map(fieldsOf)
    .filter(({ text, isError, isReasoning }) => typeof text === 'string' && !isError && !isReasoning);
  return said.length > 0 ? said.map(({ text }) => text).join('\n\n') : undefined;
}

/** `provider/model`, as a step would name it. */
export function modelOf({ provider, model }: Frame): Work['model'] {
  const name = textOf(model);
  if (!name) return undefined;
  return typeof provider === 'string' && provider && !name.startsWith(`${provider}/`) ? `${provider}/${name}` : name;
}
