import { CallError, type Work } from '../../engine/executor.js';
import { NO_WAIT_MENDS } from '../errors.js';
import { fieldsOf, listOf, textOf, type Frame } from './frame.js';

// Neither gateway gives a model provider's error a code, so errors are told apart by their text.
// A status reads "OpenAI HTTP 401: ..." or, from Anthropic's client, "Error code: 401 - ...". The first one counts.
const STATUS = /(?:^|\b(?:HTTP|status|code|error)\W{1,3})([45]\d\d)\b/i;
const PERMANENT_STATUSES = [400, 401, 402, 403, 404, 413, 422];
const RATE_LIMIT = /rate[ _-]?limit|too many requests/i;
const PERMANENT_ERROR = /unknown model|thinking level|rejected the request|authentication failed/i;

/** The gateway took the call and reported that it failed. */
export class AgentFailure extends CallError {
  readonly isRateLimit: boolean;

  constructor(label: string, reason: string, work: Work) {
    const status = Number(STATUS.exec(reason)?.[1]);
    const isRefused = PERMANENT_STATUSES.includes(status) || NO_WAIT_MENDS.test(reason);
    const isRateLimit = !isRefused && (status === 429 || RATE_LIMIT.test(reason));
    const isRetryable = isRateLimit || !(isRefused || PERMANENT_ERROR.test(reason));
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
